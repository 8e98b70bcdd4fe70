/* The PCT's first instructions. It makes no Linux calls and takes no upcalls. */
#define STACK_BYTES 16384

    .section .text.entry, "ax"
    .globl runtime_entry
runtime_entry:
    mov $stack + STACK_BYTES, %esp
    call pct_main

    .bss
    .balign 16
stack:
    .skip STACK_BYTES

    .section .note.GNU-stack, "", @progbits
