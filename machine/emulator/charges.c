/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * Shows the node model what the cores do, and charges them its stalls. A stall is taken from the
 * core's slice, as so many instructions would be. What the slice cannot cover, the next ones do.
 */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "qemu/error-report.h"
#include "qemu/seqlock.h"
#include "softmmu/timers-state.h"

#include "lockstep.h"

QEMU_BUILD_BUG_ON(LOCKSTEP_CORES > MEMORY_BUS_CORES);

bool lockstep_charges;
static struct stalls node;

void charges_start(void)
{
    const struct lockstep_settings *settings = &lockstep_settings;
    int64_t quantum_ps = (int64_t)settings->quantum * settings->instruction_ps;

    lockstep_charges = settings->node_model;
    if (lockstep_charges &&
        !stalls_make(&node, &settings->stalls, lockstep_cores_end - lockstep_cores, quantum_ps)) {
        error_report("the host has no memory for the node's caches");
        _exit(EXIT_FAILURE);
    }
}

void charges_settle(struct core *core)
{
    CPUState *cpu = core->cpu;
    uint16_t *countdown = &cpu_neg(cpu)->icount_decr.u16.low;
    int64_t ticks = core->owed_ps / lockstep_settings.instruction_ps;
    int64_t later = MIN(ticks, cpu->icount_extra), sooner = MIN(ticks - later, *countdown);

    cpu->icount_extra -= later;
    *countdown -= sooner;
    core->owed_ps -= (later + sooner) * lockstep_settings.instruction_ps;
}

static void charge(const CPUState *cpu, int64_t ps)
{
    struct core *core = &lockstep_cores[cpu->cpu_index];

    core->owed_ps += ps;
    charges_settle(core);
}

int64_t charges_now(CPUState *cpu)
{
    int64_t left = cpu_neg(cpu)->icount_decr.u16.low + cpu->icount_extra;
    int64_t ticks = timers_state.qemu_icount + cpu->icount_budget - left;

    return ticks * lockstep_settings.instruction_ps + lockstep_cores[cpu->cpu_index].owed_ps;
}

static __attribute__((noinline)) void charge_access(CPUState *cpu, struct access access)
{
    int64_t stall = stalls_access(&node, cpu->cpu_index, &access, charges_now(cpu));

    if (stall) {
        charge(cpu, stall);
        profile_stalled(cpu, stall);
    }
}

/* The access has just succeeded, so QEMU's own TLB has its page. A device's registers are free. */
static inline QEMU_ALWAYS_INLINE void accessed(CPUArchState *env, uint64_t address, uint32_t mmu,
                                               bool is_store)
{
    const CPUTLBEntry *entry = tlb_entry(env, mmu, address);
    uint64_t rights = is_store ? tlb_addr_write(entry) : entry->addr_read;

    if (!tlb_hit(rights, address) || (rights & TLB_MMIO))
        return;
    const CPUTLBEntryFull *page = &env_tlb(env)->d[mmu].fulltlb[tlb_index(env, mmu, address)];
    const struct access access = {
        .address = address,
        .physical_address = page->phys_addr | (address & ~TARGET_PAGE_MASK),
        .page_shift = page->lg_page_size,
        .is_store = is_store,
    };
    CPUState *cpu = env_cpu(env);

    if (!stalls_can_skip(&node.cores[cpu->cpu_index], &access))
        charge_access(cpu, access);
}

void helper_lockstep_loaded(CPUArchState *env, target_ulong address, uint32_t mmu)
{
    accessed(env, address, mmu, false);
}

void helper_lockstep_stored(CPUArchState *env, target_ulong address, uint32_t mmu)
{
    accessed(env, address, mmu, true);
}

void lockstep_trapped(const CPUState *cpu, bool is_interrupt)
{
    const struct stall_parameters *costs = &node.parameters;
    int64_t stall = (int64_t)(is_interrupt ? costs->interrupt_ns : costs->trap_ns) * PS_PER_NS;

    if (lockstep_charges) {
        charge(cpu, stall);
        profile_trapped(cpu, stall);
    }
}

void lockstep_space_switched(const CPUState *cpu)
{
    if (lockstep_charges)
        stalls_switch_space(&node, cpu->cpu_index);
}

int64_t lockstep_owed_ns(const CPUState *cpu)
{
    return lockstep_ns(lockstep_cores[cpu->cpu_index].owed_ps / lockstep_settings.instruction_ps);
}
