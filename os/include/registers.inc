/* The general registers of a struct qk_registers, for entry code. */
    .set place, 0
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax
    .set REGISTERS_\register, place
    .set place, place + 8
    .endr
#define REGISTERS_VECTOR (15 * 8)
#define REGISTERS_RIP    (17 * 8)
#define REGISTERS_CS     (18 * 8)
#define REGISTERS_RFLAGS (19 * 8)
#define REGISTERS_RSP    (20 * 8)

.macro push_general_registers
    .irp register, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    push %\register
    .endr
.endm

.macro pop_general_registers
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax
    pop %\register
    .endr
.endm

.section .note.GNU-stack, "", @progbits
