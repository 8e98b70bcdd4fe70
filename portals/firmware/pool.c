/* The firmware's fixed pools: pendings, held packets, and sources with their hash table. */
#include "portals/firmware/state.h"

void pool_start(struct firmware *nic)
{
    for (int i = PENDINGS - 1; i >= 0; i--)
        pending_free(nic, &nic->pendings[i]);
}

bool pending_available(const struct firmware *nic, enum claim claim)
{
    return nic->pendings_free > (uint32_t)claim;
}

/* The caller has asked pending_available. */
struct pending *pending_take(struct firmware *nic, uint32_t pid, enum pending_role role)
{
    struct pending *pending = nic->free_pendings;

    nic->free_pendings = pending->next;
    nic->pendings_free--;
    *pending = (struct pending){
        .uid = nic->processes[pid].uid,
        .jid = nic->processes[pid].jid,
        .pid = pid,
        .role = role,
    };
    return pending;
}

void pending_free(struct firmware *nic, struct pending *pending)
{
    pending->role = PENDING_FREE;
    pending->next = nic->free_pendings;
    nic->free_pendings = pending;
    nic->pendings_free++;
}

bool packet_available(const struct firmware *nic)
{
    return nic->free_packets || nic->packets_made < HELD_PACKETS;
}

/* The caller has asked packet_available. */
struct held_packet *packet_take(struct firmware *nic)
{
    struct held_packet *held = nic->free_packets;

    if (!held)
        return &nic->held[nic->packets_made++];
    nic->free_packets = held->next;
    return held;
}

void packet_free(struct firmware *nic, struct held_packet *held)
{
    held->next = nic->free_packets;
    nic->free_packets = held;
}

/* The link that points to a peer's source, or the NULL that ends its bucket. */
static struct source **source_link(struct firmware *nic, uint32_t nid)
{
    struct source **link = &nic->buckets[nid % SOURCE_BUCKETS];

    while (*link && (*link)->nid != nid)
        link = &(*link)->next;
    return link;
}

struct source *source_find(struct firmware *nic, uint32_t nid)
{
    return *source_link(nic, nid);
}

/* Finds or makes a peer's source. Returns NULL if the NIC has too many peers. */
struct source *source_get(struct firmware *nic, uint32_t nid)
{
    struct source **link = source_link(nic, nid);
    struct source *source = nic->free_sources;

    if (*link)
        return *link;
    if (source)
        nic->free_sources = source->next;
    else if (nic->sources_made < SOURCES)
        source = &nic->sources[nic->sources_made++];
    else
        return NULL;
    *source = (struct source){.nid = nid};
    *link = source;
    return source;
}

void source_mark_busy(struct firmware *nic, struct source *source)
{
    if (source->busy)
        return;
    source->busy = true;
    source->next_busy = nic->busy_sources;
    nic->busy_sources = source;
}

/* Frees a source whose streams are empty. */
void source_free(struct firmware *nic, struct source *source)
{
    struct source **link = &nic->busy_sources;

    while (*link && *link != source)
        link = &(*link)->next_busy;
    if (*link)
        *link = source->next_busy;
    *source_link(nic, source->nid) = source->next;
    source->next = nic->free_sources;
    nic->free_sources = source;
}
