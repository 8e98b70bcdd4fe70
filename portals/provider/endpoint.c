/* The endpoint, which owns the process's Portals interface while it is open. */
#include <string.h>

#include "provider.h"

static struct fid_ep the_endpoint;
static uint64_t default_flags;
static bool selective; /* only sends, reads and writes that ask for a completion get one */

/* The flags that apply to an operation which was given these. */
uint64_t endpoint_flags(uint64_t flags)
{
    return selective ? flags : flags | FI_COMPLETION;
}

/* The flags that apply to an operation which takes none. */
uint64_t endpoint_default_flags(void)
{
    return endpoint_flags(default_flags);
}

/* There is only one object of each class, so binding has little to record. */
static int bind_object(struct fid *, struct fid *object, uint64_t flags)
{
    switch (object->fclass) {
    case FI_CLASS_AV:
        return 0;
    case FI_CLASS_CQ:
        if (flags & FI_TRANSMIT)
            selective = flags & FI_SELECTIVE_COMPLETION;
        return 0;
    case FI_CLASS_CNTR:
        return flags == (FI_READ | FI_WRITE) ? 0 : -FI_EBADFLAGS;
    default:
        return -FI_EINVAL;
    }
}

static int control(struct fid *, int command, void *)
{
    return command == FI_ENABLE ? 0 : -FI_ENOSYS;
}

static int close_endpoint(struct fid *)
{
    network_close();
    return 0;
}

static ssize_t cancel(struct fid *, void *context)
{
    receive_cancel(context);
    return 0;
}

static int set_option(struct fid *, int level, int name, const void *value, size_t length)
{
    if (level != FI_OPT_ENDPOINT || name != FI_OPT_MIN_MULTI_RECV)
        return -FI_ENOPROTOOPT;
    if (length != sizeof(size_t))
        return -FI_EINVAL;
    untagged_set_minimum(*(const size_t *)value);
    return 0;
}

static int get_name(struct fid *, void *name, size_t *length)
{
    size_t room = *length;
    *length = sizeof network.self;
    if (room < sizeof network.self)
        return -FI_ETOOSMALL;
    memcpy(name, &network.self, sizeof network.self);
    return 0;
}

static struct fi_ops base_operations = {
    .size = sizeof base_operations,
    .close = close_endpoint,
    .bind = bind_object,
    .control = control,
    .ops_open = UNSUPPORTED,
};

static struct fi_ops_ep operations = {
    .size = sizeof operations,
    .cancel = cancel,
    .getopt = UNSUPPORTED,
    .setopt = set_option,
    .tx_ctx = UNSUPPORTED,
    .rx_ctx = UNSUPPORTED,
    .rx_size_left = UNSUPPORTED,
    .tx_size_left = UNSUPPORTED,
};

static struct fi_ops_cm connection_operations = {
    .size = sizeof connection_operations,
    .setname = UNSUPPORTED,
    .getname = get_name,
    .getpeer = UNSUPPORTED,
    .connect = UNSUPPORTED,
    .listen = UNSUPPORTED,
    .accept = UNSUPPORTED,
    .reject = UNSUPPORTED,
    .shutdown = UNSUPPORTED,
    .join = UNSUPPORTED,
};

int endpoint_open(struct fid_domain *, struct fi_info *info, struct fid_ep **endpoint,
                  void *context)
{
    int result = network_open();
    if (result)
        return result;
    default_flags = info->tx_attr->op_flags;
    selective = false;
    the_endpoint = (struct fid_ep){
        .fid = {FI_CLASS_EP, context, &base_operations},
        .ops = &operations,
        .cm = &connection_operations,
        .msg = &untagged_operations,
        .rma = &rma_operations,
        .tagged = &tagged_operations,
    };
    *endpoint = &the_endpoint;
    return 0;
}
