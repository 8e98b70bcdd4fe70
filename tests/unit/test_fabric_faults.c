/* What the fault switch does to packets, and which it spares. */
#include "machine/fabric/network.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define SERVICE 2
#define PACKETS 20000
#define RATE    (MILLION / 20)

static const struct model model = {.extent = {SERVICE, 1, 1}};
static struct network network;
static struct port ports[SERVICE + 1];
static uint64_t fates[FAULTS];

static struct tally {
    uint64_t sound, damaged, damaged_lengths, obituaries;
    uint64_t digest; /* of every byte that has come, in order */
} tally;

static void receive(struct port *port, const struct wire_packet *packet, size_t size)
{
    for (size_t i = 0; i < size; i++)
        tally.digest = 31 * tally.digest + ((const uint8_t *)packet)[i];
    if (!wire_is_sound(packet, size)) {
        tally.damaged++;
        tally.damaged_lengths += size != wire_size(packet);
    } else if (packet->header.kind == WIRE_LOST) {
        tally.obituaries++;
    } else {
        assert_int_equal(packet->header.target, port->nid);
        tally.sound++;
    }
}

static int64_t run(struct port *port __attribute__((unused)), int64_t now __attribute__((unused)))
{
    return NEVER;
}

static void build(bool is_exact, uint64_t seed, uint64_t rate)
{
    static const struct port_operations operations = {.receive = receive, .run = run};

    network = (struct network){.is_exact = is_exact, .faults = {{rate, rate, rate}, seed, fates}};
    tally = (struct tally){0};
    for (int fate = 0; fate < FAULTS; fate++)
        fates[fate] = 0;
    torus_make(&network.torus, &model);
    for (uint32_t nid = 0; nid <= SERVICE; nid++) {
        ports[nid] =
            (struct port){.operations = &operations, .nid = nid, .is_on_torus = nid != SERVICE};
        network_attach(&network, &ports[nid]);
    }
}

static void settle_and_dismantle(void)
{
    for (int64_t time; (time = network_next_event(&network)) != NEVER;) {
        network_move(&network, time);
        network_serve(&network);
    }
    free(network.torus.links);
    free(network.in_flight.parcels);
}

/* They are all header, so that damage often strikes the fields that the network goes by. */
static void send_many(uint32_t source, uint32_t target)
{
    for (uint32_t i = 0; i < PACKETS; i++) {
        struct wire_packet packet;

        packet.header = (struct wire_header){
            .kind = WIRE_DATA, .source = source, .target = target, .sequence = i};
        wire_seal(&packet);
        network_send(&ports[source], &packet, 0);
    }
}

TEST(each_fault_strikes_its_share_and_is_counted)
{
    for (int is_exact = 0; is_exact <= 1; is_exact++) {
        build(is_exact, 1, RATE);
        send_many(0, 1);
        settle_and_dismantle();
        for (int fault = 0; fault < FAULT_NONE; fault++)
            assert_in_range(fates[fault], PACKETS / 23, PACKETS / 17);
        assert_int_equal(tally.sound, fates[FAULT_NONE] + 2 * fates[FAULT_DUPLICATE]);
        assert_int_equal(tally.damaged, fates[FAULT_CORRUPT]);
        assert_int_equal(tally.sound + tally.damaged,
                         PACKETS - fates[FAULT_DROP] + fates[FAULT_DUPLICATE]);
        assert_true(tally.damaged_lengths > 0 && tally.obituaries == 0);
    }
}

static uint64_t digest_with(uint64_t seed)
{
    build(true, seed, RATE);
    send_many(0, 1);
    settle_and_dismantle();
    return tally.digest;
}

TEST(the_seed_chooses_the_packets_and_the_bits)
{
    assert_true(digest_with(1) == digest_with(1));
    assert_true(digest_with(1) != digest_with(2));
}

TEST(only_the_exact_clock_spares_the_service_node)
{
    for (int is_exact = 0; is_exact <= 1; is_exact++) {
        build(is_exact, 1, RATE);
        send_many(0, SERVICE);
        send_many(SERVICE, 0);
        settle_and_dismantle();
        assert_int_equal(tally.damaged == 0, is_exact);
        assert_int_equal(fates[FAULT_DROP] + fates[FAULT_DUPLICATE] == 0, is_exact);
    }
}

TEST(news_of_a_loss_is_spared)
{
    build(false, 1, MILLION);
    network_lose(&ports[0], NIC_LOST_GONE);
    settle_and_dismantle();
    assert_int_equal(tally.obituaries, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_strikes_its_share_and_is_counted),
        cmocka_unit_test(the_seed_chooses_the_packets_and_the_bits),
        cmocka_unit_test(only_the_exact_clock_spares_the_service_node),
        cmocka_unit_test(news_of_a_loss_is_spared),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
