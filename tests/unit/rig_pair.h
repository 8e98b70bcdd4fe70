/* Two ranks on the rig, in the modes under test. The initiator's bytes have a pattern. */
#ifndef TESTS_RIG_PAIR_H
#define TESTS_RIG_PAIR_H

#include "tests/unit/rig.h"

#define MAILBOX     2
#define SEED        1
#define SHORT       PTL_INLINE_BYTES
#define TWO_WINDOWS (2 * WIRE_WINDOW * WIRE_PAYLOAD_BYTES + 5)

static struct rank *initiator, *target;
static ptl_handle_md_t md;

static inline void open_pair(uint64_t target_bytes)
{
    initiator = rank_open(0, MAILBOX, initiator_mode);
    target = rank_open(1, MAILBOX, target_mode);
    md = rank_describe(initiator, RIG_BYTES, 0);
    rank_describe(target, target_bytes, SERVE_ALL);
    rank_fill(initiator, 0, RIG_BYTES, SEED);
}

#endif
