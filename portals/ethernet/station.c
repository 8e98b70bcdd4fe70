#include "portals/ethernet/station.h"

#include <p3/system.h>

#define NS_PER_MS 1000000ULL

static void draw_next_life(struct station *station)
{
    const uint64_t past[] = {station->platform.seed, station->life};

    station->next_life = key_hash(&station->platform.key, past, sizeof past) | 1;
}

void station_start(struct station *station, const struct station_platform *platform)
{
    station->platform = *platform;
    station->nid = STATION_NO_NID;
    draw_next_life(station);
}

/* Sends what has been written in `out`, in the name of one of this node's lives. */
static void post(struct station *station, uint64_t life, const struct correspondent *to,
                 enum envelope_kind kind, size_t body_bytes)
{
    station->out.envelope = (struct envelope){
        .kind = kind,
        .source = station->nid,
        .source_life = life,
        .target_life = to->life,
        .count = ++station->count,
    };
    size_t size = envelope_seal(&station->platform.key, &station->out, body_bytes);

    station->platform.send(station->platform.context, to->address, &station->out, size);
}

static bool is_member(const struct station *station, uint32_t nid)
{
    return nid < ETHERNET_MOST_NODES && station->members[nid].life;
}

/* What is for an absent node goes to the gateway too, which answers with an obituary. */
void station_send(struct station *station, const struct wire_packet *packet)
{
    uint32_t target = packet->header.target;

    if (!station->life || packet->header.length > ETHERNET_PAYLOAD_BYTES)
        return;
    __builtin_memcpy(station->out.bytes, packet, wire_size(packet));
    post(station, station->life,
         is_member(station, target) ? &station->members[target] : &station->gateway,
         ENVELOPE_PACKET, wire_size(packet));
}

static void answer(struct station *station, const struct correspondent *gateway, uint64_t call,
                   uint32_t nid, enum standing standing)
{
    station->out.answer =
        (struct roll_answer){.call = call, .nid = nid, .standing = standing, .news = station->news};
    station->platform.describe(station->platform.context, &station->out.answer.report);
    station->out.answer.report.counters.packets_damaged += station->unsound;
    station->out.answer.report.counters.packets_repeated += station->stale;
    post(station, standing == STANDING_ENROLLED ? station->life : station->next_life, gateway,
         ENVELOPE_ANSWER, sizeof station->out.answer);
}

void station_report(struct station *station)
{
    if (station->life)
        answer(station, &station->gateway, station->last_call, station->nid, STANDING_ENROLLED);
}

static void mourn(struct station *station, uint32_t nid, uint32_t reason)
{
    struct wire_packet packet;

    packet.header = (struct wire_header){
        .kind = WIRE_LOST, .source = nid, .target = station->nid, .sequence = reason};
    wire_seal(&packet);
    station->platform.deliver(station->platform.context, &packet, wire_size(&packet));
}

/* Whenever a member's life changes, both ends begin their streams again, and at no other time. */
static void take_roster(struct station *station, const struct roster_entry *roster)
{
    for (uint32_t nid = 0; nid < ETHERNET_MOST_NODES; nid++) {
        struct correspondent *member = &station->members[nid];

        if (nid == station->nid || member->life == roster[nid].life)
            continue;
        mourn(station, nid, WIRE_LOST_QUIETLY);
        *member = (struct correspondent){.life = roster[nid].life, .address = roster[nid].address};
        if (member->life)
            post(station, station->life, member, ENVELOPE_GREETING, 0);
    }
}

static void obey(struct station *station, const struct datagram *datagram, uint64_t now)
{
    const struct roll_call *call = &datagram->call;

    station->last_call = datagram->envelope.count;
    station->lease_end = now + call->lease_ms * NS_PER_MS;
    take_roster(station, call->roster);
    if (call->news != station->news && !is_member(station, call->lost_nid))
        mourn(station, call->lost_nid, call->lost_reason);
    if (!call->lease_ms)
        mourn(station, PTL_NID_ANY, NIC_LOST_FABRIC);
    station->news = call->news;
    station_report(station);
}

/* Nothing of the last life carries over: any job ends, and every stream starts again. */
static void enrol(struct station *station, const struct correspondent *gateway, uint32_t nid)
{
    if (station->life)
        mourn(station, PTL_NID_ANY, NIC_LOST_FABRIC);
    station->nid = nid;
    station->life = station->next_life;
    draw_next_life(station);
    station->gateway = *gateway;
    station->news = 0;
    __builtin_memset(station->members, 0, sizeof station->members);
}

static enum standing standing_with(const struct station *station, const struct datagram *datagram,
                                   uint64_t now)
{
    if (datagram->envelope.source_life != station->gateway.life && now < station->lease_end)
        return STANDING_TAKEN;
    if (station->nid != STATION_NO_NID && station->nid != datagram->call.nid)
        return STANDING_MISPLACED;
    return STANDING_FREE;
}

/* The call may be an old one played again, so nothing changes unless it names the next life. */
static void meet(struct station *station, struct ethernet_address from,
                 const struct datagram *datagram, uint64_t now)
{
    const struct envelope *envelope = &datagram->envelope;
    const struct correspondent caller = {envelope->source_life, envelope->count, from};
    enum standing standing = standing_with(station, datagram, now);

    if (standing != STANDING_FREE || envelope->target_life != station->next_life) {
        answer(station, &caller, envelope->count, datagram->call.nid, standing);
        return;
    }
    enrol(station, &caller, datagram->call.nid);
    obey(station, datagram, now);
}

/* NULL if no such sender may send that. A node speaks only for itself, and reports no deaths. */
static struct correspondent *sender_of(struct station *station, const struct datagram *datagram)
{
    const struct envelope *envelope = &datagram->envelope;
    bool is_own_packet = envelope->kind == ENVELOPE_PACKET &&
                         datagram->packet.source == envelope->source &&
                         datagram->packet.kind != WIRE_LOST;

    if (envelope->source == ENVELOPE_GATEWAY)
        return &station->gateway;
    if (envelope->source < ETHERNET_MOST_NODES && is_own_packet)
        return &station->members[envelope->source];
    return NULL;
}

void station_receive(struct station *station, struct ethernet_address from,
                     const struct datagram *datagram, size_t size, uint64_t now)
{
    const struct envelope *envelope = &datagram->envelope;

    if (!envelope_is_sound(&station->platform.key, datagram, size)) {
        station->unsound++;
        return;
    }
    bool is_for_this_life = station->life && envelope->target_life == station->life;
    struct correspondent *sender = sender_of(station, datagram);

    if (envelope->kind == ENVELOPE_GREETING)
        return;
    if (envelope->kind == ENVELOPE_CALL && !is_for_this_life)
        meet(station, from, datagram, now);
    else if (!is_for_this_life || !sender || !correspondent_admits(sender, envelope))
        station->stale++;
    else if (envelope->kind == ENVELOPE_CALL)
        obey(station, datagram, now);
    else if (envelope->kind == ENVELOPE_PACKET)
        station->platform.deliver(station->platform.context, datagram_packet(datagram),
                                  size - sizeof *envelope);
}
