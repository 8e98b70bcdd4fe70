/* Reading and writing a peer's registered memory. A write ends when the target has the data. */
#include <stdlib.h>
#include <string.h>

#include "provider.h"

struct access {
    struct transfer transfer;
    struct completion completion;
    char copy[]; /* of an injected buffer */
};

static void finish(struct transfer *transfer)
{
    struct access *access = container_of(transfer, struct access, transfer);
    counter_increment();
    complete(access->completion);
    free(access);
}

/* The flags include FI_READ or FI_WRITE. */
static ssize_t start(struct iovec local, fi_addr_t target, uint64_t offset, uint64_t key,
                     void *context, uint64_t flags)
{
    const struct peer *peer = address_peer(target);
    if (!peer)
        return -FI_EINVAL;
    bool injected = (flags & FI_WRITE) && (flags & FI_INJECT);
    if (local.iov_len > (injected ? INJECT_LIMIT : PTL_MAX_TRANS_SZ))
        return -FI_EMSGSIZE;

    struct access *access = allocate(sizeof *access + (injected ? local.iov_len : 0));
    if (injected && local.iov_len)
        local.iov_base = memcpy(access->copy, local.iov_base, local.iov_len);
    access->completion = (struct completion){context, flags | FI_RMA};
    access->transfer = (struct transfer){
        .direction = flags & FI_WRITE ? TRANSFER_PUT : TRANSFER_GET,
        .local = local,
        .peer = peer,
        .portal = PORTAL_REGION,
        .bits = key,
        .offset = offset,
        .done = finish,
    };
    transfer_start(&access->transfer);
    network_progress(); /* a caller may start any number of these before it polls */
    return 0;
}

static ssize_t start_message(const struct fi_msg_rma *message, uint64_t flags)
{
    struct iovec local;
    if (!single_buffer(message->msg_iov, message->iov_count, &local) || message->rma_iov_count != 1)
        return -FI_EINVAL;
    return start(local, message->addr, message->rma_iov->addr, message->rma_iov->key,
                 message->context, endpoint_flags(flags));
}

static ssize_t read_plain(struct fid_ep *, void *buffer, size_t length, void *, fi_addr_t target,
                          uint64_t offset, uint64_t key, void *context)
{
    return start((struct iovec){buffer, length}, target, offset, key, context,
                 endpoint_default_flags() | FI_READ);
}

static ssize_t read_message(struct fid_ep *, const struct fi_msg_rma *message, uint64_t flags)
{
    return start_message(message, flags | FI_READ);
}

static ssize_t write_plain(struct fid_ep *, const void *buffer, size_t length, void *,
                           fi_addr_t target, uint64_t offset, uint64_t key, void *context)
{
    return start((struct iovec){(void *)buffer, length}, target, offset, key, context,
                 endpoint_default_flags() | FI_WRITE);
}

static ssize_t write_message(struct fid_ep *, const struct fi_msg_rma *message, uint64_t flags)
{
    return start_message(message, flags | FI_WRITE);
}

static ssize_t inject(struct fid_ep *, const void *buffer, size_t length, fi_addr_t target,
                      uint64_t offset, uint64_t key)
{
    return start((struct iovec){(void *)buffer, length}, target, offset, key, NULL,
                 FI_INJECT | FI_WRITE);
}

struct fi_ops_rma rma_operations = {
    .size = sizeof rma_operations,
    .read = read_plain,
    .readv = UNSUPPORTED,
    .readmsg = read_message,
    .write = write_plain,
    .writev = UNSUPPORTED,
    .writemsg = write_message,
    .inject = inject,
    .writedata = UNSUPPORTED,
    .injectdata = UNSUPPORTED,
};
