/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * Cores in lockstep. Each core has its own time, which its instructions advance. The one furthest
 * behind always runs next, for at most a quantum, so no core is ever more than that ahead of
 * another. What one core writes, another may thus see up to a quantum early or late. Slices vary in
 * length and ties are broken by lot, both from the seed, so that this error has no steady sign.
 */
#include "qemu/osdep.h"

#include "accel/tcg/tcg-accel-ops.h"
#include "exec/exec-all.h"
#include "qemu/main-loop.h"
#include "qemu/seqlock.h"
#include "qemu/timer.h"
#include "softmmu/timers-state.h"
#include "sysemu/cpu-timers.h"
#include "sysemu/cpus.h"

#include "lockstep.h"

#define LAST_TIMER_NS  (INT64_MAX / PS_PER_NS / 2) /* 53 days; as many are left to end a job in */
#define LONGEST_SLICE  1000000                     /* for a core that has the node to itself */
#define USUAL_SLOWNESS 64                          /* of the simulation, against real time */
#define MAX_COUNTDOWN  0xffff                      /* what QEMU's translated code can count */

struct core *lockstep_cores, *lockstep_cores_end;

static struct core *running;
static int64_t slice_start, slice_end, run_limit;
static bool slice_is_a_turn; /* and so need not end at a certain instruction */
static int64_t paused;
static uint64_t lot;

int64_t lockstep_ns(int64_t ticks)
{
    if (ticks == LOCKSTEP_NEVER)
        return LOCKSTEP_NEVER;
    return ticks * lockstep_settings.instruction_ps / PS_PER_NS;
}

int64_t lockstep_ticks(int64_t ns)
{
    if (ns == LOCKSTEP_NEVER)
        return LOCKSTEP_NEVER;
    return DIV_ROUND_UP(ns * PS_PER_NS, lockstep_settings.instruction_ps);
}

int64_t lockstep_tlb_clock(void)
{
    return lockstep_ns(slice_start) * USUAL_SLOWNESS;
}

/* QEMU has one clock. It is set to the time of whichever core or timer is about to run. */
void cores_set_clock(int64_t time)
{
    qatomic_set_i64(&timers_state.qemu_icount, time);
}

int64_t cores_clock(void)
{
    return icount_get_raw();
}

int64_t cores_paused(void)
{
    return paused;
}

void cores_seed(uint64_t seed)
{
    lot = seed;
}

/* The top of a linear congruential generator. */
uint32_t cores_draw(uint32_t bound)
{
    lot = lot * 6364136223846793005ULL + 1442695040888963407ULL;
    return (lot >> 32) * bound >> 32;
}

void cores_start(void)
{
    CPUState *cpu;
    int count = 0;

    for (cpu = first_cpu; cpu; cpu = CPU_NEXT(cpu))
        count++;
    lockstep_cores = lockstep_cores_end = g_new0(struct core, count);
    for (cpu = first_cpu; cpu; cpu = CPU_NEXT(cpu))
        *lockstep_cores_end++ = (struct core){.cpu = cpu, .time = cores_clock()};
}

static void end_slice_by(int64_t time)
{
    if (running && time < slice_end) {
        slice_end = time;
        slice_is_a_turn = false;
        cpu_exit(running->cpu);
    }
}

/* QEMU would otherwise translate a part of the block, and there is no end to such parts. */
bool lockstep_stops_short(void)
{
    if (!slice_is_a_turn || cores_clock() == slice_start)
        return false;
    end_slice_by(cores_clock());
    return true;
}

void cores_stop_at(int64_t limit)
{
    run_limit = MIN(run_limit, limit);
    end_slice_by(limit);
}

/* A sleeping core wakes at the very time of the interrupt. */
void lockstep_interrupted(CPUState *cpu)
{
    struct core *core = lockstep_cores ? &lockstep_cores[cpu->cpu_index] : NULL;

    if (!core || core->state == CORE_RUNNING)
        return;
    core->state = CORE_RUNNING;
    core->time = MAX(core->time, cores_clock());
    core->owed_ps = 0;
    core->loop.repeats = false;
    end_slice_by(core->time);
}

static int64_t next_timer(void)
{
    int64_t ns = qemu_clock_deadline_ns_all(QEMU_CLOCK_VIRTUAL, QEMU_TIMER_ATTR_ALL);
    int64_t clock = cores_clock();

    if (ns < 0 || ns > LAST_TIMER_NS - lockstep_ns(clock))
        return LOCKSTEP_NEVER;
    return MAX(clock, lockstep_ticks(lockstep_ns(clock) + ns));
}

/* Does what QEMU's other threads have asked of the cores. None of it shows in the guest. */
static void serve_qemu(CPUState *cpu)
{
    do {
        FOR_EACH_CORE (core) {
            current_cpu = core->cpu;
            if (core->cpu->stop || !QSIMPLEQ_EMPTY_ATOMIC(&core->cpu->work_list))
                qemu_wait_io_event_common(core->cpu);
        }
        if (cpu->stopped)
            qemu_cond_wait_iothread(cpu->halt_cond);
    } while (cpu->stopped);
    current_cpu = cpu;
}

/* Runs a core towards the end of its slice, and returns QEMU's reason for stopping. */
static int execute(struct core *core, bool is_new_slice)
{
    CPUState *cpu = core->cpu;

    cpu->icount_budget = slice_end - core->time;
    cpu_neg(cpu)->icount_decr.u16.low = MIN(cpu->icount_budget, MAX_COUNTDOWN);
    cpu->icount_extra = cpu->icount_budget - cpu_neg(cpu)->icount_decr.u16.low;
    if (is_new_slice)
        charges_settle(core);
    qemu_mutex_unlock_iothread();
    int reason = tcg_cpus_exec(cpu);

    icount_update(cpu);
    qemu_mutex_lock_iothread();
    cpu_neg(cpu)->icount_decr.u16.low = 0;
    cpu->icount_extra = cpu->icount_budget = 0;
    core->time = cores_clock();
    return reason;
}

/* The pause rule: a core that spins gives up the rest of its quantum. */
static void give_way(struct core *core)
{
    int64_t end = MIN(slice_end, core->time + lockstep_settings.quantum);

    if (end > core->time) {
        paused += end - core->time;
        core->time = end;
    }
    slice_end = core->time;
}

/* Another thread may stop the core at any moment; it then just goes on, so that leaves no trace. */
static void run_slice(struct core *core, int64_t length, int64_t limit)
{
    running = core;
    slice_start = core->time;
    slice_end = MIN(slice_start + length, limit);
    slice_is_a_turn = slice_end < limit;
    cores_set_clock(slice_start);
    for (bool is_new = true; core->state == CORE_RUNNING && core->time < slice_end;
         is_new = false) {
        serve_qemu(core->cpu);
        int reason = execute(core, is_new);

        if (core->cpu->halted && !cpu_has_work(core->cpu))
            core->state = CORE_HALTED;
        else if (reason == EXCP_YIELD && !rest_take_hint(core))
            give_way(core);
        else if (reason == EXCP_INTERRUPT && core->time < slice_end)
            end_slice_by(next_timer());
    }
    running = NULL;
    rest_after_slice(core, slice_start);
}

/* When a core next needs running. */
static int64_t due(const struct core *core)
{
    if (core->state == CORE_HALTED)
        return LOCKSTEP_NEVER;
    return core->state == CORE_RUNNING ? core->time : rest_deadline(core);
}

/* Finds the core that is due first, and counts those that are not halted. */
static struct core *furthest_behind(int *awake)
{
    int count = lockstep_cores_end - lockstep_cores;
    struct core *chosen = NULL;

    *awake = 0;
    for (int i = 0, first = cores_draw(count); i < count; i++) {
        struct core *core = &lockstep_cores[first + i < count ? first + i : first + i - count];

        *awake += core->state != CORE_HALTED;
        if (!chosen || due(core) < due(chosen))
            chosen = core;
    }
    return chosen;
}

static void run_timers(int64_t time)
{
    cores_set_clock(time);
    current_cpu = first_cpu;
    qemu_clock_run_timers(QEMU_CLOCK_VIRTUAL);
}

int64_t cores_run(int64_t limit)
{
    uint32_t quantum = lockstep_settings.quantum;

    for (run_limit = limit;;) {
        int awake;
        struct core *core = furthest_behind(&awake);

        cores_set_clock(MIN(cores_clock(), due(core)));
        int64_t timer = next_timer();
        if (MIN(timer, due(core)) >= run_limit)
            return MIN(timer, due(core));

        if (timer <= due(core)) {
            run_timers(timer);
        } else if (core->state == CORE_RESTING) {
            rest_end(core);
        } else {
            int64_t length = awake > 1 ? quantum - cores_draw(quantum / 2) : LONGEST_SLICE;

            run_slice(core, length, MIN(timer, run_limit));
        }
    }
}
