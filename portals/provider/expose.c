/* Long sends, straight from the caller's buffer, which stays exposed in case of need. */
#include "provider.h"

/* The put, and then either its acknowledgement or the receiver's get. */
#define USES_OF_EXPOSED_BUFFER 2

/*
 * Slots could all be held by messages that the receiver wants only after one still in our backlog.
 * So the last few go to messages that it must fetch at once, into memory of its own.
 */
#define HURRIED_SLOTS 32

struct slot {
    struct operation operation;
    struct completion completion;
};

static struct slot slots[EXPOSED_LIMIT];
static struct slot *free_slots[EXPOSED_LIMIT];
static unsigned free_count;
static ptl_handle_me_t anchor;

static void finish(struct operation *operation)
{
    struct slot *slot = container_of(operation, struct slot, operation);
    complete(slot->completion);
    free_slots[free_count++] = slot;
}

void expose_open(void)
{
    anchor = attach_anchor(PORTAL_EXPOSED);
    for (free_count = 0; free_count < EXPOSED_LIMIT; free_count++)
        free_slots[free_count] = &slots[free_count];
}

/* False if there is no room yet. */
bool expose_put(const struct peer *peer, const struct send *send, union header header)
{
    if (free_count == 0)
        return false;
    struct slot *slot = free_slots[free_count - 1];
    *slot = (struct slot){{finish}, send->completion};
    header.slot = slot - slots;
    header.hurry = free_count <= HURRIED_SLOTS;

    ptl_md_t md = descriptor(send->buffer, send->length, USES_OF_EXPOSED_BUFFER,
                             PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE, network.outgoing, slot);
    ptl_handle_me_t entry;
    ptl_handle_md_t handle;
    int result = PtlMEMDPost(network.ni, anchor, peer->id, header.slot, 0, PTL_UNLINK,
                             PTL_INS_BEFORE, md, PTL_UNLINK, &entry, &handle, PTL_EQ_NONE);
    if (result == PTL_NO_SPACE)
        return false;
    if (result != PTL_OK)
        fatal("cannot send the %zu bytes at %p: %s", send->length, send->buffer,
              PtlErrorStr(result));

    result = PtlPut(handle, PTL_ACK_REQ, peer->id, PORTAL_MESSAGE, 0, send->bits | MATCH_LONG, 0,
                    header.bits);
    if (result == PTL_NO_SPACE) {
        require(PtlMEUnlink(entry), "withdraw a message");
        return false;
    }
    require(result, "send a message");
    free_count--;
    return true;
}
