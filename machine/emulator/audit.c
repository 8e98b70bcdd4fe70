/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * The audit of one turn of a loop: did it leave memory as it found it, and never ask the time?
 *
 * QEMU takes a slow path for stores to a page that it believes clean. A core under audit is made to
 * believe that of every page, and the slow path tells of each store just before it happens.
 */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/ram_addr.h"

#include "lockstep.h"

#define WORD_BYTES sizeof(uintptr_t)

static struct audit *audit_of(const CPUState *cpu)
{
    return &lockstep_cores[cpu->cpu_index].audit;
}

void audit_begin(struct core *core, int64_t most_stores)
{
    if (!core->audit.old_words)
        core->audit.old_words = g_hash_table_new(NULL, NULL);
    g_hash_table_remove_all(core->audit.old_words);
    core->audit.stores_left = most_stores;
    tlb_reset_dirty(core->cpu, 0, RAM_ADDR_MAX);
}

bool lockstep_audits(const CPUState *cpu)
{
    return lockstep_cores && audit_of(cpu)->stores_left > 0;
}

bool lockstep_audits_store(const CPUState *cpu, uint64_t ram_address, unsigned size)
{
    if (!lockstep_audits(cpu))
        return false;
    struct audit *audit = audit_of(cpu);

    for (uint64_t at = QEMU_ALIGN_DOWN(ram_address, WORD_BYTES); at < ram_address + size;
         at += WORD_BYTES) {
        void **word = qemu_map_ram_ptr(NULL, at);

        if (!g_hash_table_contains(audit->old_words, word))
            g_hash_table_insert(audit->old_words, word, *word);
    }
    audit->stores_left--;
    return true;
}

void lockstep_clock_read(const CPUState *cpu)
{
    audit_of(cpu)->stores_left = 0;
}

bool audit_end(struct core *core)
{
    GHashTableIter walk;
    void *word, *old;

    if (!lockstep_audits(core->cpu))
        return false;
    core->audit.stores_left = 0;
    g_hash_table_iter_init(&walk, core->audit.old_words);
    while (g_hash_table_iter_next(&walk, &word, &old))
        if (*(void **)word != old)
            return false;
    return true;
}
