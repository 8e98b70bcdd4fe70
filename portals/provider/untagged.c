/*
 * Untagged messages, which carry MPICH's active messages. They arrive in the slabs, under the same
 * credits as the rest, and are packed from there into the caller's multi-receive buffers.
 */
#include <stdlib.h>
#include <string.h>

#include "provider.h"

#define MESSAGE_ALIGNMENT 16

/* A buffer of the caller's, or a message that came while there was none. */
struct item {
    struct iovec bytes; /* the room left, or the message */
    void *context;
    STAILQ_ENTRY(item) link;
    char copy[];
};

STAILQ_HEAD(items, item);

static struct items buffers = STAILQ_HEAD_INITIALIZER(buffers);
static struct items held = STAILQ_HEAD_INITIALIZER(held);
static size_t minimum_room = SHORT_LIMIT;

static void discard_first(struct items *list)
{
    struct item *item = STAILQ_FIRST(list);
    STAILQ_REMOVE_HEAD(list, link);
    free(item);
}

void untagged_close(void)
{
    STAILQ_CONCAT(&held, &buffers);
    while (!STAILQ_EMPTY(&held))
        discard_first(&held);
}

/* A buffer goes back to the caller when it has less room left than this. */
void untagged_set_minimum(size_t room)
{
    minimum_room = MAX(room, 1);
}

static void pack(const void *payload, size_t length)
{
    struct item *buffer = STAILQ_FIRST(&buffers);
    struct iovec *room = &buffer->bytes;
    size_t kept = MIN(length, room->iov_len);
    struct fi_cq_err_entry entry = {
        .op_context = buffer->context,
        .flags = FI_MSG | FI_RECV,
        .len = kept,
        .buf = memcpy(room->iov_base, payload, kept),
        .olen = length - kept,
        .err = kept < length ? FI_ETRUNC : 0,
    };

    size_t used = MIN(roundup(kept, MESSAGE_ALIGNMENT), room->iov_len);
    *room = (struct iovec){(char *)room->iov_base + used, room->iov_len - used};
    if (room->iov_len < minimum_room) {
        entry.flags |= FI_MULTI_RECV;
        discard_first(&buffers);
    }
    completion_add(&entry);
}

/* The payload is only lent. */
void untagged_arrive(const struct envelope *envelope, const void *payload)
{
    if (!STAILQ_EMPTY(&buffers)) {
        pack(payload, envelope->length);
        return;
    }
    struct item *message = allocate(sizeof *message + envelope->length);
    *message = (struct item){.bytes = {message->copy, envelope->length}};
    memcpy(message->copy, payload, envelope->length);
    STAILQ_INSERT_TAIL(&held, message, link);
}

static ssize_t receive_message(struct fid_ep *, const struct fi_msg *message, uint64_t flags)
{
    if (!(flags & FI_MULTI_RECV))
        return -FI_EBADFLAGS;
    if (message->iov_count != 1)
        return -FI_EINVAL;

    struct item *buffer = allocate(sizeof *buffer);
    *buffer = (struct item){.bytes = message->msg_iov[0], .context = message->context};
    STAILQ_INSERT_TAIL(&buffers, buffer, link);
    while (!STAILQ_EMPTY(&held) && !STAILQ_EMPTY(&buffers)) {
        struct iovec oldest = STAILQ_FIRST(&held)->bytes;
        pack(oldest.iov_base, oldest.iov_len);
        discard_first(&held);
    }
    return 0;
}

static ssize_t start_send(const void *buffer, size_t length, fi_addr_t destination, void *context,
                          uint64_t flags)
{
    struct send send = {
        .buffer = buffer,
        .length = length,
        .bits = MATCH_UNTAGGED,
        .completion = {context, flags | FI_MSG | FI_SEND},
    };
    return send_start(destination, &send);
}

static ssize_t send_plain(struct fid_ep *, const void *buffer, size_t length, void *,
                          fi_addr_t destination, void *context)
{
    return start_send(buffer, length, destination, context, endpoint_default_flags());
}

static ssize_t inject(struct fid_ep *, const void *buffer, size_t length, fi_addr_t destination)
{
    return start_send(buffer, length, destination, NULL, FI_INJECT);
}

struct fi_ops_msg untagged_operations = {
    .size = sizeof untagged_operations,
    .recv = UNSUPPORTED,
    .recvv = UNSUPPORTED,
    .recvmsg = receive_message,
    .send = send_plain,
    .sendv = UNSUPPORTED,
    .sendmsg = UNSUPPORTED,
    .inject = inject,
    .senddata = UNSUPPORTED,
    .injectdata = UNSUPPORTED,
};
