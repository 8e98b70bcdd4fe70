/* The packets' checksum: CRC-32C, which the processor computes in its general registers. */
#include "portals/firmware/wire.h"

__attribute__((target("crc32"))) static uint32_t checksum(const struct wire_packet *packet)
{
    const uint8_t *next = (const uint8_t *)packet + sizeof packet->header.crc;
    const uint8_t *end = (const uint8_t *)packet + wire_size(packet);
    uint64_t crc = UINT32_MAX;

    for (uint64_t word; end - next >= (ptrdiff_t)sizeof word; next += sizeof word) {
        __builtin_memcpy(&word, next, sizeof word);
        crc = __builtin_ia32_crc32di(crc, word);
    }
    for (; next < end; next++)
        crc = __builtin_ia32_crc32qi(crc, *next);
    return ~crc;
}

void wire_seal(struct wire_packet *packet)
{
    packet->header.crc = checksum(packet);
}

bool wire_is_sound(const struct wire_packet *packet, size_t size)
{
    const struct wire_header *header = &packet->header;

    return size >= sizeof *header && header->length <= WIRE_PAYLOAD_BYTES &&
           size == wire_size(packet) && header->stream < WIRE_STREAMS &&
           header->crc == checksum(packet);
}
