/* The QK's IP and DHCP. Two stacks share one card, which keeps the last frame that was sent. */
#include "os/qk/ethernet/ip.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define MASK 0xffffff00

static uint8_t wire[CARD_BUFFER_BYTES];
static size_t wire_bytes, taken_bytes;
static struct ethernet_address taken_from;
static bool has_room = true;

static uint8_t *claim(void)
{
    return has_room ? wire : NULL;
}

static void send_frame(size_t size)
{
    assert_in_range(size, 1, 1514);
    wire_bytes = size;
}

/* It reads every byte, for ASan to see. */
static void take(struct ethernet_address from, uint16_t port, const void *bytes, size_t size)
{
    static uint8_t copy[CARD_BUFFER_BYTES];

    (void)port;
    memcpy(copy, bytes, size);
    taken_from = from;
    taken_bytes = size;
}

static const struct card card = {.claim = claim, .send = send_frame};

static struct ip stack(uint32_t address, uint32_t router)
{
    return (struct ip){
        .card = &card, .mac = {2, address}, .setup = {address, MASK, router}, .take = take};
}

static void carry_to(struct ip *ip)
{
    size_t size = wire_bytes;
    uint8_t *exact = memcpy(malloc(size + 1), wire, size);

    wire_bytes = 0;
    ip_receive(ip, exact, size);
    free(exact);
}

static void say_hello(struct ip *ip, uint32_t to)
{
    ip_send(ip, 1, (struct ethernet_address){.ip = to, .port = 2}, "hello", 5);
}

static void introduce(struct ip *asker, struct ip *other, uint32_t wanted)
{
    say_hello(asker, wanted);
    carry_to(other);
    carry_to(asker);
}

TEST(the_first_datagram_asks_for_the_way_and_the_second_arrives)
{
    struct ip one = stack(0x0a000001, 0), other = stack(0x0a000002, 0);

    taken_bytes = 0;
    introduce(&one, &other, other.setup.address);
    assert_int_equal(taken_bytes, 0);
    say_hello(&one, other.setup.address);
    assert_memory_equal(wire, other.mac, MAC_BYTES);
    carry_to(&other);
    assert_true(taken_bytes == 5 && taken_from.ip == one.setup.address && taken_from.port == 1);
}

TEST(another_network_is_reached_by_the_router)
{
    struct ip one = stack(0x0a000001, 0x0a0000fe), router = stack(0x0a0000fe, 0);

    introduce(&one, &router, 0x0a000102);
    say_hello(&one, 0x0a000102);
    assert_memory_equal(wire, router.mac, MAC_BYTES);
}

TEST(a_card_without_room_loses_frames_and_recovers)
{
    struct ip one = stack(0x0a000001, 0);

    has_room = false;
    wire_bytes = 0;
    say_hello(&one, IP_EVERYONE);
    assert_true(one.is_jammed && wire_bytes == 0);
    has_room = true;
    say_hello(&one, IP_EVERYONE);
    assert_true(!one.is_jammed && wire_bytes > 0);
}

TEST(no_damaged_frame_is_read_beyond_its_end)
{
    struct ip one = stack(0x0a000001, 0), other = stack(0x0a000002, 0);

    introduce(&one, &other, other.setup.address);
    srandom(1);
    for (int round = 0; round < 100000; round++) {
        say_hello(&one, other.setup.address + round % 2);
        wire[random() % wire_bytes] = random();
        wire_bytes -= round % 3 ? 0 : random() % wire_bytes;
        taken_bytes = 0;
        carry_to(&other);
        assert_true(taken_bytes == 0 || taken_bytes == 5);
    }
}

TEST(addresses_are_read_whole_or_not_at_all)
{
    const char *const bad[] = {"",           "10.0.0.5",    "10.0.0/24",    "10.0.0.256/24",
                               "10.0.0.5/0", "10.0.0.5/33", "10.0.0.5/24x", "10.0.0.5/24,"};
    struct ip_setup setup;
    uint8_t mac[MAC_BYTES];

    assert_true(ip_setup_read("10.0.0.5/24,10.0.0.1 more", &setup));
    assert_true(setup.address == 0x0a000005 && setup.mask == MASK && setup.router == 0x0a000001);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(ip_setup_read(bad[i], &setup));
    assert_true(mac_read("52:54:00:Ab:cD:9", mac) && mac[3] == 0xab && mac[5] == 9);
    assert_false(mac_read("52:54:00:ab:cd", mac));
}

TEST(dhcp_takes_only_its_own_answer_and_reads_no_further_than_it_goes)
{
    const uint8_t options[] = {0, 53, 1, 5, 1, 4, 255, 255, 255, 0, 3, 200, 10};
    struct dhcp dhcp = {.mac = {2, 1}, .exchange = 7}, other = {.mac = {2, 2}, .exchange = 7};
    struct dhcp_message answer = dhcp_speak(&dhcp);
    size_t size = offsetof(struct dhcp_message, options) + sizeof options;

    answer.operation = 2;
    answer.offered = __builtin_bswap32(0x0a000005);
    memcpy(answer.options, options, sizeof options);
    void *exact = memcpy(malloc(size), &answer, size);

    assert_false(dhcp_hear(&other, exact, size));
    assert_false(dhcp_hear(&dhcp, exact, size - sizeof options));
    assert_true(dhcp_hear(&dhcp, exact, size) && dhcp.is_bound);
    assert_true(dhcp.setup.address == 0x0a000005 && dhcp.setup.mask == MASK && !dhcp.setup.router);
    free(exact);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_datagram_asks_for_the_way_and_the_second_arrives),
        cmocka_unit_test(another_network_is_reached_by_the_router),
        cmocka_unit_test(a_card_without_room_loses_frames_and_recovers),
        cmocka_unit_test(no_damaged_frame_is_read_beyond_its_end),
        cmocka_unit_test(addresses_are_read_whole_or_not_at_all),
        cmocka_unit_test(dhcp_takes_only_its_own_answer_and_reads_no_further_than_it_goes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
