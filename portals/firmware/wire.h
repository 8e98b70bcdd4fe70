/*
 * Packets between NICs. The wire may lose, repeat or damage them; the NICs make up for that.
 *
 * A pair of NICs has two numbered streams each way, one for requests and one for responses, so
 * that a NIC with no room for requests still takes the responses that will make room. A message is
 * one WIRE_MESSAGE and then, unless its payload is inline, as many WIRE_DATA as it takes.
 */
#ifndef PORTALS_FIRMWARE_WIRE_H
#define PORTALS_FIRMWARE_WIRE_H

#include "portals/core/message.h"

/* At most. The kernels, whose wire is Ethernet and whose stacks are small, are built with less. */
#ifndef WIRE_PAYLOAD_BYTES
#define WIRE_PAYLOAD_BYTES 4096
#endif

#define WIRE_WINDOW 32 /* packets of a stream that may await acknowledgement */

enum wire_kind {
    WIRE_MESSAGE = 1,
    WIRE_DATA,
    WIRE_ACK,    /* all before `sequence` has been dealt with */
    WIRE_REWIND, /* send again from `sequence` */
    WIRE_LOST,   /* from the network itself: `source` is gone; `sequence` is an enum nic_loss */
};

#define WIRE_LOST_QUIETLY 0 /* in place of an enum nic_loss: the system process need not hear */

enum wire_stream {
    WIRE_REQUESTS,
    WIRE_RESPONSES,
    WIRE_STREAMS,
};

struct wire_header {
    uint32_t crc; /* of the rest of the packet */
    uint8_t kind;
    uint8_t stream;
    uint8_t spoiled; /* the sender could not read these bytes: end the message as failed */
    uint8_t reserved;
    uint32_t source, target;
    uint32_t epoch; /* rises each time the source's NIC starts afresh; never 0 */
    uint32_t sequence;
    uint32_t length;   /* of the payload */
    uint32_t consumed; /* on the stream of responses: what a WIRE_ACK of the requests would say */
};

struct wire_packet {
    struct wire_header header;
    union {
        struct ptl_message message;
        uint8_t data[WIRE_PAYLOAD_BYTES];
    };
};

static inline size_t wire_size(const struct wire_packet *packet)
{
    return sizeof packet->header + packet->header.length;
}

/* Sets the CRC of a finished packet. */
void wire_seal(struct wire_packet *packet);

/* Whether `size` received bytes are one whole, undamaged packet. */
bool wire_is_sound(const struct wire_packet *packet, size_t size);

/* Whether sequence number `a` comes before `b`, allowing for wrap-around. */
static inline bool wire_before(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b) < 0;
}

#endif
