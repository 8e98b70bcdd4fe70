/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * The barrier between the fabric and the emulators, in memory that they share. The fabric orders
 * some nodes on, each to a time of its own, and waits until all of those have reported. So a NIC
 * never works while its node does, and nothing depends on how the host schedules them.
 *
 * The fabric first sends each emulator one datagram: its node's number, with two descriptors, the
 * board's and the NIC memory's. Times are nanoseconds on the node's own clock.
 */
#ifndef LOCKSTEP_LINK_H
#define LOCKSTEP_LINK_H

#include <linux/futex.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LOCKSTEP_NEVER INT64_MAX
#define LOCKSTEP_NODES 1024
#define LOCKSTEP_CORES 32

/* The fabric checks these against the firmware's. */
#define LOCKSTEP_NIC_MAGIC 0x3243494eU
#define LOCKSTEP_NIC_BYTES (512 * 1024UL)

/* A count that one side raises and the other waits on. */
struct lockstep_count {
    _Alignas(64) uint32_t value;
    uint32_t awaited;
    uint32_t has_sleeper;
};

struct lockstep_order {
    int64_t nic_acted; /* when the NIC last touched the node; no core has worked since */
    int64_t from, until;
    int64_t doorbell_ns; /* stop this long after a ring, if that is sooner */
    uint64_t seed;
    bool interrupt; /* at `nic_acted` */
};

/* A resting core wakes when this word of the node's RAM file differs from `value`. */
struct lockstep_watch {
    uint64_t offset;
    uint32_t value;
};

struct lockstep_report {
    int64_t next_work;             /* no core or timer has anything to do before this */
    int64_t first_ring, last_ring; /* of the doorbell, since the order; else LOCKSTEP_NEVER */
    int64_t paused_ns;             /* given up to the pause rule, by all cores, ever */
    uint32_t watch_count;
    struct lockstep_watch watches[LOCKSTEP_CORES];
};

struct lockstep_link {
    struct lockstep_count orders;
    struct lockstep_order order;
    _Alignas(64) uint32_t reports; /* one more than the orders carried out: the first is unasked */
    struct lockstep_report report;
};

struct lockstep_board {
    struct lockstep_count reports;
    struct lockstep_link links[LOCKSTEP_NODES];
};

static inline bool lockstep_has_reached(const struct lockstep_count *count, uint32_t value)
{
    return (int32_t)(__atomic_load_n(&count->value, __ATOMIC_SEQ_CST) - value) >= 0;
}

static inline void lockstep_raise(struct lockstep_count *count)
{
    __atomic_add_fetch(&count->value, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&count->has_sleeper, __ATOMIC_SEQ_CST) &&
        lockstep_has_reached(count, __atomic_load_n(&count->awaited, __ATOMIC_SEQ_CST)))
        syscall(SYS_futex, &count->value, FUTEX_WAKE, 1, NULL, NULL, 0);
}

/*
 * Most waits are a few microseconds, which yielding bridges best. But on a busy host a yield hands
 * a whole time slice to a stranger, so one that takes that long rules out yielding for a while.
 */
static inline bool lockstep_yield_for(const struct lockstep_count *count, uint32_t value)
{
    enum {
        YIELDS = 64,
        SLOW_CYCLES = 2000000,
        WAITS_WITHOUT_YIELDING = 2000
    };
    static int barred;

    if (barred > 0)
        barred--;
    for (int i = 0; i < YIELDS && !barred && !lockstep_has_reached(count, value); i++) {
        uint64_t before = __builtin_ia32_rdtsc();

        sched_yield();
        if (__builtin_ia32_rdtsc() - before > SLOW_CYCLES)
            barred = WAITS_WITHOUT_YIELDING;
    }
    return lockstep_has_reached(count, value);
}

/* Returns whether the count has reached `value`; if not, `patience` has run out, or a signal came.
 */
static inline bool lockstep_await(struct lockstep_count *count, uint32_t value,
                                  const struct timespec *patience)
{
    if (lockstep_yield_for(count, value))
        return true;
    __atomic_store_n(&count->awaited, value, __ATOMIC_SEQ_CST);
    __atomic_store_n(&count->has_sleeper, 1, __ATOMIC_SEQ_CST);
    uint32_t seen = __atomic_load_n(&count->value, __ATOMIC_SEQ_CST);
    if ((int32_t)(seen - value) < 0)
        syscall(SYS_futex, &count->value, FUTEX_WAIT, seen, patience, NULL, 0);
    __atomic_store_n(&count->has_sleeper, 0, __ATOMIC_SEQ_CST);
    return lockstep_has_reached(count, value);
}

#endif
