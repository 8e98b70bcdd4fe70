/* The calls of os/include/qk.h. This is where their arguments are checked. */
#include "os/qk/clock.h"
#include "os/qk/console.h"
#include "os/qk/nic.h"
#include "os/qk/tlb.h"

#include <errno.h>

struct call {
    struct thread *thread;
    struct space *space;
    uint64_t first, second, third, fourth;
};

static struct endpoint *endpoint_of(const struct call *call)
{
    return call->first < QK_ROLES ? &call->thread->process->endpoints[call->first] : NULL;
}

/* This is on the way of every message, so it does not search the overlays, as SPACE_OBJECT would.
 */
static inline long portals_submit(const struct call *call)
{
    const struct ptl_address_map *map = call->space->map;
    uint64_t command = call->second;

    if (!endpoint_of(call) || command % _Alignof(struct ptl_command) ||
        !ptl_is_private(map, command, command + sizeof(struct ptl_command)))
        return -EINVAL;
    return nic_submit(endpoint_of(call), memory_at(map->private_base + command));
}

static long portals_open(const struct call *call)
{
    struct qk_portals_open *request =
        SPACE_OBJECT(call->space, call->second, struct qk_portals_open, QK_WRITE);

    if (!endpoint_of(call) || !request)
        return -EINVAL;
    tlb_begin_change(call->thread->process); /* in AP, the NIC's pages are mapped */
    return tlb_end_change(call->thread->process, nic_open(endpoint_of(call), request));
}

static long portals_close(const struct call *call)
{
    if (!endpoint_of(call))
        return -EINVAL;
    nic_close(endpoint_of(call));
    return 0;
}

static long wait(const struct call *call)
{
    const uint32_t *word = SPACE_OBJECT(call->space, call->first, uint32_t, QK_READ);

    if (!word)
        return -EFAULT;
    thread_wait(call->thread, word, call->second, clock_after(call->third));
    return 0;
}

static long map(const struct call *call)
{
    tlb_begin_change(call->thread->process);
    return tlb_end_change(call->thread->process,
                          space_map(call->space, call->first, call->second, call->third));
}

static long overlay(const struct call *call)
{
    tlb_begin_change(call->thread->process);
    return tlb_end_change(
        call->thread->process,
        space_overlay(call->space, call->first, call->second, call->third, call->fourth));
}

static long protect(const struct call *call)
{
    tlb_begin_change(call->thread->process);
    return tlb_end_change(call->thread->process,
                          space_protect(call->space, call->first, call->second, call->third));
}

static long set_segments(const struct call *call)
{
    if (call->first >= USER_ADDRESS_END || call->second >= USER_ADDRESS_END)
        return -EPERM;
    thread_set_segments(call->thread, call->first, call->second);
    return 0;
}

static long set_upcall(const struct call *call)
{
    call->thread->upcall = SPACE_OBJECT(call->space, call->first, struct qk_upcall, QK_WRITE);
    call->thread->core->has_news = true; /* something may have been posted already */
    return call->thread->upcall ? 0 : -EFAULT;
}

/* Returning to an address outside the lower half would fault in the kernel. */
static long resume(const struct call *call)
{
    const struct qk_registers *given =
        SPACE_OBJECT(call->space, call->first, struct qk_registers, QK_READ);
    struct thread *thread = call->thread;

    if (!given)
        return -EFAULT;
    struct qk_registers registers = *given;
    if (registers.rip >= USER_ADDRESS_END || registers.rsp >= USER_ADDRESS_END)
        return -EINVAL;
    registers.vector = QK_VECTOR_POSTED;
    registers.cs = USER_CODE;
    registers.ss = USER_DATA;
    registers.rflags = (registers.rflags & FLAGS_USER) | FLAGS_INTERRUPT;
    thread->registers = registers;
    thread->in_upcall = false;
    if (__atomic_load_n(&thread->is_poked,
                        __ATOMIC_SEQ_CST)) /* a later poke tells the core itself */
        thread->core->has_news = true;
    if (call->second)
        thread_upcall(thread, 0, 0);
    return (long)registers.rax;
}

/* NULL unless it is one of the caller's. */
static struct core *core_of(const struct call *call, uint64_t number)
{
    const struct process *process = call->thread->process;

    return number - process->first_core < process->core_count ? &cores[number] : NULL;
}

static long spawn(const struct call *call)
{
    struct core *core = core_of(call, call->second);

    if (call->first >= call->thread->process->thread_limit || !core ||
        call->third >= USER_ADDRESS_END)
        return -EINVAL;
    return process_spawn(call->thread->process, call->first, core, call->third);
}

static long retire(const struct call *call)
{
    process_retire(call->thread);
    return 0;
}

static long wake(const struct call *call)
{
    return process_wake_thread(call->thread->process, call->first, call->second);
}

static long yield(const struct call *call)
{
    call->thread->core->has_news = true;
    return 0;
}

static long move(const struct call *call)
{
    struct core *core = core_of(call, call->first);

    if (!core)
        return -EINVAL;
    call->thread->registers.rax = 0; /* once it has moved, its registers are the other core's */
    process_move(call->thread, core);
    return 0;
}

static long set_alarm(const struct call *call)
{
    struct timer alarm = {.period = clock_cycles(call->second), .bits = call->third};

    if (call->first)
        alarm.due = clock_after(call->first);
    timer_set(&cores[call->thread->process->first_core], TIMER_ALARM, alarm);
    return 0;
}

static long exit_process(const struct call *call)
{
    process_end(call->thread->process,
                (struct qk_notice){QK_EXITED, call->first, call->second, .pc = call->third});
    return 0;
}

static long copy_from(const struct call *call)
{
    const struct space *other = process_neighbour(call->thread->process, call->first);

    return other ? space_copy(call->space, call->third, other, call->second, call->fourth) : -EPERM;
}

static long copy_to(const struct call *call)
{
    const struct space *other = process_neighbour(call->thread->process, call->first);

    return other ? space_copy(other, call->second, call->space, call->third, call->fourth) : -EPERM;
}

static long describe(const struct call *call)
{
    struct qk_node *description = SPACE_OBJECT(call->space, call->first, struct qk_node, QK_WRITE);

    if (!description)
        return -EFAULT;
    *description = node;
    return 0;
}

static long counters(const struct call *call)
{
    struct qk_counters *copy =
        SPACE_OBJECT(call->space, call->second, struct qk_counters, QK_WRITE);

    if (!copy || call->first >= node.cores)
        return -EINVAL;
    *copy = cores[call->first].counters;
    return 0;
}

static long create(const struct call *call)
{
    const struct qk_process_spec *spec =
        SPACE_OBJECT(call->space, call->first, struct qk_process_spec, QK_READ);

    return spec ? process_create(spec) : -EFAULT;
}

static long start(const struct call *call)
{
    return process_start(call->first);
}

static long post(const struct call *call)
{
    return process_post(call->first, call->second);
}

static long kill(const struct call *call)
{
    return process_kill(call->first);
}

static long print_line(const struct call *call)
{
    const char *text = space_reach(call->space, call->first, call->second, 1, QK_READ);

    if (!text)
        return -EFAULT;
    console_line("pct", text, call->second);
    return 0;
}

static long ready(const struct call *call)
{
    (void)call;
    nic_set_health(NIC_HOST_READY);
    return 0;
}

#define CALL(number) [(number) - QK_CALL_BASE]

static long (*const calls[])(const struct call *) = {
    CALL(QK_PORTALS_OPEN) = portals_open,
    CALL(QK_PORTALS_CLOSE) = portals_close,
    CALL(QK_WAIT) = wait,
    CALL(QK_MAP) = map,
    CALL(QK_OVERLAY) = overlay,
    CALL(QK_PROTECT) = protect,
    CALL(QK_SET_SEGMENTS) = set_segments,
    CALL(QK_SET_UPCALL) = set_upcall,
    CALL(QK_RESUME) = resume,
    CALL(QK_SPAWN) = spawn,
    CALL(QK_RETIRE) = retire,
    CALL(QK_WAKE) = wake,
    CALL(QK_YIELD) = yield,
    CALL(QK_MOVE) = move,
    CALL(QK_ALARM) = set_alarm,
    CALL(QK_EXIT) = exit_process,
    CALL(QK_COPY_FROM) = copy_from,
    CALL(QK_COPY_TO) = copy_to,
    CALL(QK_DESCRIBE) = describe,
    CALL(QK_COUNTERS) = counters,
    CALL(QK_CREATE) = create,
    CALL(QK_START) = start,
    CALL(QK_POST) = post,
    CALL(QK_KILL) = kill,
    CALL(QK_PRINT) = print_line,
    CALL(QK_READY) = ready,
};

static struct call call_of(struct thread *thread)
{
    const struct qk_registers *registers = &thread->registers;

    return (struct call){thread,         &thread->process->space, registers->rdi,
                         registers->rsi, registers->rdx,          registers->r10};
}

static __attribute__((noinline)) void handle_any_call(struct thread *thread)
{
    struct call call = call_of(thread);
    uint64_t number = thread->registers.rax;
    long result = -ENOSYS;

    if (number < (thread->process == &pct ? QK_CALLS_END : QK_PRIVILEGED_CALLS))
        result = calls[number - QK_CALL_BASE](&call);
    if (this_core()->current) /* else the thread has left, and is no longer this core's to touch */
        thread->registers.rax = result;
}

/* The entry code has saved the caller's registers in its thread. */
struct qk_registers *handle_call(void)
{
    struct thread *thread = this_core()->current;
    struct call call = call_of(thread);

    this_core()->counters.calls++;
    if (thread->registers.rax == QK_PORTALS_SUBMIT)
        thread->registers.rax = portals_submit(&call);
    else
        handle_any_call(thread);
    return schedule();
}
