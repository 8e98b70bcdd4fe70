/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* All that QEMU's own files know of the exact clock; qemu.patch has the calls. */
#ifndef LOCKSTEP_HOOKS_H
#define LOCKSTEP_HOOKS_H

/* Takes over the one thread that runs every core. */
G_NORETURN void lockstep_main(void);

/* Time is counted in ticks, which are what one instruction takes. */
int64_t lockstep_ns(int64_t ticks);

/* An interrupt has been raised for a core. */
void lockstep_interrupted(CPUState *cpu);

/* Whether a core's stores must take the slow path. The second tells of one that is about to. */
bool lockstep_audits(const CPUState *cpu);
bool lockstep_audits_store(const CPUState *cpu, uint64_t ram_address, unsigned size);

/* A core reads its cycle counter. */
void lockstep_clock_read(const CPUState *cpu);

#endif
