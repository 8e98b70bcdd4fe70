/* Numbers that the C code and the assembly code must agree on. */
#ifndef QK_LAYOUT_H
#define QK_LAYOUT_H

#define KERNEL_OFFSET  0xffffffff80000000 /* the kernel runs this far above where it lies */
#define DIRECT_MAP     0xffff800000000000 /* all physical memory appears here */
#define BOOT_MAPPED_GB 4
#define STACK_BYTES    16384

/* Segment selectors. SYSCALL and SYSRET dictate the order. */
#define KERNEL_CODE 0x08
#define KERNEL_DATA 0x10
#define USER_DATA   0x1b
#define USER_CODE   0x23
#define TASK_STATE  0x28

/* Offsets in struct core, which %gs points to in the kernel. */
#define CORE_SELF      0
#define CORE_STACK_TOP 8
#define CORE_FRAME_TOP 16
#define CORE_SCRATCH   24

#define VECTOR_TIMER    32
#define VECTOR_NIC      33
#define VECTOR_WAKE     34
#define VECTOR_ETHERNET 35
#define VECTOR_SPURIOUS 47 /* old processors want its low four bits set */
#define VECTORS         48
#define TRAP_STUB_BYTES 16

#define CR0_PROTECTED      0x00000001
#define CR0_MONITOR_FPU    0x00000002
#define CR0_NATIVE_FPU     0x00000020
#define CR0_WRITE_PROTECT  0x00010000
#define CR0_PAGING         0x80000000
#define CR4_PAE            0x00000020
#define CR4_MACHINE_CHECK  0x00000040
#define CR4_FXSAVE         0x00000200
#define CR4_SIMD_EXCEPTION 0x00000400
#define CR4_XSAVE          0x00040000
#define CR4_SMEP           0x00100000 /* the kernel cannot run a process's code */

#define MSR_EFER        0xc0000080
#define EFER_SYSCALL    0x001
#define EFER_LONG_MODE  0x100
#define EFER_NO_EXECUTE 0x800

#define PAGE_PRESENT  0x01
#define PAGE_WRITABLE 0x02
#define PAGE_USER     0x04
#define PAGE_ACCESSED 0x20
#define PAGE_DIRTY    0x40
#define PAGE_LARGE    0x80

#endif
