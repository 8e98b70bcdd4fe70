/*
 * Short messages, whose bytes ride with the header. Whoever runs the core, a kernel or a NIC, deals
 * with one from start to end in a single step.
 */
#ifndef PORTALS_CORE_SHORT_H
#define PORTALS_CORE_SHORT_H

#include "portals/core/core.h"

/* Goes upwards in the widest steps, so that a process that watches a word never sees half of it. */
PTL_ALWAYS_INLINE void ptl_copy_short(uint8_t *to, const uint8_t *from, size_t length)
{
    size_t done = 0;

    for (; done + sizeof(uint64_t) <= length; done += sizeof(uint64_t)) {
        __builtin_memcpy(to + done, from + done, sizeof(uint64_t));
        __asm__(""); /* or the compiler would make these loops a call of memcpy */
    }
    while (__builtin_expect(done < length, 0)) {
        if (done + sizeof(uint32_t) <= length) {
            __builtin_memcpy(to + done, from + done, sizeof(uint32_t));
            done += sizeof(uint32_t);
        } else if (done + sizeof(uint16_t) <= length) {
            __builtin_memcpy(to + done, from + done, sizeof(uint16_t));
            done += sizeof(uint16_t);
        } else {
            to[done] = from[done];
            done++;
        }
    }
}

/* These two are ptl_read and ptl_write, made quick for a few contiguous bytes. */
PTL_ALWAYS_INLINE bool ptl_read_short(struct ptl_memory memory, struct ptl_buffer buffer,
                                      uint8_t *bytes, uint32_t length)
{
    if (length == 0)
        return true;
    const uint8_t *front =
        buffer.pages ? NULL : memory.reach(memory.context, buffer.address, length);

    if (__builtin_expect(!front, 0))
        return ptl_read(memory, buffer, bytes, length);
    ptl_copy_short(bytes, front, length);
    return true;
}

PTL_ALWAYS_INLINE bool ptl_write_short(struct ptl_memory memory, struct ptl_buffer buffer,
                                       const uint8_t *bytes, uint32_t length)
{
    if (length == 0)
        return true;
    uint8_t *front = buffer.pages ? NULL : memory.reach(memory.context, buffer.address, length);

    if (__builtin_expect(!front, 0))
        return ptl_write(memory, buffer, bytes, length);
    ptl_copy_short(front, bytes, length);
    return true;
}

/* Makes the message of a request that has started, and is inline. False if it could not be read. */
PTL_ALWAYS_INLINE bool ptl_send_short(struct ptl_ni *ni, struct ptl_memory memory,
                                      const struct ptl_command *command,
                                      const struct ptl_transfer *transfer,
                                      struct ptl_message *message)
{
    bool is_read = ptl_read_short(memory, transfer->buffer, message->payload,
                                  ptl_payload_bytes(&transfer->header));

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

/* Stores what an atomic operation makes of a word. One that it leaves alone is not written. */
static inline bool ptl_apply_atomic(struct ptl_memory memory, const struct ptl_message *message,
                                    const struct ptl_transfer *transfer, const uint8_t *old)
{
    uint32_t width = transfer->length;
    uint64_t word = 0, operand = 0, expected = 0;

    if (width > sizeof word)
        return false;
    ptl_copy_short((uint8_t *)&word, old, width);
    ptl_copy_short((uint8_t *)&operand, message->payload, width);
    if (transfer->header.atomic == PTL_ATOMIC_COMPARE_SWAP)
        ptl_copy_short((uint8_t *)&expected, message->payload + width, width);
    uint64_t result = ptl_combine(transfer->header.atomic, word, operand, expected);

    return result == word || ptl_write_short(memory, transfer->buffer, (uint8_t *)&result, width);
}

/* Finishes a get or a swap. */
PTL_ALWAYS_INLINE bool ptl_serve_reply(struct ptl_memory memory, const struct ptl_message *message,
                                       const struct ptl_transfer *transfer, uint8_t *old)
{
    if (!ptl_read_short(memory, transfer->buffer, old, transfer->length))
        return false;
    if (ptl_is_atomic(&transfer->header))
        return ptl_apply_atomic(memory, message, transfer, old);
    return transfer->header.kind == PTL_MESSAGE_GET ||
           ptl_write_short(memory, transfer->buffer, message->payload, transfer->length);
}

/* Finishes a short message. Returns whether there is a response to send. */
PTL_ALWAYS_INLINE bool ptl_serve_short(struct ptl_ni *ni, struct ptl_memory memory,
                                       const struct ptl_message *message,
                                       const struct ptl_transfer *transfer,
                                       struct ptl_message *response)
{
    uint8_t kind = transfer->header.kind;
    bool replies = kind == PTL_MESSAGE_GET || kind == PTL_MESSAGE_SWAP;
    bool is_done;

    if (__builtin_expect(replies, 0))
        is_done = ptl_serve_reply(memory, message, transfer, response->payload);
    else
        is_done = ptl_write_short(memory, transfer->buffer, message->payload, transfer->length);
    ptl_finish(ni, transfer, !is_done);
    if (!is_done || !(replies || transfer->owes_ack))
        return false;
    response->header = ptl_response(transfer);
    return true;
}

#endif
