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

    .section .text.boot, "ax"
multiboot_header:
    .long MULTIBOOT_MAGIC, MULTIBOOT_FLAGS, -(MULTIBOOT_MAGIC + MULTIBOOT_FLAGS)
    .long PHYSICAL(multiboot_header), PHYSICAL(kernel_start)
    .long PHYSICAL(kernel_data_end), PHYSICAL(kernel_end), PHYSICAL(boot_entry)

    .code32
    .globl boot_entry
boot_entry:
    mov %ebx, %edi                      /* the loader's information, for C */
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

/* Copied to TRAMPOLINE_ADDRESS, where each of the other cores starts. */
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

    .globl direct_map_table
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
