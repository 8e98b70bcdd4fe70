/*
 * The gateway's end of portals/ethernet/envelope.h. Each remote node is a port of the network,
 * which counts as lost until the node is ready and all the others have heard of it.
 */
#include "machine/fabric/ethernet.h"
#include "machine/fabric/ledger.h"

#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>

#define NS_PER_MS       1000000
#define REPEAT_NS       (100LL * NS_PER_MS) /* of a call that is not answered */
#define SEARCH_NS       (500LL * NS_PER_MS) /* and of one to an absent node */
#define LEASE_BEATS     3
#define PATIENCE_BEATS  6 /* after so long a silence, a node is down */
#define FAREWELL_COPIES 3

struct remote {
    struct port port;
    struct correspondent node;
    struct ledger_account *account;
    uint64_t fresh_after; /* an answer to a call up to this one can only be of an earlier life */
    uint64_t needed_call; /* the first that had the present roster and news */
    bool is_in_step;      /* it has answered that */
    bool is_ready;
    struct parcel_queue obituaries; /* the first is the news */
    uint32_t news;
    int64_t next_call, silent_since; /* the second is NEVER while no call is unanswered */
    const char *obstacle;            /* that was last printed */
};

static struct {
    struct ethernet ethernet;
    struct watch socket;
    uint64_t life, count;
    struct remote remotes[ETHERNET_MOST_NODES], *end;
} gateway = {.end = gateway.remotes};

#define FOR_EACH_REMOTE(each)                                                                      \
    for (struct remote * (each) = gateway.remotes; (each) < gateway.end; (each)++)

static void post(const struct remote *remote, struct datagram *datagram, enum envelope_kind kind,
                 size_t body_bytes)
{
    datagram->envelope = (struct envelope){
        .kind = kind,
        .source = ENVELOPE_GATEWAY,
        .source_life = gateway.life,
        .target_life = remote->node.life,
        .count = ++gateway.count,
    };
    size_t size = envelope_seal(&gateway.ethernet.key, datagram, body_bytes);

    ethernet_send(gateway.socket.fd, remote->node.address, datagram, size);
}

static void call(const struct remote *remote, uint32_t lease_ms)
{
    struct datagram datagram = {
        .call = {.nid = remote->port.nid, .lease_ms = lease_ms, .news = remote->news}};

    if (remote->obituaries.first) {
        datagram.call.lost_nid = parcel_packet(remote->obituaries.first)->header.source;
        datagram.call.lost_reason = parcel_packet(remote->obituaries.first)->header.sequence;
    }
    FOR_EACH_REMOTE (each)
        datagram.call.roster[each->port.nid] =
            (struct roster_entry){each->node.life, each->node.address};
    post(remote, &datagram, ENVELOPE_CALL, sizeof datagram.call);
}

static void call_soon(struct remote *remote)
{
    remote->needed_call = gateway.count + 1;
    remote->is_in_step = false;
    remote->next_call = 0;
}

static void change_life(struct remote *remote, uint64_t life)
{
    remote->node = (struct correspondent){.life = life, .address = remote->node.address};
    remote->fresh_after = gateway.count;
    remote->is_ready = false;
    remote->news = 0;
    remote->silent_since = NEVER;
    while (remote->obituaries.first)
        queue_drop_first(&remote->obituaries);
    FOR_EACH_REMOTE (each)
        if (each->node.life)
            call_soon(each);
}

static void lose(struct remote *remote, enum nic_loss reason)
{
    change_life(remote, 0);
    if (!remote->port.lost)
        network_lose(&remote->port, reason);
    node_announce(remote->port.nid, reason == NIC_LOST_PANIC ? "panicked" : "down");
}

/* A node that cannot go without an obituary gets it in a call, which is repeated. */
static void note_obituary(struct remote *remote, const struct wire_packet *packet, size_t size)
{
    for (const struct parcel *known = remote->obituaries.first; known; known = known->next)
        if (memcmp(known->bytes, packet, size) == 0)
            return;
    if (!remote->obituaries.first) {
        remote->news++;
        call_soon(remote);
    }
    queue_add(&remote->obituaries, parcel_make(packet, size));
}

static void receive(struct port *port, const struct wire_packet *packet, size_t size)
{
    struct datagram datagram;

    if (packet->header.kind == WIRE_LOST && wire_is_sound(packet, size)) {
        note_obituary((struct remote *)port, packet, size);
    } else if (size <= sizeof datagram.bytes) {
        memcpy(datagram.bytes, packet, size);
        post((struct remote *)port, &datagram, ENVELOPE_PACKET, size);
    }
}

static void print_last_words(uint32_t nid, const struct node_report *report)
{
    char line[sizeof "says " + sizeof report->last_words];

    (void)snprintf(line, sizeof line, "says %.*s", (int)sizeof report->last_words,
                   report->last_words);
    for (char *each = line; *each; each++)
        *each = isprint((unsigned char)*each) ? *each : '?';
    if (report->last_words[0])
        node_announce(nid, line);
}

static void hear_member(struct remote *remote, const struct roll_answer *answer)
{
    ledger_note(remote->account, &answer->report.counters, answer->report.copies);
    if (answer->report.loss) {
        print_last_words(remote->port.nid, &answer->report);
        lose(remote, answer->report.loss);
        return;
    }
    remote->silent_since = NEVER;
    remote->is_ready = answer->report.is_ready;
    remote->is_in_step = answer->call >= remote->needed_call;
    if (remote->obituaries.first && answer->news == remote->news) {
        queue_drop_first(&remote->obituaries);
        if (remote->obituaries.first) {
            remote->news++;
            call_soon(remote);
        }
    }
    if (remote->is_in_step && remote->is_ready)
        remote->next_call = wall_clock() + (int64_t)gateway.ethernet.heartbeat_ms * NS_PER_MS;
}

static const char *obstacle_in(const struct roll_answer *answer)
{
    if (answer->standing == STANDING_TAKEN)
        return "taken";
    if (answer->standing == STANDING_MISPLACED)
        return "misplaced";
    return answer->report.image == gateway.ethernet.image ? NULL : "stale";
}

static void hear_stranger(struct remote *remote, uint64_t life, const struct roll_answer *answer)
{
    const char *obstacle = obstacle_in(answer);
    char line[sizeof "booting 4294967295 guest"];

    if (answer->call <= remote->fresh_after || answer->nid != remote->port.nid ||
        answer->report.loss)
        return;
    if (remote->node.life) /* it has booted again */
        lose(remote, NIC_LOST_GONE);
    if (obstacle && obstacle != remote->obstacle)
        node_announce(remote->port.nid, obstacle);
    remote->obstacle = obstacle;
    if (obstacle)
        return;
    change_life(remote, life);
    (void)snprintf(line, sizeof line, "booting %u %s", answer->report.cores,
                   answer->report.is_guest ? "guest" : "metal");
    node_announce(remote->port.nid, line);
}

/* A stranger may not know its nid yet, so the address says who it is. */
static struct remote *remote_at(struct ethernet_address address)
{
    FOR_EACH_REMOTE (each)
        if (each->node.address.ip == address.ip && each->node.address.port == address.port)
            return each;
    return NULL;
}

static void on_datagram(struct ethernet_address from, const struct datagram *datagram, size_t size)
{
    const struct envelope *envelope = &datagram->envelope;
    const struct wire_packet *packet = datagram_packet(datagram);
    struct remote *remote = remote_at(from);

    if (!remote || !envelope_is_sound(&gateway.ethernet.key, datagram, size) ||
        envelope->target_life != gateway.life)
        return;
    bool is_answer = envelope->kind == ENVELOPE_ANSWER;

    if (is_answer && datagram->answer.standing != STANDING_ENROLLED)
        hear_stranger(remote, envelope->source_life, &datagram->answer);
    else if (!correspondent_admits(&remote->node, envelope))
        return;
    else if (is_answer)
        hear_member(remote, &datagram->answer);
    else if (envelope->kind == ENVELOPE_PACKET && !remote->port.lost &&
             packet->header.source == remote->port.nid && packet->header.kind != WIRE_LOST)
        network_send(&remote->port, packet, remote->port.network->now);
}

static void on_socket(void *owner)
{
    (void)owner;
    ethernet_drain(gateway.socket.fd, on_datagram);
}

static void admit_newcomers(void)
{
    FOR_EACH_REMOTE (each)
        if (each->node.life && !each->is_in_step)
            return;
    FOR_EACH_REMOTE (each) {
        if (each->is_ready && each->port.lost) {
            network_revive(&each->port);
            node_announce(each->port.nid, "ready");
        }
    }
}

static void call_if_due(struct remote *remote, int64_t now)
{
    const int64_t heartbeat_ns = (int64_t)gateway.ethernet.heartbeat_ms * NS_PER_MS;

    if (remote->node.life && now - remote->silent_since > PATIENCE_BEATS * heartbeat_ns)
        lose(remote, NIC_LOST_GONE);
    if (now < remote->next_call)
        return;
    call(remote, LEASE_BEATS * gateway.ethernet.heartbeat_ms);
    remote->next_call = now + (remote->node.life ? REPEAT_NS : SEARCH_NS);
    remote->silent_since = MIN(remote->silent_since, now);
}

int64_t gateway_run(int64_t now)
{
    int64_t next = NEVER;

    if (gateway.end > gateway.remotes && !gateway.remotes->port.network->in_flight.count)
        admit_newcomers(); /* only when no obituary of theirs is on its way */
    FOR_EACH_REMOTE (each)
        call_if_due(each, now);
    FOR_EACH_REMOTE (each)
        next = MIN(next, each->next_call);
    return next;
}

void gateway_add(struct network *network, uint32_t nid, struct ethernet_address address)
{
    static const struct port_operations operations = {.receive = receive};

    if (nid != gateway.end - gateway.remotes || nid >= ETHERNET_MOST_NODES)
        errx(EXIT_FAILURE, "a gateway has up to %d nodes, all remote", ETHERNET_MOST_NODES);
    *gateway.end = (struct remote){
        .port = {.operations = &operations, .nid = nid, .lost = NIC_LOST_GONE},
        .node.address = address,
        .account = ledger_add_remote(),
        .silent_since = NEVER,
    };
    network_attach(network, &gateway.end++->port);
}

void gateway_start(const struct ethernet *ethernet)
{
    gateway.ethernet = *ethernet;
    gateway.life = ethernet_random() | 1;
    gateway.socket = (struct watch){ethernet->socket_fd, on_socket, NULL};
    watch_for(&gateway.socket, EPOLLIN);
}

void gateway_stop(void)
{
    for (int copy = 0; copy < FAREWELL_COPIES; copy++)
        FOR_EACH_REMOTE (each)
            call(each, 0);
}
