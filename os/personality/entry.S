/* The personality's four ways in, at the addresses where the QK expects them. */
#include "os/include/qk.h"
#include "os/include/registers.inc"
#include "os/personality/thread.h"

#define START_STACK_BYTES 32768
#define ENOSYS            38
#define SAVED(offset)     %gs:THREAD_CALL + offset

.macro save registers:vararg
    .irp register, \registers
    mov %\register, SAVED(REGISTERS_\register)
    .endr
.endm

.macro load registers:vararg
    .irp register, \registers
    mov SAVED(REGISTERS_\register), %\register
    .endr
.endm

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

    .org QK_THREAD_ENTRY - QK_RUNTIME_IMAGE
    mov %gs:THREAD_CALL_STACK, %rsp
    call thread_main

/* Like Linux, this changes only %rax, %rcx and %r11. It saves just the registers that C may change. */
system_call:
    mov %rsp, SAVED(REGISTERS_RSP)
    mov %gs:THREAD_CALL_STACK, %rsp
    mov %rax, %rcx
    shr $16, %rcx                       /* the return address */
    movzwl %ax, %eax                    /* the call's number */
    mov %rcx, SAVED(REGISTERS_RIP)
    mov %r11, SAVED(REGISTERS_RFLAGS)
    save rcx, r11, rdi, rsi, rdx, r10, r8, r9
    cld
    lock btsl $0, personality_lock
    jc wait_for_lock
have_lock:
    incq QK_RUNTIME_TALLY
    cmp system_call_count, %eax
    jae no_such_call
    mov system_calls(, %rax, 8), %rax
    test %rax, %rax
    jz no_such_call
    mov %r10, %rcx
    call *%rax
return:
    save rax
    movl $0, personality_lock

/* From here the saved registers are final, so a signal that strikes can take them over. */
    .globl call_exit_start, call_exit_end
call_exit_start:
    cmpl $0, %gs:THREAD_ATTENTION
    jne 1f
    load rcx, r11, rdi, rsi, rdx, r10, r8, r9
    push %r11
    popfq
    mov SAVED(REGISTERS_RSP), %rsp
    jmp *%rcx
call_exit_end:
1:  save rbx, rbp, r12, r13, r14, r15
    call leave_by_upcall

wait_for_lock:
    save rax
    call take_lock
    load rax, rdi, rsi, rdx, r10, r8, r9
    jmp have_lock

no_such_call:
    mov $-ENOSYS, %rax
    jmp return

/* A new thread starts with all of its maker's registers. */
    .globl sys_clone_saving
sys_clone_saving:
    save rbx, rbp, r12, r13, r14, r15
    jmp sys_clone

    .bss
    .balign 16
start_stack:
    .skip START_STACK_BYTES
