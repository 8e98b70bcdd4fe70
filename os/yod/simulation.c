#include "os/yod/simulation.h"

#include <inttypes.h>
#include <stdlib.h>

#include "os/yod/support.h"

/* Whoever is at a pipe's other end may be waiting for the job. A file system is only slow. */
#define HOLD_PATIENCE (5 * SECOND)
#define HELD_TOO_LONG "the job waited more than 5 s for a pipe or for the reader of its output"

/*
 * Sleeps here and not in the event loop: were other requests answered meanwhile, the order of the
 * replies would depend on the host. Returns CALL_WAITS only once the job is unrepeatable.
 */
static int64_t perform_held(struct simulation *simulation, struct call *call)
{
    struct waits *usual = call->waits;
    struct waits waits = {.deadline = NEVER};
    milliseconds deadline = now() + HOLD_PATIENCE;
    call->waits = &waits;
    call->reads_whole = true;
    int64_t result = call_perform(call);
    while (result == CALL_WAITS && simulation_is_repeatable(simulation)) {
        wait_for_descriptor(&waits, simulation->signal_fd, POLLIN);
        wait_until(&waits, call->is_away ? NEVER : deadline);
        wait_until(&waits, simulation->time_limit ?: NEVER);
        PtlHoldClock(true);
        waits_sleep(&waits);
        PtlHoldClock(false);
        output_flush(&call->streams->output, 0);
        workers_hush(call->workers);
        result = call_perform(call);
        if (descriptor_ready(simulation->signal_fd, POLLIN, 0))
            simulation_spoil(simulation, SIMULATION_SIGNALED);
        if (result == CALL_WAITS && now() >= (simulation->time_limit ?: NEVER))
            simulation_spoil(simulation, SIMULATION_DEADLINE);
        if (result == CALL_WAITS && !call->is_away && now() >= deadline)
            simulation_spoil(simulation, HELD_TOO_LONG);
    }
    free(waits.descriptors);
    call->waits = usual;
    call->reads_whole = false;
    return result;
}

/* No rank is known to wait for this, so the clock goes on. What comes late comes in host time. */
static int64_t perform_ahead(struct simulation *simulation, struct call *call)
{
    int64_t result = call_perform(call);
    if (result != CALL_WAITS && call->has_waited)
        simulation_spoil(simulation, "input came while the job ran");
    call->has_waited = result == CALL_WAITS;
    return result;
}

int64_t simulation_perform(struct simulation *simulation, struct call *call)
{
    if (!simulation_is_repeatable(simulation))
        return call_perform(call);
    switch (call_dependence(call)) {
    case DEPENDS_ON_NOTHING:
        break;
    case DEPENDS_ON_WAITING: {
        int64_t result = perform_held(simulation, call);
        if (result != CALL_WAITS)
            return result;
        break;
    }
    case DEPENDS_ON_READING_AHEAD:
        return perform_ahead(simulation, call);
    case DEPENDS_ON_TERMINAL:
        simulation_spoil(simulation, "the job read a terminal");
        break;
    case DEPENDS_ON_READINESS:
        simulation_spoil(simulation, "the job used a pipe without blocking");
        break;
    }
    return call_perform(call);
}

uint64_t simulation_now(const struct simulation *simulation)
{
    struct ptl_clock_reading reading;
    return simulation->exact && PtlReadClock(&reading) ? reading.now_ns : 0;
}

void simulation_note_start(struct simulation *simulation)
{
    simulation->started = simulation->exact && PtlReadClock(&simulation->start);
}

void simulation_note_end(struct simulation *simulation)
{
    simulation->ended = simulation->started && PtlReadClock(&simulation->end);
}

static void print_milliseconds(struct buffer *text, uint64_t ns)
{
    buffer_print(text, "%" PRIu64 ".%06" PRIu64 " ms", ns / NANOSECONDS_PER_MILLISECOND,
                 ns % NANOSECONDS_PER_MILLISECOND);
}

void simulation_report(const struct simulation *simulation, const char *model, uint64_t seed)
{
    if (!simulation->ended)
        return;
    struct buffer line = {0};
    buffer_print(&line, "simulated ");
    print_milliseconds(&line, simulation->end.now_ns - simulation->start.now_ns);
    buffer_print(&line, " on %s with seed %" PRIu64 "; ", model, seed);
    print_milliseconds(&line, simulation->end.paused_ns - simulation->start.paused_ns);
    buffer_print(&line, " lost to the pause rule");
    if (simulation->unrepeatable)
        buffer_print(&line, "; unrepeatable: %s", simulation->unrepeatable);
    complain(line.bytes);
    buffer_free(&line);
}
