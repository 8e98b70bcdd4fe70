/*
 * A libFuzzer target for the firmware. An input is a script for a machine of two nodes, in which an
 * accelerated process writes what it likes in its mailbox and its memory, and packets arrive from
 * NICs that keep to no protocol.
 */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "tests/unit/rig.h"

#define MOST_ACTIONS  96
#define FIRST_PHANTOM 2 /* the NICs that exist only as forged packets */
#define PHANTOMS      14

/* The mailboxes of node 0. Node 1 has a partner and a stranger too. */
enum role {
    PARTNER = 1, /* honest, and of the rogue's job; it serves the first half of its bytes */
    ROGUE,
    STRANGER, /* of another job */
};

#define STRANGER_JID (RIG_JID + 1)

/* The rogue may read the job's image: all of it at one address, and its second half at another. */
#define IMAGE_BYTES   RIG_BYTES
#define IMAGE_OVERLAY (2 * sizeof(struct rank_memory))
#define IMAGE_VIEW    (4 * sizeof(struct rank_memory))

/* Any bytes are a script: each number is taken modulo its range. */
struct setup {
    uint8_t pool;     /* see firmware_limits */
    uint8_t modes[2]; /* of each node's honest ranks */
    uint8_t fault_percent;
    uint8_t has_costs;
    uint8_t unused[3];
};

enum action_kind {
    ACTION_COMMAND,
    ACTION_SCRIBBLE_MAILBOX, /* `count` of the `bytes`, at `place` */
    ACTION_SCRIBBLE_SHARED,  /* the same, in its event queue and the area shared with the core */
    ACTION_PACKET,           /* numbered from what the NIC expects or awaits */
    ACTION_RESPONSE,         /* the same, but its message names the last request to a phantom */
    ACTION_DAMAGED_PACKET,   /* bit `place` is flipped or, for an odd `count`, the size is wrong */
    ACTION_WAIT,             /* for a time-out */
    ACTION_MASK,             /* the interrupts of node `count` go off, or on again */
    ACTION_CLOSE,            /* the rogue stays so until an action needs it */
    ACTION_KINDS,
};

struct action {
    uint8_t kind;
    uint8_t steps; /* of the machine, afterwards */
    uint16_t count;
    uint32_t place;
    union {
        struct nic_command command;
        struct {
            struct wire_header wire;
            struct ptl_message message;
        };
        uint8_t bytes[sizeof(struct nic_command)];
    };
};

struct script {
    struct setup setup;
    struct action actions[MOST_ACTIONS];
};

/* Returns how many whole actions an input has. */
static inline size_t read_script(struct script *script, const uint8_t *data, size_t size)
{
    size = size < sizeof *script ? size : sizeof *script;
    script->setup = (struct setup){0};
    __builtin_memcpy(script, data, size);
    return size < sizeof script->setup ? 0 : (size - sizeof script->setup) / sizeof(struct action);
}

/* machine.c */
extern struct ptl_header last_request;
struct rank *open_rogue(void); /* unless it is open */
void close_rogue(void);

/* actions.c */
void perform(const struct action *action);

/* seeds.c */
void seed_choices(unsigned seed);
uint64_t below(uint64_t limit);
struct setup some_setup(void);
size_t some_actions(struct action *actions); /* a few that belong together; returns how many */
#define LONGEST_SEED 8

#endif
