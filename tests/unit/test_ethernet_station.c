/* A node's end of the Ethernet protocol, against a gateway that the test plays. */
#include "portals/ethernet/station.h"
#include "tests/unit/unit.h"

#include <p3/system.h>
#include <stdlib.h>
#include <string.h>

#define NID      3
#define PEER     5
#define LEASE_MS 1000
#define SECOND   1000000000ULL

static const struct machine_key key = {{0x0706050403020100, 0x0f0e0d0c0b0a0908}};
static const struct ethernet_address gateway_address = {.ip = 1}, peer_address = {.ip = 2};

static struct station station;
static struct datagram sent;
static struct ethernet_address sent_to;
static struct wire_header delivered;
static int deliveries;
static uint64_t count, now;

static void send_datagram(void *context, struct ethernet_address to, const void *bytes, size_t size)
{
    (void)context;
    memcpy(&sent, bytes, size);
    assert_true(envelope_is_sound(&key, &sent, size));
    sent_to = to;
}

static void deliver(void *context, const struct wire_packet *packet, size_t size)
{
    (void)context;
    assert_int_equal(size, sizeof packet->header + packet->header.length);
    delivered = packet->header;
    deliveries++;
}

static void describe(void *context, struct node_report *report)
{
    (void)context, (void)report;
}

static void boot(void)
{
    memset(&station, 0, sizeof station);
    station_start(&station,
                  &(struct station_platform){key, ++count, NULL, send_datagram, deliver, describe});
    deliveries = 0;
}

static size_t size_of(const struct datagram *datagram)
{
    bool is_call = datagram->envelope.kind == ENVELOPE_CALL;

    return sizeof datagram->envelope + (is_call ? sizeof datagram->call : sizeof datagram->packet);
}

static struct datagram arrive(struct datagram datagram)
{
    datagram.envelope.count = ++count;
    envelope_seal(&key, &datagram, size_of(&datagram) - sizeof datagram.envelope);
    station_receive(&station, gateway_address, &datagram, size_of(&datagram), now);
    return datagram;
}

static void replay(const struct datagram *datagram)
{
    station_receive(&station, gateway_address, datagram, size_of(datagram), now);
}

static struct datagram call(uint64_t gateway, uint64_t life)
{
    return (struct datagram){
        .envelope = {.kind = ENVELOPE_CALL,
                     .source = ENVELOPE_GATEWAY,
                     .source_life = gateway,
                     .target_life = life},
        .call = {.nid = NID, .lease_ms = LEASE_MS, .roster[PEER] = {PEER, peer_address}},
    };
}

static struct datagram packet(uint32_t source, uint64_t source_life)
{
    return (struct datagram){
        .envelope = {.kind = ENVELOPE_PACKET,
                     .source = source,
                     .source_life = source_life,
                     .target_life = station.life},
        .packet = {.kind = WIRE_ACK, .source = source, .target = NID},
    };
}

/* Returns the call that did it. */
static struct datagram enrol(uint64_t gateway)
{
    arrive(call(gateway, 0));
    assert_int_equal(sent.answer.standing, STANDING_FREE);
    struct datagram decisive = arrive(call(gateway, sent.envelope.source_life));

    assert_int_equal(sent.answer.standing, STANDING_ENROLLED);
    deliveries = 0;
    return decisive;
}

/* These are its published test values. */
TEST(the_seal_is_siphash_2_4)
{
    const uint8_t bytes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
    struct machine_key read;

    assert_int_equal(key_hash(&key, bytes, sizeof bytes), 0xa129ca6149be45e5);
    assert_int_equal(key_hash(&key, bytes, 0), 0x726fdb47dd0e0e31);
    assert_true(key_read("07060504030201000f0e0d0c0b0a0908", &read));
    assert_memory_equal(&read, &key, sizeof key);
    assert_false(key_read("07060504030201000f0e0d0c0b0a090", &read));
}

TEST(no_changed_bit_or_length_gets_through)
{
    boot();
    enrol(1);
    struct datagram sound = packet(PEER, PEER);
    size_t size = size_of(&sound);

    sound.envelope.count = UINT32_MAX;
    envelope_seal(&key, &sound, sizeof sound.packet);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        struct datagram damaged = sound;

        ((uint8_t *)&damaged)[bit / 8] ^= 1U << bit % 8;
        station_receive(&station, peer_address, &damaged, size, now);
    }
    for (size_t length = 0; length < size; length++) {
        void *exact = memcpy(malloc(length + 1), &sound, length); /* for ASan to watch the end */

        station_receive(&station, peer_address, exact, length, now);
        free(exact);
    }
    assert_int_equal(deliveries, 0);
    assert_int_equal(station.unsound, 9 * size);
    replay(&sound);
    assert_int_equal(deliveries, 1);
}

TEST(nothing_that_was_overheard_works_again)
{
    boot();
    struct datagram overheard[] = {enrol(1), arrive(packet(ENVELOPE_GATEWAY, 1)),
                                   arrive(packet(PEER, PEER))};

    assert_int_equal(deliveries, 2);
    for (int era = 0; era < 3; era++) {
        uint64_t life = station.life;

        now += 2 * SECOND;
        deliveries = 0;
        for (size_t i = 0; i < COUNT_OF(overheard); i++)
            replay(&overheard[i]);
        assert_true(deliveries == 0 && station.life == life);
        if (era == 0)
            enrol(2);
        else
            boot();
    }
}

TEST(a_node_speaks_only_for_itself)
{
    boot();
    enrol(1);
    struct datagram forged = packet(PEER, PEER), obituary = forged;

    forged.packet.source = 0x1000000;
    obituary.packet.kind = WIRE_LOST;
    arrive(forged);
    arrive(obituary);
    arrive(packet(PEER + 1, PEER));
    assert_int_equal(deliveries, 0);
}

TEST(another_gateway_must_wait_for_the_lease_and_keep_the_nid)
{
    boot();
    enrol(1);
    arrive(call(2, 0));
    assert_int_equal(sent.answer.standing, STANDING_TAKEN);
    arrive(call(2, sent.envelope.source_life));
    assert_int_equal(station.gateway.life, 1);

    struct datagram renumbering = call(2, station.next_life);

    renumbering.call.nid++;
    arrive(renumbering);
    assert_int_equal(sent.answer.standing, STANDING_TAKEN); /* or it would be booted again */
    now += 2 * SECOND;
    arrive(renumbering);
    assert_int_equal(sent.answer.standing, STANDING_MISPLACED);
    assert_int_equal(sent.answer.nid, NID + 1);

    struct datagram alone = call(2, station.next_life);

    alone.call.roster[PEER].life = 0;
    arrive(alone);
    assert_true(delivered.kind == WIRE_LOST && delivered.source == PTL_NID_ANY);
}

TEST(an_obituary_comes_once_however_often_it_is_called)
{
    boot();
    enrol(1);
    struct datagram news = call(1, station.life);

    news.call.news = 1;
    news.call.lost_nid = 0x1000000;
    news.call.lost_reason = NIC_LOST_GONE;
    arrive(news);
    arrive(news);
    assert_true(deliveries == 1 && delivered.source == 0x1000000 && sent.answer.news == 1);
    news.call.news++;
    news.call.lost_nid = PEER; /* which has come back since */
    arrive(news);
    assert_true(deliveries == 1 && sent.answer.news == 2);
}

TEST(packets_go_straight_to_members_and_otherwise_to_the_gateway)
{
    struct wire_packet out = {.header.target = PEER};

    boot();
    enrol(1);
    station_send(&station, &out);
    assert_int_equal(sent_to.ip, peer_address.ip);

    struct datagram without_peer = call(1, station.life);

    without_peer.call.roster[PEER].life = 0;
    arrive(without_peer);
    assert_true(delivered.kind == WIRE_LOST && delivered.source == PEER);
    station_send(&station, &out);
    assert_true(sent_to.ip == gateway_address.ip && sent.envelope.kind == ENVELOPE_PACKET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_seal_is_siphash_2_4),
        cmocka_unit_test(no_changed_bit_or_length_gets_through),
        cmocka_unit_test(nothing_that_was_overheard_works_again),
        cmocka_unit_test(a_node_speaks_only_for_itself),
        cmocka_unit_test(another_gateway_must_wait_for_the_lease_and_keep_the_nid),
        cmocka_unit_test(an_obituary_comes_once_however_often_it_is_called),
        cmocka_unit_test(packets_go_straight_to_members_and_otherwise_to_the_gateway),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
