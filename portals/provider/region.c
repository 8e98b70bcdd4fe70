/* Registered memory. Its key is the match bits, and Portals serves it without telling us. */
#include <stdlib.h>

#include "provider.h"

struct region {
    struct fid_mr public;
    ptl_handle_me_t entry;
};

static ptl_handle_me_t anchor;

void regions_open(void)
{
    anchor = attach_anchor(PORTAL_REGION);
}

/* A reader can say that it has the data a moment before our NIC learns so. */
static int close_region(struct fid *fid)
{
    struct region *region = container_of(fid, struct region, public.fid);
    int result;
    while ((result = PtlMEUnlink(region->entry)) == PTL_ME_IN_USE)
        network_idle();
    require(result, "release registered memory");
    free(region);
    return 0;
}

static struct fi_ops base_operations = CLOSE_ONLY(close_region);

/* Fails with -FI_EFAULT unless all of the memory is the process's, with the rights asked for. */
static int register_buffer(struct fid *, const void *buffer, size_t length, uint64_t access,
                           uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **opened,
                           void *context)
{
    if (offset || flags)
        return -FI_EINVAL;
    unsigned options = PTL_MD_MANAGE_REMOTE | (access & FI_REMOTE_READ ? PTL_MD_OP_GET : 0) |
                       (access & FI_REMOTE_WRITE ? PTL_MD_OP_PUT : 0);
    ptl_md_t md = descriptor(buffer, length, PTL_MD_THRESH_INF, options, PTL_EQ_NONE, NULL);
    ptl_handle_me_t entry;
    ptl_handle_md_t handle;
    int result = PtlMEMDPost(network.ni, anchor, ANY_PROCESS, key, 0, PTL_UNLINK, PTL_INS_BEFORE,
                             md, PTL_UNLINK, &entry, &handle, PTL_EQ_NONE);
    if (result != PTL_OK)
        return result == PTL_NO_SPACE ? -FI_ENOMEM : -FI_EFAULT;

    struct region *region = allocate(sizeof *region);
    *region = (struct region){
        .public = {.fid = {FI_CLASS_MR, context, &base_operations}, .key = key},
        .entry = entry,
    };
    *opened = &region->public;
    return 0;
}

static int register_attributes(struct fid *domain, const struct fi_mr_attr *attributes,
                               uint64_t flags, struct fid_mr **opened)
{
    struct iovec buffer;
    if (!single_buffer(attributes->mr_iov, attributes->iov_count, &buffer))
        return -FI_EINVAL;
    return register_buffer(domain, buffer.iov_base, buffer.iov_len, attributes->access,
                           attributes->offset, attributes->requested_key, flags, opened,
                           attributes->context);
}

struct fi_ops_mr region_operations = {
    .size = sizeof region_operations,
    .reg = register_buffer,
    .regv = UNSUPPORTED,
    .regattr = register_attributes,
};
