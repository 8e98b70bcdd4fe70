#include "os/yod/drift.h"

#include "os/yod/support.h"
#include "os/yod/waits.h"

/* A kernel measures its cycle counter for only a moment as it boots. */
#define TOLERANCE_PERCENT 2
#define TOLERANCE_NS      NANOSECONDS_PER_MILLISECOND

/* Unlike the plain monotonic clock, this one is not hurried or slowed to follow a time server. */
uint64_t drift_now(void)
{
    return nanoseconds_by(CLOCK_MONOTONIC_RAW);
}

static uint64_t tolerance(uint64_t host_ns)
{
    return host_ns / 100 * TOLERANCE_PERCENT + TOLERANCE_NS;
}

static char *disagreement(uint32_t nid, const char *pace, uint64_t node_ns, const char *bound,
                          uint64_t host_ns)
{
    return text_of("the clock of node %u runs %s, so this job's timings are wrong: it counted "
                   "%.3f s in %s %.3f s of the host's; boot the machine again",
                   nid, pace, (double)node_ns / NANOSECONDS_PER_SECOND, bound,
                   (double)host_ns / NANOSECONDS_PER_SECOND);
}

char *drift_check(const struct drift *drift, uint64_t idle_ns, uint32_t nid,
                  const struct load_idle *idle)
{
    if (idle->outer_ns == 0 && idle->inner_ns == 0)
        return NULL;
    uint64_t least = drift->end_ns - drift->start_ns;
    uint64_t most = idle_ns - drift->start_ns;
    if (idle->inner_ns > most + tolerance(most))
        return disagreement(nid, "fast", idle->inner_ns, "at most", most);
    if (idle->outer_ns < least && least - idle->outer_ns > tolerance(least))
        return disagreement(nid, "slow", idle->outer_ns, "at least", least);
    return NULL;
}
