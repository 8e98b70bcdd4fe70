/* The firmware's entry points, and what it does when a peer goes away. */
#include "portals/firmware/state.h"

size_t firmware_bytes(void)
{
    return sizeof(struct firmware);
}

void firmware_start(struct firmware *nic, const struct firmware_platform *platform)
{
    nic->platform = *platform;
    nic->counters = platform->counters ? platform->counters : &nic->unread_counters;
    pool_start(nic);
    transmit_start(nic);
    platform->memory->status.nid = platform->nid;
    platform->memory->status.magic = NIC_MAGIC;
}

static void forget(struct firmware *nic, uint32_t nid)
{
    struct source *source = source_find(nic, nid);

    for (int stream = 0; source && stream < WIRE_STREAMS; stream++) {
        receive_abandon(nic, &source->inbound[stream]);
        transmit_abandon(nic, &source->outbound[stream]);
    }
    source_forget(nic, nid);
}

/* Delivers the obituaries that are due, as far as the kernel has room for them. */
static void announce_losses(struct firmware *nic)
{
    for (; nic->losses_announced != nic->losses_noted; nic->losses_announced++) {
        const struct loss *loss = &nic->losses[nic->losses_announced % LOSSES];
        struct ptl_message obituary = {
            .header.kind = PTL_MESSAGE_PUT,
            .header.portal = NIC_OBITUARY_PORTAL,
            .header.source_nid = loss->nid,
            .header.source_pid = NIC_KERNEL_PID,
            .header.target_pid = NIC_SYSTEM_PID,
            .header.jid = NIC_SYSTEM_JID,
            .header.data = loss->reason,
        };

        if (!deliver_whole(nic, &obituary))
            return;
    }
}

void firmware_lose_peer(struct firmware *nic, uint32_t nid, enum nic_loss reason)
{
    forget(nic, nid);
    for (int bucket = 0; nid == PTL_NID_ANY && bucket < BUCKETS; bucket++)
        while (nic->peer_buckets[bucket])
            forget(nic, nic->peer_buckets[bucket]->nid);
    if (reason != WIRE_LOST_QUIETLY && nic->losses_noted - nic->losses_announced < LOSSES)
        nic->losses[nic->losses_noted++ % LOSSES] = (struct loss){nid, reason};
    announce_losses(nic);
}

/* The sender's source, begun afresh if the sender has. NULL if the packet should be ignored. */
static struct source *source_of(struct firmware *nic, const struct wire_header *header)
{
    struct source *source = source_get(nic, header->source);

    if (source && source->peer->epoch && source->peer->epoch != header->epoch) {
        if (wire_before(header->epoch, source->peer->epoch))
            return NULL;
        firmware_lose_peer(nic, header->source, NIC_LOST_GONE);
        source = source_get(nic, header->source);
    }
    if (source)
        source->peer->epoch = header->epoch;
    return source;
}

void firmware_receive(struct firmware *nic, const struct wire_packet *packet, size_t size)
{
    const struct wire_header *header = &packet->header;

    nic->counters->packets_received++;
    if (!wire_is_sound(packet, size) || header->target != nic->platform.nid) {
        nic->counters->packets_damaged++;
        return;
    }
    if (header->kind == WIRE_LOST) {
        firmware_lose_peer(nic, header->source, header->sequence);
        return;
    }
    struct source *source = source_of(nic, header);
    if (!source)
        return;
    struct outbound *out = &source->outbound[header->stream];

    /* A response never gets ahead of its request's SEND_END, though a WIRE_ACK be lost. */
    if (header->stream == WIRE_RESPONSES)
        transmit_acknowledged(nic, &source->outbound[WIRE_REQUESTS], header->consumed);
    if (header->kind == WIRE_MESSAGE || header->kind == WIRE_DATA)
        receive_packet(nic, source, packet);
    else if (header->kind == WIRE_ACK)
        transmit_acknowledged(nic, out, header->sequence);
    else if (header->kind == WIRE_REWIND)
        transmit_rewind(nic, out, header->sequence);
}

/* Drops from the list of busy sources those with nothing left to do. Returns the next time-out. */
static uint64_t review_sources(struct firmware *nic)
{
    uint64_t next = FIRMWARE_IDLE;

    for (struct source **link = &nic->busy_sources; *link;) {
        struct source *source = *link;

        source->busy = source_holds_work(source);
        for (int stream = 0; stream < WIRE_STREAMS; stream++) {
            const struct outbound *out = &source->outbound[stream];

            source->busy |= source->inbound[stream].owes_rewind;
            if (out->list.first && out->deadline < next)
                next = out->deadline;
        }
        if (source->busy)
            link = &source->next_busy;
        else
            *link = source->next_busy;
    }
    return next;
}

static void show_use(struct firmware *nic)
{
    struct firmware_counters *counters = nic->counters;

    counters->pendings.used = nic->pendings_used;
    counters->sources.used = nic->sources_used;
    counters->held_packets.used = nic->packets_used;
    counters->transmit_fifo.used = nic->fifo_length;
    counters->events.used = host_events_waiting(nic);
}

uint64_t firmware_run(struct firmware *nic, uint64_t now)
{
    uint32_t were_used;

    nic->now = now;
    nic->next_command = FIRMWARE_IDLE;
    nic->platform.memory->status.events_wanted = 0;
    announce_losses(nic);
    do { /* a held packet that frees a pending may let a command or another stream go on */
        mailbox_poll(nic);
        were_used = nic->pendings_used;
        for (struct source *source = nic->busy_sources; source; source = source->next_busy)
            receive_advance(nic, source);
    } while (nic->pendings_used < were_used);

    transmit_run(nic);
    host_notify(nic);
    uint64_t next = review_sources(nic);

    show_use(nic);
    return next < nic->next_command ? next : nic->next_command;
}

bool firmware_is_quiet(const struct firmware *nic)
{
    return nic->pendings_used == 0 && !nic->busy_sources;
}
