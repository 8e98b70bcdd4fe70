/* The address vector: a table from libfabric's addresses to peers. A name is a Portals id. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "provider.h"

static struct fid_av the_vector;
static struct peer **table;
static size_t table_length;

/* NULL if the address was never inserted, or has been removed. */
struct peer *address_peer(fi_addr_t address)
{
    return address < table_length ? table[address] : NULL;
}

static int insert(struct fid_av *, const void *names, size_t count, fi_addr_t *addresses, uint64_t,
                  void *)
{
    if (count == 0)
        return 0;
    struct peer **grown = reallocarray(table, table_length + count, sizeof(struct peer *));
    if (!grown)
        return -FI_ENOMEM;
    table = grown;

    for (size_t i = 0; i < count; i++) {
        ptl_process_id_t id;
        memcpy(&id, (const char *)names + i * sizeof id, sizeof id);
        if (addresses)
            addresses[i] = table_length;
        table[table_length++] = peer_find(id);
    }
    return (int)count;
}

static int remove_addresses(struct fid_av *, fi_addr_t *addresses, size_t count, uint64_t)
{
    for (size_t i = 0; i < count; i++) {
        if (!address_peer(addresses[i]))
            return -FI_EINVAL;
        table[addresses[i]] = NULL;
    }
    return 0;
}

static int look_up(struct fid_av *, fi_addr_t address, void *name, size_t *length)
{
    const struct peer *peer = address_peer(address);
    if (!peer)
        return -FI_EINVAL;
    memcpy(name, &peer->id, MIN(*length, sizeof peer->id));
    *length = sizeof peer->id;
    return 0;
}

static const char *format_name(struct fid_av *, const void *name, char *text, size_t *length)
{
    ptl_process_id_t id;
    memcpy(&id, name, sizeof id);
    *length = snprintf(text, *length, PROVIDER_NAME "://%u:%u", id.nid, id.pid) + 1;
    return text;
}

static int close_vector(struct fid *)
{
    free(table);
    table = NULL;
    table_length = 0;
    the_vector = (struct fid_av){0};
    return 0;
}

static struct fi_ops base_operations = CLOSE_ONLY(close_vector);

static struct fi_ops_av operations = {
    .size = sizeof operations,
    .insert = insert,
    .insertsvc = UNSUPPORTED,
    .insertsym = UNSUPPORTED,
    .remove = remove_addresses,
    .lookup = look_up,
    .straddr = format_name,
};

int address_vector_open(struct fid_domain *, struct fi_av_attr *attributes, struct fid_av **vector,
                        void *context)
{
    if (attributes->name || attributes->flags)
        return -FI_ENOSYS;
    if (the_vector.ops)
        return -FI_EBUSY;
    the_vector = (struct fid_av){{FI_CLASS_AV, context, &base_operations}, &operations};
    *vector = &the_vector;
    return 0;
}
