#include "os/qk/timer.h"
#include "os/qk/clock.h"
#include "os/qk/ethernet/ethernet.h"
#include "os/qk/process.h"

#define SHORTEST_PERIOD_NS 10000 /* so that a core is never kept from its threads for good */

void timer_set(struct core *core, unsigned number, struct timer timer)
{
    if (timer.period && timer.period < clock_cycles(SHORTEST_PERIOD_NS))
        timer.period = clock_cycles(SHORTEST_PERIOD_NS);
    lock(&core->lock);
    core->timers[number] = timer;
    unlock(&core->lock);
    core_tell(core);
}

void timer_await(struct core *core)
{
    lock(&core->posting);
    unlock(&core->posting);
}

uint64_t timers_next(const struct core *core)
{
    uint64_t next = NEVER;

    for (const struct timer *timer = core->timers; timer < core->timers + TIMERS; timer++)
        if (timer->due && timer->due < next)
            next = timer->due;
    return next;
}

/* Returns the timer if it is due, and otherwise an empty one. Periods that were missed are lost. */
static struct timer take_if_due(struct core *core, struct timer *timer)
{
    struct timer taken = {0};
    uint64_t now = read_cycles();

    lock(&core->lock);
    if (timer->due && timer->due <= now) {
        taken = *timer;
        timer->due = taken.period ? now + taken.period - (now - taken.due) % taken.period : 0;
    }
    unlock(&core->lock);
    return taken;
}

void timers_expire(struct core *core)
{
    for (struct timer *timer = core->timers; timer < core->timers + TIMERS; timer++) {
        if (!__atomic_load_n(&timer->due, __ATOMIC_RELAXED))
            continue;
        lock(&core->posting);
        struct timer due = take_if_due(core, timer);

        if (due.bits)
            process_post(core->number, due.bits);
        unlock(&core->posting);
        if (due.due && timer == &core->timers[TIMER_NIC])
            ethernet_time_out();
        for (uint64_t end = read_cycles() + due.duration; read_cycles() < end;)
            continue; /* with no PAUSE, by which the exact clock would lose its place */
    }
}
