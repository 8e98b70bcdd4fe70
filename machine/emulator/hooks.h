/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* All that QEMU's own files know of the exact clock; qemu.patch has the calls. */
#ifndef LOCKSTEP_HOOKS_H
#define LOCKSTEP_HOOKS_H

/* Takes over the one thread that runs every core. */
G_NORETURN void lockstep_main(void);

/* Time is counted in ticks, which are what one instruction takes. */
int64_t lockstep_ns(int64_t ticks);

/* QEMU sizes its own TLBs by this in place of the host's time, since the node model reads them. */
int64_t lockstep_tlb_clock(void);

/* A core's next block of instructions does not fit its slice. Returns whether that now ends. */
bool lockstep_stops_short(void);

/* An interrupt has been raised for a core. */
void lockstep_interrupted(CPUState *cpu);

/* Whether a core's stores must take the slow path. The second tells of one that is about to. */
bool lockstep_audits(const CPUState *cpu);
bool lockstep_audits_store(const CPUState *cpu, uint64_t ram_address, unsigned size);

/* A core reads its cycle counter. */
void lockstep_clock_read(const CPUState *cpu);

/* Whether the node model is on, and translated code must tell it of each load and store. */
extern bool lockstep_charges;

/* A core enters its kernel, or loads new page tables. */
void lockstep_trapped(const CPUState *cpu, bool is_interrupt);
void lockstep_space_switched(const CPUState *cpu);

/* The stalls that a core has had and that the clock does not yet show. */
int64_t lockstep_owed_ns(const CPUState *cpu);

/* A block is being translated; and a core leaves one before its end, as on a page fault. */
void lockstep_block_begins(const TranslationBlock *code, uint64_t address, const void *bytes);
void lockstep_block_cut_short(const CPUState *cpu, int instructions_left);

#endif
