/* The fabric and the domain, which hold nothing and only open the other objects. */
#include <stdlib.h>
#include <string.h>

#include "provider.h"

uint32_t fi_version(void)
{
    return FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION);
}

const char *fi_strerror(int errnum)
{
    switch (abs(errnum)) {
    case FI_ETOOSMALL:
        return "Buffer is too small";
    case FI_EAVAIL:
        return "An error completion is waiting";
    case FI_EBADFLAGS:
        return "Flags are not supported";
    case FI_ETRUNC:
        return "Message was truncated";
    default:
        return strerror(abs(errnum));
    }
}

static int close_object(struct fid *fid)
{
    free(fid);
    return 0;
}

static struct fi_ops base_operations = CLOSE_ONLY(close_object);

static struct fi_ops_domain domain_operations = {
    .size = sizeof domain_operations,
    .av_open = address_vector_open,
    .cq_open = completion_queue_open,
    .endpoint = endpoint_open,
    .scalable_ep = UNSUPPORTED,
    .cntr_open = counter_open,
    .poll_open = UNSUPPORTED,
    .stx_ctx = UNSUPPORTED,
    .srx_ctx = UNSUPPORTED,
    .query_atomic = UNSUPPORTED,
    .query_collective = UNSUPPORTED,
};

static int open_domain(struct fid_fabric *, struct fi_info *, struct fid_domain **domain,
                       void *context)
{
    *domain = allocate(sizeof **domain);
    **domain = (struct fid_domain){
        .fid = {FI_CLASS_DOMAIN, context, &base_operations},
        .ops = &domain_operations,
        .mr = &region_operations,
    };
    return 0;
}

static struct fi_ops_fabric fabric_operations = {
    .size = sizeof fabric_operations,
    .domain = open_domain,
    .passive_ep = UNSUPPORTED,
    .eq_open = UNSUPPORTED,
    .wait_open = UNSUPPORTED,
    .trywait = UNSUPPORTED,
};

int fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context)
{
    *fabric = allocate(sizeof **fabric);
    **fabric = (struct fid_fabric){
        .fid = {FI_CLASS_FABRIC, context, &base_operations},
        .ops = &fabric_operations,
        .api_version = attributes->api_version,
    };
    return 0;
}
