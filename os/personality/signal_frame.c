/* What a signal handler finds on its stack, laid out as on Linux so that unwinders can read it. */
#include "os/personality/memory.h"
#include "os/personality/signals.h"

#include <ucontext.h>

#define RED_ZONE_BYTES    128 /* below the stack pointer, and still the program's */
#define LEAST_STACK_BYTES 2048
#define MXCSR_MASK_SHIFT  7

struct signal_frame {
    void (*return_address)(void);
    ucontext_t context;
    siginfo_t information;
};

_Static_assert(sizeof(struct signal_frame) + sizeof(struct vector_state) + 2 * RED_ZONE_BYTES <=
                   SIGNAL_FRAME_BYTES,
               "with room to align both");

#define AT(member) offsetof(struct qk_registers, member)

static const uint8_t register_offsets[] = {
    [REG_R8] = AT(r8),         [REG_R9] = AT(r9),      [REG_R10] = AT(r10),   [REG_R11] = AT(r11),
    [REG_R12] = AT(r12),       [REG_R13] = AT(r13),    [REG_R14] = AT(r14),   [REG_R15] = AT(r15),
    [REG_RDI] = AT(rdi),       [REG_RSI] = AT(rsi),    [REG_RBP] = AT(rbp),   [REG_RBX] = AT(rbx),
    [REG_RDX] = AT(rdx),       [REG_RAX] = AT(rax),    [REG_RCX] = AT(rcx),   [REG_RSP] = AT(rsp),
    [REG_RIP] = AT(rip),       [REG_EFL] = AT(rflags), [REG_CSGSFS] = AT(cs), [REG_ERR] = AT(error),
    [REG_TRAPNO] = AT(vector),
};

static greg_t *register_in(struct qk_registers *registers, size_t index)
{
    return (greg_t *)((char *)registers + register_offsets[index]);
}

static bool is_on_signal_stack(uint64_t stack_pointer)
{
    const stack_t *stack = &this_thread()->signal_stack;

    return stack_pointer - (uint64_t)stack->ss_sp < stack->ss_size;
}

/* The first exception that is raised and not masked. Both units keep them in this order. */
static int arithmetic_code(bool is_x87)
{
    static const int codes[] = {FPE_FLTINV, FPE_FLTUND, FPE_FLTDIV,
                                FPE_FLTOVF, FPE_FLTUND, FPE_FLTRES};
    uint16_t status, control;
    uint32_t mxcsr;

    __asm__ volatile("fnstsw %0; fnstcw %1; stmxcsr %2" : "=m"(status), "=m"(control), "=m"(mxcsr));
    uint32_t raised = is_x87 ? status & ~control : mxcsr & ~(mxcsr >> MXCSR_MASK_SHIFT);

    for (size_t bit = 0; bit < sizeof codes / sizeof *codes; bit++)
        if (raised >> bit & 1)
            return codes[bit];
    return SI_KERNEL;
}

int fault_code(const struct qk_upcall *upcall)
{
    switch (upcall->registers.vector) {
    case EXCEPTION_PAGE:
        return pages_are_mapped(upcall->fault_address, 1) ? SEGV_ACCERR : SEGV_MAPERR;
    case EXCEPTION_DIVIDE:
        return FPE_INTDIV;
    case EXCEPTION_X87:
    case EXCEPTION_SIMD:
        return arithmetic_code(upcall->registers.vector == EXCEPTION_X87);
    case EXCEPTION_DEBUG:
        return TRAP_TRACE;
    case EXCEPTION_OPCODE:
        return ILL_ILLOPN;
    default:
        return SI_KERNEL;
    }
}

/* The handler starts with the vector registers as a new program has them. */
static void set_vectors_aside(struct vector_state *state)
{
    static const struct vector_state fresh = {.x87_control = X87_CONTROL_DEFAULT,
                                              .mxcsr = MXCSR_DEFAULT};

    memset(state, 0, sizeof *state);
    save_vector_state(state, this_node.xsave_bytes);
    load_vector_state(&fresh, this_node.xsave_bytes);
}

bool push_signal_frame(struct qk_registers *registers, const struct signal_action *action,
                       const siginfo_t *information, uint64_t blocked_after)
{
    const stack_t *stack = &this_thread()->signal_stack;
    uint64_t top = registers->rsp - RED_ZONE_BYTES;
    bool switches =
        (action->flags & SA_ONSTACK) && stack->ss_size && !is_on_signal_stack(registers->rsp);

    if (switches)
        top = (uint64_t)stack->ss_sp + stack->ss_size;
    struct vector_state *vectors = (void *)round_down(top - sizeof *vectors, _Alignof(*vectors));
    struct signal_frame *frame = /* aligned as just after a call */
        (void *)(round_down((uint64_t)vectors - sizeof *frame, 16) - sizeof(void *));
    bool overflows =
        (switches || is_on_signal_stack(registers->rsp)) && !is_on_signal_stack((uint64_t)frame);
    if (overflows || !can_write(frame, top - (uint64_t)frame))
        return false;

    set_vectors_aside(vectors);
    *frame = (struct signal_frame){.return_address = action->restorer, .information = *information};
    frame->context.uc_stack = *stack;
    frame->context.uc_mcontext.fpregs = (fpregset_t)vectors;
    memcpy(&frame->context.uc_sigmask, &blocked_after, sizeof blocked_after);
    for (size_t i = 0; i < sizeof register_offsets; i++)
        frame->context.uc_mcontext.gregs[i] = *register_in(registers, i);

    registers->rip = (uint64_t)action->handler;
    registers->rsp = (uint64_t)frame;
    registers->rdi = information->si_signo;
    registers->rsi = (uint64_t)&frame->information;
    registers->rdx = (uint64_t)&frame->context;
    registers->rflags &= ~(FLAGS_DIRECTION | FLAGS_TRAP);
    return true;
}

/* The handler's return has popped the first word of the frame. */
long sys_rt_sigreturn(void)
{
    struct qk_registers *registers = &this_thread()->call;
    const ucontext_t *context = (const ucontext_t *)registers->rsp;
    uint64_t blocked;

    if (!can_read(context, sizeof *context) ||
        !can_read(context->uc_mcontext.fpregs, sizeof(struct vector_state)))
        die_of(SIGSEGV);
    load_vector_state((const void *)context->uc_mcontext.fpregs, this_node.xsave_bytes);
    for (size_t i = 0; i < sizeof register_offsets; i++)
        *register_in(registers, i) = context->uc_mcontext.gregs[i];
    memcpy(&blocked, &context->uc_sigmask, sizeof blocked);
    set_blocked(blocked);
    give_lock();
    leave_by_upcall();
}

long sys_sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread *thread = this_thread();
    stack_t before = thread->signal_stack;

    if (is_on_signal_stack(thread->call.rsp))
        before.ss_flags = SS_ONSTACK;
    if (stack) {
        if (!can_read(stack, sizeof *stack))
            return -EFAULT;
        if (before.ss_flags == SS_ONSTACK)
            return -EPERM;
        if (stack->ss_flags && stack->ss_flags != SS_ONSTACK && stack->ss_flags != SS_DISABLE)
            return -EINVAL;
        if (stack->ss_flags == SS_DISABLE)
            thread->signal_stack = (stack_t){.ss_flags = SS_DISABLE};
        else if (stack->ss_size >= LEAST_STACK_BYTES)
            thread->signal_stack = (stack_t){.ss_sp = stack->ss_sp, .ss_size = stack->ss_size};
        else
            return -ENOMEM;
    }
    return old ? copy_out(old, &before, sizeof before) : 0;
}
