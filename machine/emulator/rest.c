/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * Waiting cores. Between a poll that finds nothing and the next, the Portals library gives a hint:
 * a PAUSE with the registers of hint.h. When a turn from one hint to the next leaves the registers
 * and memory as they were, and reads no clock, the loop gets nowhere, and will get nowhere until
 * the word that it watches changes. The core then rests until it does, and sees the change after a
 * part of a turn that is drawn by lot, as if it had polled all along. Only the host is spared.
 *
 * A loop that also polls memory shared with other ranks rests only while no other core works.
 */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "hw/boards.h"
#include "qemu/rcu.h"

#include "hint.h"
#include "lockstep.h"

#define LONGEST_REST_NS    100000 /* in case the loop also watches what another core writes */
#define LONGEST_TURN       20000  /* ticks; a slower loop is doing more than poll */
#define MOST_STORES_A_TICK 4

static CPUX86State *registers_of(const struct core *core)
{
    return core->cpu->env_ptr;
}

/* NULL if the program has no memory there. */
static const void *host_address(const struct core *core, uint64_t address)
{
    CPUX86State *env = registers_of(core);

    RCU_READ_LOCK_GUARD();
    return tlb_vaddr_to_host(env, address, MMU_DATA_LOAD, cpu_mmu_index(env, false));
}

/* Returns false unless the address is of an aligned word of the node's RAM. */
static bool find_word(struct core *core, uint64_t address)
{
    struct poll_loop *loop = &core->loop;
    ram_addr_t offset;

    loop->word = address % sizeof *loop->word == 0 ? host_address(core, address) : NULL;
    if (!loop->word || qemu_ram_block_from_host((void *)loop->word, false, &offset) !=
                           current_machine->ram->ram_block)
        return false;
    loop->watch.offset = offset;
    return true;
}

static uint64_t digest_of(const CPUX86State *env)
{
    uint64_t digest = env->eip;

    for (int i = 0; i < CPU_NB_REGS; i++)
        digest = rol64(digest, 7) + env->regs[i];
    return digest;
}

/* Audits are slow, so a loop that keeps failing them gets ever fewer. */
static void judge_turn(struct core *core)
{
    struct poll_loop *loop = &core->loop;
    int64_t period = core->time - loop->last_hint;
    uint64_t digest = digest_of(registers_of(core));
    bool is_alike = period == loop->period && period <= LONGEST_TURN && digest == loop->digest;
    bool is_proven = audit_end(core) || loop->repeats;

    *loop = (struct poll_loop){
        .last_hint = core->time,
        .period = period,
        .digest = digest,
        .streak = is_alike ? loop->streak + 1 : 0,
        .repeats = is_alike && is_proven,
    };
    if (!loop->repeats && is_power_of_2(loop->streak))
        audit_begin(core, MOST_STORES_A_TICK * period);
}

static bool only_polls(const struct core *core)
{
    return core->loop.repeats && core->time - core->loop.last_hint <= core->loop.period;
}

/* Whether the other cores have done nothing since before this one's last turn began. */
static bool is_undisturbed(const struct core *core)
{
    int64_t turn_began = core->time - core->loop.period - lockstep_settings.quantum;

    FOR_EACH_CORE (other)
        if (other != core &&
            (other->last_work > turn_began || (other->state == CORE_RUNNING && !only_polls(other))))
            return false;
    return true;
}

bool rest_take_hint(struct core *core)
{
    const CPUX86State *env = registers_of(core);
    struct poll_loop *loop = &core->loop;
    uint64_t hint = env->regs[R_EAX];

    if (hint != PTL_HINT_PRIVATE && hint != PTL_HINT_SHARED)
        return false;
    judge_turn(core);
    loop->shares_memory = hint == PTL_HINT_SHARED;
    loop->watch.value = env->regs[R_ESI];
    if (!loop->repeats) {
        core->last_work = core->time;
        return true;
    }
    if (find_word(core, env->regs[R_EDI]) && *loop->word == loop->watch.value &&
        !cpu_has_work(core->cpu) && (!loop->shares_memory || is_undisturbed(core)))
        core->state = CORE_RESTING;
    return true;
}

int64_t rest_deadline(const struct core *core)
{
    return core->time + lockstep_ticks(LONGEST_REST_NS);
}

static void resume_at(struct core *core, int64_t time)
{
    core->time = core->loop.last_hint = MAX(core->time, time);
    core->state = CORE_RUNNING;
}

void rest_end(struct core *core)
{
    resume_at(core, rest_deadline(core));
}

/*
 * The word is read just after the hint. Shared memory may be read anywhere in the loop, so for that
 * the core goes back to the start of the turn that it would have been in.
 */
static void wake_those_concerned(int64_t time, bool memory_may_differ)
{
    FOR_EACH_CORE (core) {
        if (core->state != CORE_RESTING)
            continue;
        if (*core->loop.word != core->loop.watch.value)
            resume_at(core, time + cores_draw(core->loop.period));
        else if (core->loop.shares_memory && memory_may_differ)
            resume_at(core, time - cores_draw(core->loop.period));
    }
}

/* When in the slice a word changed is not known, so the middle stands for it. */
void rest_after_slice(struct core *core, int64_t start)
{
    if (core->state != CORE_RESTING && !only_polls(core))
        core->last_work = core->time;
    wake_those_concerned((start + core->time) / 2, core->last_work > start);
}

void rest_after_nic(int64_t time)
{
    wake_those_concerned(time, false);
}
