/* When packets reach their NICs by the exact clock, and what the nodes can be promised meanwhile.
 */
#include "machine/fabric/network.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define NODES        3
#define SERVICE      NODES
#define HOP_NS       50
#define INJECTION_NS 600
#define BYTE_A_NS    1000 /* in megabytes a second */
#define BYTES        1000
#define ONE_HOP_NS   (INJECTION_NS + HOP_NS + BYTES)
#define MOST_PACKETS 4

static const struct model model = {
    .extent = {NODES, 1, 1}, .hop_ns = HOP_NS, .link_mb_per_s = 10UL * BYTE_A_NS};
static struct network network;

static struct nic {
    struct port port;
    int64_t work_ns; /* for each packet that it has yet to receive, of MOST_PACKETS */
    int count;
    int64_t times[MOST_PACKETS];
    struct wire_header headers[MOST_PACKETS];
} nics[NODES + 1];

static int64_t admit(struct port *port, const struct wire_packet *packet __attribute__((unused)),
                     int64_t now)
{
    const struct nic *nic = (struct nic *)port;

    return now + nic->work_ns * (MOST_PACKETS - nic->count);
}

static void receive(struct port *port, const struct wire_packet *packet, size_t size)
{
    struct nic *nic = (struct nic *)port;

    assert_int_equal(size, wire_size(packet));
    assert_true(nic->count < MOST_PACKETS);
    nic->times[nic->count] = network.now;
    nic->headers[nic->count++] = packet->header;
}

static int64_t run(struct port *port __attribute__((unused)), int64_t now __attribute__((unused)))
{
    return NEVER;
}

static int set_up(void **state __attribute__((unused)))
{
    static const struct port_operations operations = {admit, receive, run};

    network = (struct network){.is_exact = true};
    torus_make(&network.torus, &model);
    for (uint32_t nid = 0; nid <= SERVICE; nid++) {
        nics[nid] = (struct nic){.port = {.operations = &operations,
                                          .nid = nid,
                                          .is_on_torus = nid != SERVICE,
                                          .outwards = {INJECTION_NS, BYTE_A_NS},
                                          .inwards = {0, BYTE_A_NS}}};
        network_attach(&network, &nics[nid].port);
    }
    return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
    free(network.torus.links);
    free(network.in_flight.parcels);
    return 0;
}

static void send(uint32_t source, uint32_t target)
{
    struct wire_packet packet = {.header = {.kind = WIRE_DATA,
                                            .source = source,
                                            .target = target,
                                            .length = BYTES - sizeof packet.header}};

    network_send(&nics[source].port, &packet, network.now);
}

/* At every step it also checks that no NIC gets work sooner than was foreseen. */
static void settle(void)
{
    int64_t promised[COUNT_OF(nics)] = {0};

    for (int64_t time; (time = network_next_event(&network)) != NEVER;) {
        assert_true(time >= network.now);
        network_foresee(&network);
        for (size_t nid = 0; nid < COUNT_OF(nics); nid++) {
            if (nics[nid].port.next_use != NEVER) {
                assert_true(nics[nid].port.next_use >= promised[nid]);
                promised[nid] = nics[nid].port.next_use;
            }
        }
        network_move(&network, time);
        network_serve(&network);
    }
}

TEST(a_packet_takes_its_injection_its_hops_and_its_length)
{
    send(0, 2);
    send(1, 1);
    settle();
    assert_int_equal(nics[2].times[0], ONE_HOP_NS + HOP_NS);
    assert_int_equal(nics[1].times[0], ONE_HOP_NS - HOP_NS);
}

TEST(a_senders_packets_share_its_nic)
{
    send(1, 0);
    send(1, 2);
    settle();
    assert_int_equal(nics[0].times[0], ONE_HOP_NS);
    assert_int_equal(nics[2].times[0], ONE_HOP_NS + BYTES);
}

TEST(senders_share_their_targets_nic)
{
    send(2, 1);
    send(0, 1);
    settle();
    assert_true(nics[1].headers[0].source == 2 && nics[1].times[0] == ONE_HOP_NS);
    assert_true(nics[1].headers[1].source == 0 && nics[1].times[1] == ONE_HOP_NS + BYTES);
}

TEST(a_packets_work_is_reckoned_once_those_before_it_are_done)
{
    nics[1].work_ns = BYTES;
    for (int i = 0; i < MOST_PACKETS; i++)
        send(0, 1);
    settle();
    assert_int_equal(nics[1].times[0], ONE_HOP_NS + 4 * BYTES);
    assert_int_equal(nics[1].times[3], ONE_HOP_NS + (4 + 3 + 2 + 1) * BYTES);
}

TEST(the_service_node_is_next_to_every_node)
{
    send(SERVICE, 2);
    send(0, SERVICE);
    settle();
    assert_int_equal(nics[2].times[0], INJECTION_NS + BYTES);
    assert_int_equal(nics[SERVICE].times[0], INJECTION_NS + BYTES);
}

TEST(news_of_a_loss_reaches_no_node_in_its_past)
{
    network.frontier = ONE_HOP_NS;
    network_lose(&nics[1].port, NIC_LOST_STALLED);
    settle();
    assert_true(nics[0].count == 1 && nics[1].count == 0 && nics[SERVICE].count == 1);
    assert_true(nics[0].headers[0].kind == WIRE_LOST && nics[0].headers[0].source == 1);
    assert_int_equal(nics[0].times[0], network.frontier);
}

TEST(a_quiet_loss_is_still_a_loss)
{
    network_lose(&nics[SERVICE].port, WIRE_LOST_QUIETLY);
    send(0, SERVICE);
    settle();
    assert_true(nics[SERVICE].count == 0 && nics[0].count == 2 && nics[1].count == 1);
    assert_true(nics[1].headers[0].kind == WIRE_LOST);
    assert_int_equal(nics[1].headers[0].sequence, WIRE_LOST_QUIETLY);
}

#define NETWORK_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        NETWORK_TEST(a_packet_takes_its_injection_its_hops_and_its_length),
        NETWORK_TEST(a_senders_packets_share_its_nic),
        NETWORK_TEST(senders_share_their_targets_nic),
        NETWORK_TEST(a_packets_work_is_reckoned_once_those_before_it_are_done),
        NETWORK_TEST(the_service_node_is_next_to_every_node),
        NETWORK_TEST(news_of_a_loss_reaches_no_node_in_its_past),
        NETWORK_TEST(a_quiet_loss_is_still_a_loss),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
