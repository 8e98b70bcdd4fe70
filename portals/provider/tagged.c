/* libfabric's calls for tagged messages, which carry MPI's point-to-point traffic. */
#include "provider.h"

static ssize_t start_send(const void *buffer, size_t length, uint64_t data, fi_addr_t destination,
                          uint64_t tag, void *context, uint64_t flags)
{
    if (tag & ~MATCH_TAG)
        return -FI_EINVAL;
    struct send send = {
        .buffer = buffer,
        .length = length,
        .bits = tag,
        .data = data,
        .completion = {context, flags | FI_TAGGED | FI_SEND},
    };
    return send_start(destination, &send);
}

static ssize_t send_plain(struct fid_ep *, const void *buffer, size_t length, void *,
                          fi_addr_t destination, uint64_t tag, void *context)
{
    return start_send(buffer, length, 0, destination, tag, context, endpoint_default_flags());
}

static ssize_t send_data(struct fid_ep *, const void *buffer, size_t length, void *, uint64_t data,
                         fi_addr_t destination, uint64_t tag, void *context)
{
    return start_send(buffer, length, data, destination, tag, context, endpoint_default_flags());
}

static ssize_t send_message(struct fid_ep *, const struct fi_msg_tagged *message, uint64_t flags)
{
    struct iovec buffer;
    if (!single_buffer(message->msg_iov, message->iov_count, &buffer))
        return -FI_EINVAL;
    return start_send(buffer.iov_base, buffer.iov_len, message->data, message->addr, message->tag,
                      message->context, endpoint_flags(flags));
}

static ssize_t inject_plain(struct fid_ep *, const void *buffer, size_t length,
                            fi_addr_t destination, uint64_t tag)
{
    return start_send(buffer, length, 0, destination, tag, NULL, FI_INJECT);
}

static ssize_t inject_data(struct fid_ep *, const void *buffer, size_t length, uint64_t data,
                           fi_addr_t destination, uint64_t tag)
{
    return start_send(buffer, length, data, destination, tag, NULL, FI_INJECT);
}

static ssize_t receive_message(struct fid_ep *, const struct fi_msg_tagged *message, uint64_t flags)
{
    struct receive wanted = {
        .source = address_peer(message->addr),
        .tag = message->tag & MATCH_TAG,
        .ignore = message->ignore & MATCH_TAG,
        .context = message->context,
    };
    if (flags & FI_DISCARD)
        return -FI_EBADFLAGS;
    if (!single_buffer(message->msg_iov, message->iov_count, &wanted.buffer))
        return -FI_EINVAL;
    wanted.buffer.iov_len = MIN(wanted.buffer.iov_len, PTL_MAX_TRANS_SZ);

    if ((flags & (FI_PEEK | FI_CLAIM)) == FI_CLAIM)
        return unexpected_deliver_claimed(&wanted);
    if (!wanted.source && message->addr != FI_ADDR_UNSPEC)
        return -FI_EINVAL;
    if (flags & FI_PEEK) {
        network_progress();
        unexpected_peek(&wanted, flags & FI_CLAIM);
    } else {
        receive_start(&wanted);
    }
    return 0;
}

static ssize_t receive_plain(struct fid_ep *endpoint, void *buffer, size_t length, void *,
                             fi_addr_t source, uint64_t tag, uint64_t ignore, void *context)
{
    struct fi_msg_tagged message = {
        .msg_iov = &(struct iovec){buffer, length},
        .iov_count = 1,
        .addr = source,
        .tag = tag,
        .ignore = ignore,
        .context = context,
    };
    return receive_message(endpoint, &message, 0);
}

struct fi_ops_tagged tagged_operations = {
    .size = sizeof tagged_operations,
    .recv = receive_plain,
    .recvv = UNSUPPORTED,
    .recvmsg = receive_message,
    .send = send_plain,
    .sendv = UNSUPPORTED,
    .sendmsg = send_message,
    .inject = inject_plain,
    .senddata = send_data,
    .injectdata = inject_data,
};
