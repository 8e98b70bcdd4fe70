/*
 * Short messages, whose bytes ride with the header. Whoever runs the core, a kernel or a NIC, deals
 * with one from start to end in a single step.
 */
#ifndef PORTALS_CORE_SHORT_H
#define PORTALS_CORE_SHORT_H

#include "portals/core/core.h"

/* Makes the message of a request that has started, and is inline. False if it could not be read. */
PTL_ALWAYS_INLINE bool ptl_send_short(struct ptl_ni *ni, struct ptl_memory memory,
                                      const struct ptl_command *command,
                                      const struct ptl_transfer *transfer,
                                      struct ptl_message *message)
{
    bool is_read =
        ptl_read(memory, transfer->buffer, message->payload, ptl_payload_bytes(&transfer->header));

    message->header = transfer->header;
    if (command->operation == PTL_OP_SWAP)
        message->header.data = command->request.swap_offset;
    ptl_finish(ni, transfer, !is_read);
    return is_read;
}

/* Whether a message that has been accepted needs no bytes moved but inline ones. */
static inline bool ptl_is_short(const struct ptl_transfer *transfer)
{
    if (transfer->header.kind == PTL_MESSAGE_GET)
        return transfer->length <= PTL_INLINE_BYTES;
    return ptl_is_inline(&transfer->header);
}

/* Finishes a short message. Returns whether there is a response to send. */
PTL_ALWAYS_INLINE bool ptl_serve_short(struct ptl_ni *ni, struct ptl_memory memory,
                                       const struct ptl_message *message,
                                       const struct ptl_transfer *transfer,
                                       struct ptl_message *response)
{
    uint8_t kind = message->header.kind;
    bool replies = kind == PTL_MESSAGE_GET || kind == PTL_MESSAGE_SWAP;
    bool is_done = true;

    if (replies)
        is_done = ptl_read(memory, transfer->buffer, response->payload, transfer->length);
    if (is_done && kind != PTL_MESSAGE_GET)
        is_done = ptl_write(memory, transfer->buffer, message->payload, transfer->length);
    ptl_finish(ni, transfer, !is_done);
    if (!is_done || !(replies || transfer->owes_ack))
        return false;
    response->header = ptl_response(transfer);
    return true;
}

#endif
