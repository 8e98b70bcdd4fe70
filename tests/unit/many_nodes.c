#include "tests/unit/many_nodes.h"
#include "tests/unit/unit.h"

#include "os/load/agent.c" /* NOLINT(bugprone-suspicious-include): each node has its own `agent` */
#include "os/yod/network.h"
#include "os/yod/options.h"
#include "os/yod/support.h"

#include <stdlib.h>

/* Messages are copied as they are sent and received, so a node needs only what follows its boxes.
 */
#define STATE       ((char *)&agent.obituaries)
#define STATE_BYTES ((size_t)((char *)(&agent + 1) - STATE))

enum {
    OUTBOX_MD = 1,
    IMAGE_MD,
    YOD_MD,
};

struct packet {
    struct packet *next;
    ptl_nid_t from, to;
    bool is_get;
    uint64_t bits, offset, length; /* `bits` is a put's header data */
    struct load_message message;
};

struct exposure {
    ptl_match_bits_t bits;
    char *start;
    size_t length, used;
    struct listener *listener;
};

struct simulated_node *simulated_nodes;
struct yod_traffic yod_traffic;
static char *states;
static uint64_t *served_bits;
static ptl_nid_t current;
static struct packet *first, **last = &first;
static struct exposure inbox, images[MOST_PARTS];
static size_t image_count;
static const char *yod_bound;

static void become(ptl_nid_t nid)
{
    memcpy(states + current * STATE_BYTES, STATE, STATE_BYTES);
    current = nid;
    memcpy(STATE, states + current * STATE_BYTES, STATE_BYTES);
}

static int post(struct packet packet)
{
    *last = memcpy(allocate(1, sizeof packet), &packet, sizeof packet);
    last = &(*last)->next;
    yod_traffic.messages += packet.from == YOD_NID || packet.to == YOD_NID;
    return PTL_OK;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name) */

void network_expose(struct network *network, ptl_pt_index_t portal, ptl_match_bits_t bits,
                    void *start, size_t length, unsigned options, struct listener *listener)
{
    if (portal != NIC_OBITUARY_PORTAL)
        *(portal == LOAD_PORTAL ? &inbox : &images[image_count++]) =
            (struct exposure){bits, start, length, .listener = listener};
}

ptl_handle_md_t network_bind(struct network *network, void *start, size_t length,
                             struct listener *listener)
{
    yod_bound = start;
    return YOD_MD;
}

int PtlMDBind(ptl_handle_ni_t ni, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle)
{
    *handle = OUTBOX_MD;
    return PTL_OK;
}

int PtlMEAttach(ptl_handle_ni_t ni, ptl_pt_index_t portal, ptl_process_id_t id,
                ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t unlink,
                ptl_ins_pos_t position, ptl_handle_me_t *me)
{
    if (portal == LOAD_IMAGE_PORTAL)
        served_bits[current] = bits;
    *me = 0;
    return PTL_OK;
}

int PtlMDAttach(ptl_handle_me_t me, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle)
{
    *handle = IMAGE_MD;
    return PTL_OK;
}

int PtlMEUnlink(ptl_handle_me_t me)
{
    return PTL_OK;
}

int PtlMDUnlink(ptl_handle_md_t handle)
{
    return PTL_OK;
}

int PtlPutRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length, ptl_ack_req_t ack,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
{
    struct packet packet = {
        .from = md == YOD_MD ? YOD_NID : current, target.nid, .bits = hdr_data, .length = length};
    memcpy(&packet.message, (md == YOD_MD ? yod_bound : (char *)agent.outbox) + local_offset,
           length);
    return post(packet);
}

int PtlGetRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    assert_int_equal(local_offset, remote_offset);
    return post(
        (struct packet){NULL, current, target.nid, true, bits, local_offset, .length = length});
}

static const struct exposure *image_with(ptl_match_bits_t bits)
{
    const struct exposure *image = images;
    while (image->bits != bits)
        assert_true(++image < images + image_count);
    return image;
}

static struct agent_refusal reserve(uint64_t bytes, void **memory)
{
    const struct exposure *image = image_with(load_bits(agent.offer.job, agent.offer.offer.root));
    assert_int_equal(bytes, image->length);
    assert_false(simulated_nodes[current].is_reserved);
    simulated_nodes[current].is_reserved = true;
    *memory = image->start;
    return (struct agent_refusal){0};
}

static struct agent_refusal prepare(const struct agent_job *job)
{
    simulated_nodes[current].job = *job;
    return (struct agent_refusal){0};
}

static void start(uint64_t epoch_ns)
{
    simulated_nodes[current].is_running = true;
}

static void take_signal(uint32_t number)
{
    fail_msg("node %u was sent signal %u", current, number);
}

/* NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name) */

static void end(void)
{
    simulated_nodes[current].is_running = simulated_nodes[current].is_reserved = false;
}

static uint64_t no_time(void)
{
    return 0;
}

static void serve_get(const struct packet *get)
{
    struct simulated_node *taker = &simulated_nodes[get->from];
    bool is_whole = get->offset == 0;
    taker->bytes_held += is_whole ? get->length : 0;
    taker->key_rounds += !is_whole;
    if (get->to == YOD_NID) {
        assert_true(get->offset + get->length <= image_with(get->bits)->length);
        yod_traffic.bytes_served += get->length;
        taker->depth = 1;
    } else {
        struct simulated_node *giver = &simulated_nodes[get->to];
        assert_int_equal(get->bits, served_bits[get->to]);
        assert_true(get->offset + get->length <= giver->bytes_held);
        assert_int_equal(giver->key_rounds, taker->key_rounds);
        giver->gets_served += is_whole;
        taker->depth = giver->depth + 1;
    }
    become(get->from);
    assert_true(agent_handle(&(ptl_event_t){.type = PTL_EVENT_REPLY_END,
                                            .md.user_ptr = &agent.image_events,
                                            .md_handle = IMAGE_MD,
                                            .mlength = get->length,
                                            .rlength = get->length}));
}

static void deliver_put(struct packet *put)
{
    ptl_event_t event = {.type = PTL_EVENT_PUT_END,
                         .initiator = {put->from, NIC_SYSTEM_PID},
                         .jid = NIC_SYSTEM_JID,
                         .mlength = put->length,
                         .rlength = put->length,
                         .hdr_data = put->bits,
                         .md = {.start = &put->message, .user_ptr = agent.inbox}};
    if (put->to == YOD_NID) {
        event.offset = inbox.used;
        assert_true((inbox.used += put->length) <= inbox.length);
        memcpy(inbox.start + event.offset, &put->message, put->length);
        inbox.listener->hear(inbox.listener->context, &event);
    } else {
        become(put->to);
        assert_true(agent_handle(&event));
    }
}

void many_nodes_settle(void)
{
    while (first) {
        struct packet *packet = first;
        first = packet->next;
        last = first ? last : &first;
        if (packet->is_get)
            serve_get(packet);
        else
            deliver_put(packet);
        free(packet);
    }
}

void many_nodes_end_rank(uint32_t nid, uint32_t rank)
{
    become(nid);
    agent_rank_ended(&(struct load_rank_end){.rank = rank});
}

void many_nodes_boot(uint32_t count)
{
    static const struct agent_kernel kernel = {reserve, prepare, start, take_signal, end, no_time};
    simulated_nodes = allocate(count, sizeof *simulated_nodes);
    served_bits = allocate(count, sizeof *served_bits);
    states = allocate(count, STATE_BYTES);
    memset(STATE, 0, STATE_BYTES);
    yod_traffic = (struct yod_traffic){0};
    image_count = current = 0;
    for (uint32_t nid = 0; nid < count; nid++) {
        become(nid);
        assert_int_equal(agent_start(0, 0, &kernel), PTL_OK);
    }
}

void many_nodes_shut_down(void)
{
    free(simulated_nodes);
    free(served_bits);
    free(states);
}
