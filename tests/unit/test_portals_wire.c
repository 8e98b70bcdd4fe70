/* The packets' checksum and framing. */
#include "portals/firmware/wire.h"
#include "tests/unit/unit.h"

#define CASTAGNOLI 0x82f63b78U

static struct wire_packet sealed(uint32_t length)
{
    struct wire_packet packet = {.header = {.kind = WIRE_DATA, .sequence = 5, .length = length}};

    for (uint32_t i = 0; i < length; i++)
        packet.data[i] = i * 37;
    wire_seal(&packet);
    return packet;
}

static uint32_t crc_bit_by_bit(const uint8_t *bytes, size_t length)
{
    uint32_t crc = UINT32_MAX;

    for (size_t bit = 0; bit < 8 * length; bit++)
        crc = crc >> 1 ^ ((crc ^ bytes[bit / 8] >> bit % 8) & 1 ? CASTAGNOLI : 0);
    return ~crc;
}

TEST(the_checksum_is_crc_32c)
{
    assert_int_equal(crc_bit_by_bit((const uint8_t *)"123456789", 9), 0xe3069283);
    for (uint32_t length = 0; length < 20; length++) {
        struct wire_packet packet = sealed(length);
        size_t skipped = sizeof packet.header.crc;

        assert_int_equal(packet.header.crc, crc_bit_by_bit((const uint8_t *)&packet + skipped,
                                                           wire_size(&packet) - skipped));
    }
}

TEST(any_flipped_bit_is_caught)
{
    struct wire_packet packet = sealed(61);
    size_t size = wire_size(&packet);

    for (size_t bit = 0; bit < 8 * size; bit++) {
        assert_true(wire_is_sound(&packet, size));
        ((uint8_t *)&packet)[bit / 8] ^= 1 << bit % 8;
        assert_false(wire_is_sound(&packet, size));
        ((uint8_t *)&packet)[bit / 8] ^= 1 << bit % 8;
    }
}

TEST(the_size_and_the_stream_must_be_right)
{
    struct wire_packet packet = sealed(WIRE_PAYLOAD_BYTES);

    assert_true(wire_is_sound(&packet, sizeof packet));
    assert_false(wire_is_sound(&packet, sizeof packet - 1));
    assert_false(wire_is_sound(&packet, 0));
    packet.header.stream = WIRE_STREAMS;
    wire_seal(&packet);
    assert_false(wire_is_sound(&packet, sizeof packet));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_is_crc_32c),
        cmocka_unit_test(any_flipped_bit_is_caught),
        cmocka_unit_test(the_size_and_the_stream_must_be_right),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
