/*
 * portals_overload SENDERS MESSAGES: the last ranks send rank 0 that many messages in all, of mixed
 * lengths, and it checks that each comes once, in its sender's order, with the right bytes. A
 * sender may be a whole window of messages ahead, which is far more than a NIC with cut pools
 * holds.
 */
#include <catamount/cnos_mpi_os.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call)         CHECK((call) == PTL_OK)

#define PORTAL       40
#define INLINE_BYTES 32
#define PACKET_BYTES 4096
#define LONGEST      (4 * PACKET_BYTES)
#define TEXT_BYTES   65536
#define WINDOW       64
#define CREDIT_EVERY 16
#define MOST_SENDERS 15
#define EVENTS       (2 * MOST_SENDERS * WINDOW)
#define LENGTH_KINDS 3

/* A message's bytes are a piece of `text`, which every rank has. */
struct piece {
    uint32_t start, length, kind;
};

static uint8_t text[TEXT_BYTES + LONGEST], slots[MOST_SENDERS][WINDOW][LONGEST];
static uint32_t senders, messages;
static ptl_handle_ni_t ni;
static ptl_handle_eq_t events;
static ptl_handle_md_t source;

static void check(bool passed, const char *condition, int line)
{
    if (passed)
        return;
    (void)fprintf(stderr, "rank %d: line %d: %s is false\n", cnos_get_rank(), line, condition);
    exit(EXIT_FAILURE);
}

static uint64_t scramble(uint64_t word)
{
    for (int round = 0; round < 2; round++)
        word = ((word + 1) ^ word >> 29) * 0x9e3779b97f4a7c15;
    return word >> 16;
}

/* A third ride in the header, a third take one packet more, and a third take several. */
static struct piece piece_of(uint32_t sender, uint32_t number)
{
    static const uint32_t bounds[] = {0, INLINE_BYTES + 1, PACKET_BYTES + 1, LONGEST + 1};
    uint64_t lot = scramble((uint64_t)number * MOST_SENDERS + sender);
    uint32_t kind = lot % LENGTH_KINDS;
    uint32_t length = bounds[kind] + scramble(lot) % (bounds[kind + 1] - bounds[kind]);

    return (struct piece){lot % TEXT_BYTES, length, kind};
}

static uint32_t share_of(uint32_t sender)
{
    return messages / senders + (sender < messages % senders);
}

static ptl_md_t region(void *start, ptl_size_t length, unsigned options)
{
    return (ptl_md_t){.start = start,
                      .length = length,
                      .threshold = PTL_MD_THRESH_INF,
                      .options = options | PTL_MD_EVENT_START_DISABLE,
                      .eq_handle = events};
}

static void set_up(bool is_receiver)
{
    const ptl_process_id_t anyone = {PTL_NID_ANY, PTL_PID_ANY};
    ptl_handle_me_t me;
    int interfaces;

    for (size_t i = 0; i < sizeof text; i++)
        text[i] = scramble(i);
    OK(PtlInit(&interfaces));
    OK(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &ni));
    OK(PtlEQAlloc(ni, EVENTS, PTL_EQ_HANDLER_NONE, &events));
    OK(PtlMDBind(ni, region(text, sizeof text, 0), PTL_RETAIN, &source));
    OK(PtlMEAttach(ni, PORTAL, anyone, 0, ~0ULL, PTL_RETAIN, PTL_INS_AFTER, &me));
    ptl_md_t target =
        region(slots, is_receiver ? sizeof slots : 0, PTL_MD_OP_PUT | PTL_MD_MANAGE_REMOTE);

    OK(PtlMDAttach(me, target, PTL_RETAIN, NULL));
}

static ptl_event_t next_event(void)
{
    ptl_event_t event;

    OK(PtlEQWait(events, &event));
    CHECK(event.ni_fail_type == PTL_NI_OK);
    CHECK(event.type == PTL_EVENT_PUT_END || event.type == PTL_EVENT_SEND_END);
    return event;
}

static ptl_size_t slot_of(uint32_t sender, uint32_t number)
{
    return slots[sender][number % WINDOW] - slots[0][0];
}

/* The receiver's credits say how many of this sender's messages it has checked. */
static void send_all(uint32_t sender, ptl_process_id_t receiver)
{
    uint32_t sent = 0, ended = 0, checked = 0;

    while (checked < share_of(sender) || ended < sent) {
        for (; sent < share_of(sender) && sent < checked + WINDOW; sent++) {
            struct piece piece = piece_of(sender, sent);

            OK(PtlPutRegion(source, piece.start, piece.length, PTL_NO_ACK_REQ, receiver, PORTAL, 0,
                            sender, slot_of(sender, sent), sent));
        }
        ptl_event_t event = next_event();

        if (event.type == PTL_EVENT_SEND_END) {
            ended++;
        } else {
            CHECK(event.hdr_data == checked + CREDIT_EVERY || event.hdr_data == share_of(sender));
            checked = event.hdr_data;
        }
    }
    CHECK(ended == sent);
}

static void receive_all(void)
{
    uint32_t counts[MOST_SENDERS] = {0}, kinds[LENGTH_KINDS] = {0}, credits_under_way = 0;

    for (uint32_t received = 0; received < messages || credits_under_way > 0;) {
        ptl_event_t event = next_event();
        uint32_t sender = event.match_bits;

        if (event.type == PTL_EVENT_SEND_END) {
            credits_under_way--;
            continue;
        }
        CHECK(sender < senders && event.hdr_data == counts[sender]);
        struct piece piece = piece_of(sender, counts[sender]);

        CHECK(event.mlength == piece.length && event.offset == slot_of(sender, counts[sender]));
        CHECK(memcmp((uint8_t *)slots + event.offset, text + piece.start, piece.length) == 0);
        kinds[piece.kind]++;
        received++;
        if (++counts[sender] % CREDIT_EVERY == 0 || counts[sender] == share_of(sender)) {
            OK(PtlPutRegion(source, 0, 0, PTL_NO_ACK_REQ, event.initiator, PORTAL, 0, 0, 0,
                            counts[sender]));
            credits_under_way++;
        }
    }
    printf("inline=%u one_packet=%u several=%u\n", kinds[0], kinds[1], kinds[2]);
}

int main(int argc, char **argv)
{
    uint32_t rank = cnos_get_rank(), ranks = cnos_get_size();
    cnos_nidpid_map_t *ids;
    ptl_sr_value_t drops;
    ptl_event_t extra;

    CHECK(argc == 3);
    senders = strtoul(argv[1], NULL, 10);
    messages = strtoul(argv[2], NULL, 10);
    CHECK(senders > 0 && senders <= MOST_SENDERS && senders < ranks);
    CHECK(cnos_get_nidpid_map(&ids) > 0);
    set_up(rank == 0);
    CHECK(cnos_barrier() == 0);
    if (rank == 0)
        receive_all();
    else if (ranks - rank <= senders)
        send_all(ranks - rank - 1, ids[0]);
    CHECK(cnos_barrier() == 0);
    CHECK(PtlEQGet(events, &extra) == PTL_EQ_EMPTY);
    OK(PtlNIStatus(ni, PTL_SR_DROP_COUNT, &drops));
    CHECK(drops == 0);
    PtlFini();
    return EXIT_SUCCESS;
}
