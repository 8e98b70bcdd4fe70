/* The firmware's entry points, and what it does when a peer goes away. */
#include "portals/firmware/state.h"

size_t firmware_bytes(void)
{
    return sizeof(struct firmware);
}

void firmware_start(struct firmware *nic, const struct firmware_platform *platform)
{
    nic->platform = *platform;
    pool_start(nic);
    platform->memory->status.nid = platform->nid;
    platform->memory->status.magic = NIC_MAGIC;
}

static void forget(struct firmware *nic, struct source *source)
{
    for (int stream = 0; stream < WIRE_STREAMS; stream++) {
        receive_abandon(nic, &source->inbound[stream]);
        transmit_abandon(nic, &source->outbound[stream]);
    }
    source_free(nic, source);
}

/* Delivers the obituaries that are due, as far as the kernel has room for them. */
static void announce_losses(struct firmware *nic)
{
    for (; nic->losses_announced != nic->losses_noted; nic->losses_announced++) {
        const struct loss *loss = &nic->losses[nic->losses_announced % LOSSES];
        struct inbound no_stream = {0};
        struct ptl_message obituary = {
            .header.kind = PTL_MESSAGE_PUT,
            .header.portal = NIC_OBITUARY_PORTAL,
            .header.source_nid = loss->nid,
            .header.target_pid = NIC_SYSTEM_PID,
            .header.jid = NIC_SYSTEM_JID,
            .header.data = loss->reason,
        };

        if (!deliver_message(nic, &no_stream, &obituary))
            return;
    }
}

void firmware_lose_peer(struct firmware *nic, uint32_t nid, enum nic_loss reason)
{
    struct source *source = source_find(nic, nid);

    if (source)
        forget(nic, source);
    for (int bucket = 0; nid == PTL_NID_ANY && bucket < SOURCE_BUCKETS; bucket++)
        while (nic->buckets[bucket])
            forget(nic, nic->buckets[bucket]);
    if (reason != WIRE_LOST_QUIETLY && nic->losses_noted - nic->losses_announced < LOSSES)
        nic->losses[nic->losses_noted++ % LOSSES] = (struct loss){nid, reason};
    announce_losses(nic);
}

/* The sender's source, begun afresh if the sender has. NULL if the packet should be ignored. */
static struct source *source_of(struct firmware *nic, const struct wire_header *header)
{
    struct source *source = source_get(nic, header->source);

    if (source && source->epoch && source->epoch != header->epoch) {
        if (wire_before(header->epoch, source->epoch))
            return NULL;
        firmware_lose_peer(nic, header->source, NIC_LOST_GONE);
        source = source_get(nic, header->source);
    }
    if (source)
        source->epoch = header->epoch;
    return source;
}

void firmware_receive(struct firmware *nic, const struct wire_packet *packet, size_t size)
{
    const struct wire_header *header = &packet->header;

    if (!wire_is_sound(packet, size) || header->target != nic->platform.nid)
        return;
    if (header->kind == WIRE_LOST) {
        firmware_lose_peer(nic, header->source, header->sequence);
        return;
    }
    struct source *source = source_of(nic, header);
    if (!source)
        return;
    if (header->kind == WIRE_MESSAGE || header->kind == WIRE_DATA)
        receive_packet(nic, source, packet);
    else if (header->kind == WIRE_ACK || header->kind == WIRE_REWIND)
        transmit_feedback(nic, source, header);
}

static bool has_work(const struct source *source)
{
    for (int stream = 0; stream < WIRE_STREAMS; stream++)
        if (source->outbound[stream].first || source->inbound[stream].first ||
            source->inbound[stream].owes_rewind)
            return true;
    return false;
}

/* Sends for every busy source, and drops from the list those with nothing left to do. */
static uint64_t transmit_all(struct firmware *nic, uint64_t now)
{
    uint64_t next = FIRMWARE_IDLE;

    for (struct source **link = &nic->busy_sources; *link;) {
        struct source *source = *link;

        for (int stream = 0; stream < WIRE_STREAMS; stream++) {
            uint64_t deadline = transmit_advance(nic, source, stream, now);
            next = deadline < next ? deadline : next;
        }
        source->busy = has_work(source);
        if (source->busy)
            link = &source->next_busy;
        else
            *link = source->next_busy;
    }
    return next;
}

uint64_t firmware_run(struct firmware *nic, uint64_t now)
{
    uint32_t were_free;

    nic->now = now;
    nic->next_command = FIRMWARE_IDLE;
    nic->platform.memory->status.events_wanted = 0;
    announce_losses(nic);
    do { /* a held packet that frees a pending may let a command or another stream go on */
        mailbox_poll(nic);
        were_free = nic->pendings_free;
        for (struct source *source = nic->busy_sources; source; source = source->next_busy)
            for (int stream = 0; stream < WIRE_STREAMS; stream++)
                receive_advance(nic, source, stream);
    } while (nic->pendings_free > were_free);

    uint64_t next = transmit_all(nic, now);
    host_notify(nic);
    return next < nic->next_command ? next : nic->next_command;
}

bool firmware_is_quiet(const struct firmware *nic)
{
    return nic->pendings_free == PENDINGS && !nic->busy_sources;
}
