/* The firmware's fixed pools of pendings and held packets. */
#include "portals/firmware/state.h"

#define FEWEST_PENDINGS (CLAIM_SEND + 1)
#define CLAIM_SHARE     8

static uint32_t cut(uint64_t wanted, uint32_t least, uint32_t usual)
{
    if (wanted == 0 || wanted > usual)
        return usual;
    return wanted < least ? least : wanted;
}

void pool_start(struct firmware *nic)
{
    struct firmware_counters *counters = nic->counters;

    nic->pending_limit = cut(nic->platform.limits.pool, FEWEST_PENDINGS, NIC_PENDINGS);
    nic->packet_limit = cut(nic->platform.limits.pool, 1, HELD_PACKETS);
    nic->source_limit = nic->pending_limit + nic->packet_limit + 1;
    counters->pendings.size = counters->transmit_fifo.size = nic->pending_limit;
    counters->held_packets.size = nic->packet_limit;
    counters->sources.size = nic->source_limit;
    counters->events.size = NIC_EVENTS;

    nic->pendings_used = nic->pending_limit;
    for (uint32_t i = nic->pending_limit; i-- > 0;)
        pending_free(nic, &nic->sram.pendings[i]);
}

static uint32_t kept_from(const struct firmware *nic, enum claim claim)
{
    return claim * ((nic->pending_limit + CLAIM_SHARE - 1) / CLAIM_SHARE);
}

bool pending_available(const struct firmware *nic, enum claim claim)
{
    return nic->pendings_used + kept_from(nic, claim) < nic->pending_limit;
}

/* For a new request. A process must leave as many as it holds, so it cannot shut out the others. */
bool pending_available_to(const struct firmware *nic, uint32_t mailbox)
{
    return nic->pendings_used + kept_from(nic, CLAIM_SEND) + nic->processes[mailbox].sends <
           nic->pending_limit;
}

/* The caller has asked pending_available. */
struct pending *pending_take(struct firmware *nic, uint32_t mailbox, enum pending_role role)
{
    struct pending *pending = nic->free_pendings;

    nic->free_pendings = pending->next;
    gauge_show(&nic->counters->pendings, ++nic->pendings_used);
    *pending = (struct pending){.mailbox = mailbox, .role = role};
    return pending;
}

void pending_free(struct firmware *nic, struct pending *pending)
{
    pending->role = PENDING_FREE;
    pending->next = nic->free_pendings;
    nic->free_pendings = pending;
    nic->pendings_used--;
}

void list_append(struct pending_list *list, struct pending *pending)
{
    pending->next = NULL;
    *(list->first ? &list->last->next : &list->first) = pending;
    list->last = pending;
}

/* The list is not empty. */
struct pending *list_take(struct pending_list *list)
{
    struct pending *pending = list->first;

    list->first = pending->next;
    return pending;
}

bool packet_available(const struct firmware *nic)
{
    return nic->packets_used < nic->packet_limit;
}

/* The caller has asked packet_available. */
struct held_packet *packet_take(struct firmware *nic)
{
    struct held_packet *held = nic->free_packets;

    gauge_show(&nic->counters->held_packets, ++nic->packets_used);
    if (!held)
        return &nic->held[nic->packets_made++];
    nic->free_packets = held->next;
    return held;
}

void packet_free(struct firmware *nic, struct held_packet *held)
{
    held->next = nic->free_packets;
    nic->free_packets = held;
    nic->packets_used--;
}
