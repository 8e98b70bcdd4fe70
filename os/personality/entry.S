/* The personality's three ways in, at the addresses where the QK expects them. */
#include "os/include/qk.h"
#include "os/include/registers.inc"
#include "os/personality/thread.h"

#define START_STACK_BYTES 32768

    .section .text.entry, "ax"
    .globl runtime_entry
runtime_entry:
    mov $start_stack + START_STACK_BYTES, %esp
    call personality_main

    .org QK_SYSCALL_ENTRY - QK_RUNTIME_IMAGE
    jmp system_call

    .org QK_UPCALL_ENTRY - QK_RUNTIME_IMAGE
    mov %gs:THREAD_UPCALL_STACK, %rsp
    call handle_upcall

/* Saves a struct qk_registers. Like Linux, this changes only %rax, %rcx and %r11. */
system_call:
    mov %rsp, %gs:THREAD_PROGRAM_STACK
    mov %gs:THREAD_CALL_STACK, %rsp
    mov %rax, %rcx
    shr $16, %rcx                       /* the return address */
    movzwl %ax, %eax                    /* the call's number */
    push $0
    push %gs:THREAD_PROGRAM_STACK
    push %r11
    push $0
    push %rcx
    sub $16, %rsp
    push_general_registers
    cld
    mov %rsp, %rdi
    call handle_system_call

/* From here the saved registers are final, so a signal that strikes can take them over. */
    .globl call_exit_start, call_exit_end
call_exit_start:
    cmpl $0, %gs:THREAD_ATTENTION
    jne 1f
    pop_general_registers
    add $REGISTERS_RFLAGS - REGISTERS_VECTOR, %rsp
    popfq
    mov (%rsp), %rsp
    jmp *%rcx
call_exit_end:
1:  call leave_by_upcall

    .bss
    .balign 16
start_stack:
    .skip START_STACK_BYTES
