/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * The exact clock, inside one node's QEMU. The files of this folder are compiled into it:
 *
 *   node.c     takes the fabric's orders, or boots a node and saves it
 *   cores.c    runs the cores in lockstep
 *   rest.c     lets a core that only polls sleep through the polls that would find nothing
 *   audit.c    finds out whether a loop only polls
 *   charges.c  joins the cores to the node model, which is stalls.c, tags.c and memory_bus.c
 *   profile.c  counts where the cores' time goes
 *   nic.c      is the NIC's PCI device, whose properties configure it all
 */
#ifndef LOCKSTEP_LOCKSTEP_H
#define LOCKSTEP_LOCKSTEP_H

#include "hooks.h"
#include "link.h"
#include "stalls.h"

#define PS_PER_NS 1000

/* The nth entry, by any core, to the code at a place: its page's sum plus its offset there. */
struct profile_mark {
    uint64_t place, entries;
};

struct profile_settings {
    char *file;
    struct profile_mark from, to;
};

struct lockstep_settings {
    uint32_t instruction_ps;
    uint32_t quantum; /* ticks */
    int32_t socket;
    char *save, *load;
    bool node_model;
    struct stall_parameters stalls;
    struct profile_settings profile;
};

extern struct lockstep_settings lockstep_settings;

enum core_state {
    CORE_RUNNING,
    CORE_HALTED,
    CORE_RESTING,
};

/* A core's polling loop, as its hints have shown it. */
struct poll_loop {
    int64_t last_hint, period;
    uint64_t digest; /* of the registers at the last hint */
    uint64_t streak; /* turns in a row with that period and digest */
    bool repeats;    /* the last turn changed nothing */
    bool shares_memory;
    const uint32_t *word; /* what it watches while it rests */
    struct lockstep_watch watch;
};

struct audit {
    int64_t stores_left;   /* 0 unless one is under way, and has not failed */
    GHashTable *old_words; /* by their addresses on the host */
};

struct core {
    CPUState *cpu;
    enum core_state state;
    int64_t time;      /* the ticks that it has lived through */
    int64_t last_work; /* when it last did anything but repeat a poll */
    int64_t owed_ps;   /* stalls that it has yet to live through */
    struct poll_loop loop;
    struct audit audit;
};

extern struct core *lockstep_cores, *lockstep_cores_end;

#define FOR_EACH_CORE(each)                                                                        \
    for (struct core *each = lockstep_cores; each < lockstep_cores_end; each++)

/* cores.c. Times are in ticks. */
int64_t lockstep_ticks(int64_t ns); /* rounding up */
void cores_start(void);
void cores_seed(uint64_t seed);
uint32_t cores_draw(uint32_t bound); /* a number below it, by lot */
void cores_set_clock(int64_t time);
int64_t cores_clock(void);
int64_t cores_paused(void);

/* Runs all that comes before `limit`. Returns when there is next anything to do. */
int64_t cores_run(int64_t limit);

/* From within a core's instruction: lowers the limit. */
void cores_stop_at(int64_t limit);

/* rest.c */
bool rest_take_hint(struct core *core); /* after a PAUSE; false if it was an ordinary one */
int64_t rest_deadline(const struct core *core);
void rest_end(struct core *core); /* at its deadline */
void rest_after_slice(struct core *core, int64_t start);
void rest_after_nic(int64_t time);

/* audit.c */
void audit_begin(struct core *core, int64_t most_stores);
bool audit_end(struct core *core); /* whether there was one, and the core passed it */

/* charges.c */
void charges_start(void);
void charges_settle(struct core *core); /* takes what it owes from its slice, as far as that goes */
int64_t charges_now(CPUState *cpu);     /* in picoseconds, at the end of the block that it is in */

/* profile.c */
void profile_start(void);
void profile_stalled(const CPUState *cpu, int64_t ps);
void profile_trapped(const CPUState *cpu, int64_t ps);

/* nic.c */
void nic_interrupt(void);
struct lockstep_board *nic_board(uint32_t *node); /* NULL while a snapshot is being made */

/* node.c */
void node_ring(void);

#endif
