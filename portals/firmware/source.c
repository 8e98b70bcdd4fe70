/*
 * Sources, found by a hash of the nid. They are a cache: when all are taken, one that has no work
 * leaves its sequence numbers in its peer's record, and serves the newcomer. A source's work is a
 * pending or a held packet, and there are more sources than those, so a NIC never runs out.
 */
#include "portals/firmware/state.h"

/* The link that points to a nid's record, or the NULL that ends its bucket. */
static struct hashed **link_to(struct hashed *buckets[BUCKETS], uint32_t nid)
{
    struct hashed **link = &buckets[nid % BUCKETS];

    while (*link && (*link)->nid != nid)
        link = &(*link)->next;
    return link;
}

static void move_to_free_list(struct hashed **link, struct hashed **free_list)
{
    struct hashed *record = *link;

    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a record in use is in its bucket */
    *link = record->next;
    record->next = *free_list;
    *free_list = record;
}

static void *take_free(struct hashed **free_list)
{
    struct hashed *record = *free_list;

    *free_list = record->next;
    return record;
}

/* Finds or makes a peer's record. Returns NULL if the NIC has too many peers. */
static struct peer *peer_get(struct firmware *nic, uint32_t nid)
{
    struct hashed **link = link_to(nic->peer_buckets, nid);

    if (*link || (!nic->free_peers && nic->peers_made == PEERS))
        return (struct peer *)*link;
    struct peer *peer =
        nic->free_peers ? take_free(&nic->free_peers) : &nic->peers[nic->peers_made++];

    *peer = (struct peer){.key.nid = nid};
    *link = &peer->key;
    return peer;
}

struct source *source_find(struct firmware *nic, uint32_t nid)
{
    return (struct source *)*link_to(nic->sram.buckets, nid);
}

bool source_holds_work(const struct source *source)
{
    for (int stream = 0; stream < WIRE_STREAMS; stream++)
        if (source->outbound[stream].list.first || source->inbound[stream].list.first ||
            source->inbound[stream].first)
            return true;
    return false;
}

void source_mark_busy(struct firmware *nic, struct source *source)
{
    if (source->busy)
        return;
    source->busy = true;
    source->next_busy = nic->busy_sources;
    nic->busy_sources = source;
}

static void source_free(struct firmware *nic, struct source *source)
{
    struct source **link = &nic->busy_sources;

    while (*link && *link != source)
        link = &(*link)->next_busy;
    if (*link)
        *link = source->next_busy;
    move_to_free_list(link_to(nic->sram.buckets, source->key.nid), &nic->free_sources);
    nic->sources_used--;
}

/*
 * Takes the sources in turn, and on the first lap spares any that waits to ask its peer to go back.
 * If such a one must go, the peer's time-out does the same a little later.
 */
static void evict(struct firmware *nic)
{
    struct source *source;

    for (uint32_t tried = 0;; tried++) {
        source = &nic->sram.sources[nic->next_eviction++ % nic->source_limit];
        if (!source_holds_work(source) && (!source->busy || tried >= nic->source_limit))
            break;
    }
    receive_advance(nic, source);
    for (int stream = 0; stream < WIRE_STREAMS; stream++) {
        source->peer->assigned[stream] = source->outbound[stream].assigned;
        source->peer->expected[stream] = source->inbound[stream].expected;
    }
    source_free(nic, source);
    nic->counters->evictions++;
}

static void restore(struct source *source, struct peer *peer)
{
    *source = (struct source){.key.nid = peer->key.nid, .peer = peer};
    for (int stream = 0; stream < WIRE_STREAMS; stream++) {
        struct outbound *out = &source->outbound[stream];
        struct inbound *in = &source->inbound[stream];

        out->acknowledged = out->sent = out->furthest = out->assigned = peer->assigned[stream];
        in->consumed = in->expected = peer->expected[stream];
    }
}

/* Finds or makes a source, perhaps at another's cost. NULL if the NIC has too many peers. */
struct source *source_get(struct firmware *nic, uint32_t nid)
{
    struct source *source = source_find(nic, nid);
    struct peer *peer = source ? NULL : peer_get(nic, nid);

    if (!peer)
        return source;
    if (nic->sources_used == nic->source_limit)
        evict(nic);
    source =
        nic->free_sources ? take_free(&nic->free_sources) : &nic->sram.sources[nic->sources_made++];
    gauge_show(&nic->counters->sources, ++nic->sources_used);
    restore(source, peer);
    *link_to(nic->sram.buckets, nid) = &source->key;
    return source;
}

/* Frees all that is kept of a peer. Its source, if it has one, holds no work. */
void source_forget(struct firmware *nic, uint32_t nid)
{
    struct source *source = source_find(nic, nid);
    struct hashed **peer = link_to(nic->peer_buckets, nid);

    if (source)
        source_free(nic, source);
    if (*peer)
        move_to_free_list(peer, &nic->free_peers);
}
