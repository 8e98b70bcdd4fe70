/*
 * Into the kernel and out again. A thread's registers are saved in the thread itself, and the
 * kernel then runs on its core's one stack, with interrupts off. Nothing stays on that stack
 * between entries, so switching threads is only a matter of which registers are loaded on the way
 * out.
 */
#include "os/include/qk.h"
#include "os/include/registers.inc"
#include "os/qk/layout.h"

    .text
    .globl syscall_entry
syscall_entry:
    cmp $QK_CALL_BASE, %rax
    jae kernel_call

    /* Linux's calls go straight back out, to the personality, without touching memory. */
    shl $16, %rcx
    or %rcx, %rax
    mov $QK_SYSCALL_ENTRY, %ecx
    sysretq

kernel_call:
    swapgs
    mov %rsp, %gs:CORE_SCRATCH
    mov %gs:CORE_FRAME_TOP, %rsp
    push $USER_DATA                     /* what an interrupt would have pushed */
    push %gs:CORE_SCRATCH
    push %r11
    push $USER_CODE
    push %rcx
    push $0
    push $QK_VECTOR_SYSCALL
    push_general_registers
    mov %gs:CORE_STACK_TOP, %rsp
    xor %ebp, %ebp
    call handle_call
    jmp leave

/* One stub a vector. The processor pushes an error code for some; the rest push a zero. */
    .balign TRAP_STUB_BYTES
    .globl trap_stubs
trap_stubs:
    .set vector, 0
    .rept VECTORS
    .balign TRAP_STUB_BYTES
    .if !(vector == 8 || (vector >= 10 && vector <= 14) || vector == 17 || vector == 21)
    push $0
    .endif
    push $vector
    jmp trap
    .set vector, vector + 1
    .endr

trap:
    push_general_registers
    cld
    mov %rsp, %rdi
    testb $3, REGISTERS_CS(%rsp)
    jz from_kernel
    swapgs
    mov %gs:CORE_STACK_TOP, %rsp
    xor %ebp, %ebp
    call handle_user_trap
    jmp leave

from_kernel:                            /* an interrupt of the idle loop, or a bug */
    call handle_kernel_trap
    pop_general_registers
    add $16, %rsp
    iretq

/* noreturn void leave_kernel(struct qk_registers *) */
    .globl leave_kernel
leave_kernel:
    mov %rdi, %rax
leave:
    mov %rax, %rsp
    pop_general_registers
    swapgs
    cmpq $QK_VECTOR_SYSCALL, (%rsp)
    jne 1f
    mov REGISTERS_RSP - REGISTERS_VECTOR(%rsp), %rsp
    sysretq                             /* %rcx and %r11 are as SYSCALL left them */
1:  add $16, %rsp
    iretq

/* void capture_registers(struct qk_registers *): the caller's, for a panic that no trap caused. */
    .globl capture_registers
capture_registers:
    mov %rsp, REGISTERS_RSP(%rdi)
    pushq (%rsp)
    popq REGISTERS_RIP(%rdi)
    pushfq
    popq REGISTERS_RFLAGS(%rdi)
    movq $KERNEL_CODE, REGISTERS_CS(%rdi)
    lea REGISTERS_VECTOR(%rdi), %rsp
    push_general_registers
    mov REGISTERS_RSP(%rdi), %rsp
    ret
