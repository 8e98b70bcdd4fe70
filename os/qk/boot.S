/*
 * From the boot loader to C. The first core arrives from a Multiboot loader in 32-bit mode, and
 * the others in real mode at the trampoline. All take the same steps into 64-bit mode.
 */
#include "os/qk/layout.h"

#define PHYSICAL(symbol)  ((symbol) - KERNEL_OFFSET)
#define TABLE             (PAGE_PRESENT | PAGE_WRITABLE)
#define BOOT_CODE32       0x18

#define MULTIBOOT_MAGIC 0x1badb002
#define MULTIBOOT_FLAGS 0x00010002 /* the addresses are in this header; give us a memory map */
#define SECOND_MAGIC    0xe85250d6
#define SECOND_BYTES    (second_header_end - second_header)

#define CPUID_EXTENDED    0x80000001
#define LONG_MODE_WITH_NX 0x20100000
#define SERIAL_DATA       0x3f8
#define SERIAL_STATUS     0x3fd
#define SERIAL_HAS_ROOM   0x20

    .section .text.boot, "ax"
multiboot_header:
    .long MULTIBOOT_MAGIC, MULTIBOOT_FLAGS, -(MULTIBOOT_MAGIC + MULTIBOOT_FLAGS)
    .long PHYSICAL(multiboot_header), PHYSICAL(kernel_start)
    .long PHYSICAL(kernel_data_end), PHYSICAL(kernel_end), PHYSICAL(boot_entry)

/* The same for Multiboot 2, as tags: each has a type and a size. */
    .balign 8
second_header:
    .long SECOND_MAGIC, 0, SECOND_BYTES, 0x100000000 - SECOND_MAGIC - SECOND_BYTES
    .long 2, 24, PHYSICAL(second_header), PHYSICAL(kernel_start)
    .long PHYSICAL(kernel_data_end), PHYSICAL(kernel_end)
    .long 3, 12, PHYSICAL(boot_entry), 0
    .long 0, 8
second_header_end:

    .code32
complaint:
    .asciz "qk: this processor has no 64-bit mode, or its no-execute bit is turned off\r\n"
complain:
    mov $PHYSICAL(complaint), %esi
1:  mov $SERIAL_STATUS, %dx
    inb %dx, %al
    test $SERIAL_HAS_ROOM, %al
    jz 1b
    mov $SERIAL_DATA, %dx
    outsb
    cmpb $0, (%esi)
    jne 1b
2:  hlt
    jmp 2b

    .globl boot_entry
boot_entry:
    cld
    mov %ebx, %edi                      /* the loader's information and its magic, for C */
    mov %eax, %esi
    mov $CPUID_EXTENDED, %eax
    cpuid
    not %edx
    test $LONG_MODE_WITH_NX, %edx
    jnz complain
    lgdt PHYSICAL(boot_gdt_pointer)

enter_long_mode:
    cld
    mov $KERNEL_DATA, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss
    mov $CR4_PAE, %eax
    mov %eax, %cr4
    mov $PHYSICAL(kernel_page_table), %eax
    mov %eax, %cr3
    mov $MSR_EFER, %ecx
    rdmsr
    or $(EFER_SYSCALL | EFER_LONG_MODE | EFER_NO_EXECUTE), %eax
    wrmsr
    mov $(CR0_PAGING | CR0_WRITE_PROTECT | CR0_NATIVE_FPU | CR0_MONITOR_FPU | CR0_PROTECTED), %eax
    mov %eax, %cr0
    ljmp $KERNEL_CODE, $PHYSICAL(1f)

    .code64
1:  mov %edi, %edi                      /* the upper half is undefined after the switch */
    movabs $2f, %rax
    jmp *%rax
2:  mov boot_stack_top(%rip), %rsp
    xor %ebp, %ebp                      /* backtraces end here */
    call *boot_continuation(%rip)

/* Copied to a page below 1 MB, where each of the other cores starts. */
    .code16
    .globl trampoline_start, trampoline_end
trampoline_start:
    cli
    lgdtl %cs:(boot_gdt_pointer - trampoline_start)
    mov $CR0_PROTECTED, %eax
    mov %eax, %cr0
    ljmpl $BOOT_CODE32, $PHYSICAL(enter_long_mode)
boot_gdt_pointer:
    .word boot_gdt_end - boot_gdt - 1
    .long PHYSICAL(boot_gdt)
trampoline_end:

    .data
/*
 * The first gigabytes appear three times: at 0 until every core is up, in the direct map, and
 * where the kernel is linked.
 */
    .balign 4096
    .globl kernel_page_table
kernel_page_table:
    .quad PHYSICAL(direct_map_table) + TABLE
    .fill 255, 8, 0
    .quad PHYSICAL(direct_map_table) + TABLE
    .fill 254, 8, 0
    .quad PHYSICAL(image_table) + TABLE

direct_map_table:
    .set gigabyte, 0
    .rept BOOT_MAPPED_GB
    .quad PHYSICAL(large_pages) + gigabyte * 4096 + TABLE
    .set gigabyte, gigabyte + 1
    .endr
    .fill 512 - BOOT_MAPPED_GB, 8, 0

image_table:
    .fill 510, 8, 0
    .quad PHYSICAL(large_pages) + TABLE, 0

large_pages:
    .set page, 0
    .rept BOOT_MAPPED_GB * 512
    .quad page << 21 | PAGE_LARGE | TABLE
    .set page, page + 1
    .endr

boot_gdt:
    .quad 0
    .quad 0x00af9b000000ffff            /* KERNEL_CODE: 64-bit, ring 0 */
    .quad 0x00cf93000000ffff            /* KERNEL_DATA */
    .quad 0x00cf9b000000ffff            /* BOOT_CODE32 */
boot_gdt_end:

/* Where the next core to arrive goes, and on which stack. */
    .globl boot_stack_top, boot_continuation
boot_stack_top:
    .quad first_stack + STACK_BYTES
boot_continuation:
    .quad kernel_main

    .bss
    .balign 16
first_stack:
    .skip STACK_BYTES

    .section .note.GNU-stack, "", @progbits
