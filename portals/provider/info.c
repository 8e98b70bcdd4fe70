/* What the provider offers, and the structures that say so. */
#include <stdlib.h>
#include <string.h>

#include "provider.h"

#define CAPABILITIES                                                                               \
    (FI_MSG | FI_MULTI_RECV | FI_TAGGED | FI_DIRECTED_RECV | FI_SEND | FI_RECV | FI_RMA |          \
     FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE | FI_LOCAL_COMM | FI_REMOTE_COMM)

/* Queues grow as needed, so this is only a figure for callers that want one. */
#define NOMINAL_QUEUE_SIZE 65536

/* The caller may know a later libfabric, whose structures have more fields at their ends. */
#define ROOM_FOR_LATER_FIELDS 128

static struct fi_tx_attr transmit_offer = {
    .caps = CAPABILITIES,
    .msg_order = FI_ORDER_SAS,
    .inject_size = INJECT_LIMIT,
    .size = NOMINAL_QUEUE_SIZE,
    .iov_limit = 1,
    .rma_iov_limit = 1,
};

static struct fi_rx_attr receive_offer = {
    .caps = CAPABILITIES,
    .msg_order = FI_ORDER_SAS,
    .size = NOMINAL_QUEUE_SIZE,
    .iov_limit = 1,
};

static struct fi_ep_attr endpoint_offer = {
    .type = FI_EP_RDM,
    .max_msg_size = PTL_MAX_TRANS_SZ,
    .mem_tag_format = MATCH_TAG,
    .tx_ctx_cnt = 1,
    .rx_ctx_cnt = 1,
};

static struct fi_domain_attr domain_offer = {
    .name = PROVIDER_NAME,
    .threading = FI_THREAD_DOMAIN,
    .control_progress = FI_PROGRESS_MANUAL,
    .data_progress = FI_PROGRESS_MANUAL,
    .resource_mgmt = FI_RM_ENABLED,
    .av_type = FI_AV_TABLE,
    .mr_key_size = sizeof(ptl_match_bits_t),
    .cq_data_size = sizeof(uint32_t),
    .cq_cnt = 1,
    .ep_cnt = 1,
    .tx_ctx_cnt = 1,
    .rx_ctx_cnt = 1,
    .max_ep_tx_ctx = 1,
    .max_ep_rx_ctx = 1,
    .cntr_cnt = 1,
    .mr_iov_limit = 1,
    .caps = FI_LOCAL_COMM | FI_REMOTE_COMM,
};

static struct fi_fabric_attr fabric_offer = {
    .name = PROVIDER_NAME,
    .prov_name = PROVIDER_NAME,
    .prov_version = FI_VERSION(1, 0),
};

static const struct fi_info offer = {
    .caps = CAPABILITIES,
    .tx_attr = &transmit_offer,
    .rx_attr = &receive_offer,
    .ep_attr = &endpoint_offer,
    .domain_attr = &domain_offer,
    .fabric_attr = &fabric_offer,
};

/* A copy of the structure, or a zeroed one if there is none. */
static void *copy_structure(const void *original, size_t size)
{
    void *copy = allocate_zeroed(1, size + ROOM_FOR_LATER_FIELDS);
    return original ? memcpy(copy, original, size) : copy;
}

static void *copy_bytes(const void *original, size_t size)
{
    return original && size ? memcpy(allocate(size), original, size) : NULL;
}

static char *copy_text(const char *text)
{
    return text ? copy_bytes(text, strlen(text) + 1) : NULL;
}

struct fi_info *fi_dupinfo(const struct fi_info *info)
{
    struct fi_info *copy = copy_structure(info, sizeof *copy);
    copy->next = NULL;
    copy->nic = NULL;
    copy->src_addr = copy_bytes(copy->src_addr, copy->src_addrlen);
    copy->dest_addr = copy_bytes(copy->dest_addr, copy->dest_addrlen);
    copy->tx_attr = copy_structure(copy->tx_attr, sizeof *copy->tx_attr);
    copy->rx_attr = copy_structure(copy->rx_attr, sizeof *copy->rx_attr);

    struct fi_ep_attr *endpoint = copy->ep_attr = copy_structure(copy->ep_attr, sizeof *endpoint);
    endpoint->auth_key = copy_bytes(endpoint->auth_key, endpoint->auth_key_size);

    struct fi_domain_attr *domain = copy->domain_attr =
        copy_structure(copy->domain_attr, sizeof *domain);
    domain->name = copy_text(domain->name);
    domain->auth_key = copy_bytes(domain->auth_key, domain->auth_key_size);

    struct fi_fabric_attr *fabric = copy->fabric_attr =
        copy_structure(copy->fabric_attr, sizeof *fabric);
    fabric->name = copy_text(fabric->name);
    fabric->prov_name = copy_text(fabric->prov_name);
    return copy;
}

/* No list made here is longer than one. */
void fi_freeinfo(struct fi_info *info)
{
    if (!info)
        return;
    free(info->src_addr);
    free(info->dest_addr);
    free(info->tx_attr);
    free(info->rx_attr);
    free(info->ep_attr->auth_key);
    free(info->ep_attr);
    free(info->domain_attr->name);
    free(info->domain_attr->auth_key);
    free(info->domain_attr);
    free(info->fabric_attr->name);
    free(info->fabric_attr->prov_name);
    free(info->fabric_attr);
    free(info);
}

/* The hints are complete: they come from fi_dupinfo. */
static bool satisfies(const struct fi_info *hints)
{
    const char *name = hints->fabric_attr->prov_name;
    enum fi_ep_type type = hints->ep_attr->type;
    enum fi_threading threading = hints->domain_attr->threading;
    return !(hints->caps & ~CAPABILITIES) && (!name || strcmp(name, PROVIDER_NAME) == 0) &&
           (type == FI_EP_UNSPEC || type == FI_EP_RDM) &&
           (threading == FI_THREAD_UNSPEC || threading == FI_THREAD_DOMAIN) &&
           hints->domain_attr->data_progress != FI_PROGRESS_AUTO &&
           !((hints->tx_attr->msg_order | hints->rx_attr->msg_order) & ~FI_ORDER_SAS);
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t,
               const struct fi_info *hints, struct fi_info **info)
{
    struct fi_info *wanted = fi_dupinfo(hints);
    *info = NULL;
    if (!node && !service && satisfies(wanted)) {
        *info = fi_dupinfo(&offer);
        (*info)->fabric_attr->api_version = version;
        (*info)->tx_attr->op_flags = wanted->tx_attr->op_flags;
        (*info)->rx_attr->op_flags = wanted->rx_attr->op_flags;
    }
    fi_freeinfo(wanted);
    return *info ? 0 : -FI_ENODATA;
}
