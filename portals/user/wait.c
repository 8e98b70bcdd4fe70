/*
 * Waiting, the same on both kernels. The system's processes sleep. Ranks poll, but where guest
 * cores outnumber the host's, a rank that only polls keeps the one that it waits for from running;
 * so there a long run of empty polls earns the host a short rest, which any event cuts short.
 * The exact clock is just told of each empty poll, and works out for itself what it can skip.
 */
#include "portals/user/hint.h"
#include "portals/user/library.h"

#define POLLS_BEFORE_REST 32
#define POLLS_PER_REST    8
#define COLD_POLLS        3 /* those just after a rest are slow, and their pace says nothing */
#define SHORTEST_REST_NS  25000
#define DOUBLED_REST_NS   800000 /* beyond it, a rest is an eighth of the wait so far */
#define SLOW_GROWTH       8
#define LONGEST_REST_NS   10000000
#define BUSY_GAP_FACTOR   4
#define LEAST_GAP_CYCLES  64
#define WORK_CYCLES       50000 /* no loop that only polls is this slow, however regular */

/* Threads may race on this; it only steers a guess. */
static struct {
    uint32_t activity;
    uint32_t polls_left; /* before the next rest */
    int64_t rest_ns;     /* how long the last one was; 0 if there has been work since */
    uint64_t last_cycles, usual_gap;
} idle;

/*
 * Whether the caller has done something else since its last poll, such as compute, or take a
 * message through shared memory. That shows as a gap well beyond its loop's usual one.
 */
static bool was_busy(void)
{
    uint64_t now = __builtin_ia32_rdtsc();
    uint64_t gap = now - idle.last_cycles;
    uint64_t limit = BUSY_GAP_FACTOR * (idle.usual_gap + LEAST_GAP_CYCLES);

    idle.last_cycles = now;
    if (idle.rest_ns && idle.polls_left > POLLS_PER_REST - COLD_POLLS)
        return false;
    idle.usual_gap = (7 * idle.usual_gap + (gap < limit ? gap : limit)) / 8;
    return gap > limit || gap > WORK_CYCLES;
}

static void rest_if_idle(uint32_t activity, int64_t timeout_ns)
{
    if (was_busy() || activity != idle.activity) {
        idle.activity = activity;
        idle.polls_left = POLLS_BEFORE_REST;
        idle.rest_ns = 0;
    }
    if (idle.polls_left-- > 0)
        return;
    idle.polls_left = POLLS_PER_REST;
    if (idle.rest_ns < DOUBLED_REST_NS)
        idle.rest_ns = idle.rest_ns ? 2 * idle.rest_ns : SHORTEST_REST_NS;
    else if (idle.rest_ns < LONGEST_REST_NS)
        idle.rest_ns += idle.rest_ns / SLOW_GROWTH;
    bool is_cut_short = timeout_ns >= 0 && timeout_ns < idle.rest_ns;
    ptl_library.settings.bridge->sleep(activity, is_cut_short ? timeout_ns : idle.rest_ns);
}

static void after_empty_poll(uint32_t activity, int64_t timeout_ns)
{
    enum ptl_rest rest = ptl_library.settings.rest;

    if (rest == PTL_REST_HALT)
        rest_if_idle(activity, timeout_ns);
    else if (rest != PTL_REST_NEVER)
        __asm__ volatile("pause"
                         :
                         : "a"(rest == PTL_REST_HINT ? PTL_HINT_PRIVATE : PTL_HINT_SHARED),
                           "D"(&ptl_library.shared->activity), "S"(activity)
                         : "memory");
}

/* One turn of a wait for `activity` to change. */
void ptl_wait(uint32_t activity, int64_t timeout_ns)
{
    if (ptl_library.sleeps)
        ptl_library.settings.bridge->sleep(activity, timeout_ns);
    else
        after_empty_poll(activity, timeout_ns);
}

/* The caller's poll came after the last call, so it has seen all up to the `activity` of then. */
ptl_seq_t PtlIdle(ptl_handle_ni_t ni)
{
    static uint32_t seen, calls;

    if (ni != PTL_THE_NI || !ptl_library.open)
        return ++calls;
    after_empty_poll(seen, PTL_NO_LIMIT);
    seen = ptl_activity();
    return ptl_library.settings.bridge->progress ? ++calls
                                                 : seen; /* there, polling brings events */
}
