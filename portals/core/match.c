/* Which descriptor takes a request: access control, and then the walk down a match list. */
#include "portals/core/tables.h"

int ptl_set_access(struct ptl_ni *ni, ptl_ac_index_t index, const struct ptl_access *rule)
{
    if (index >= PTL_ACCESS_ENTRIES)
        return PTL_AC_INDEX_INVALID;
    if (rule->portal >= PTL_PORTALS && rule->portal != PTL_PT_INDEX_ANY)
        return PTL_PT_INDEX_INVALID;
    ni->access[index] = *rule;
    ni->restricted |= 1U << index;
    return PTL_OK;
}

static bool is_from(ptl_process_id_t source, const struct ptl_header *header)
{
    return (source.nid == PTL_NID_ANY || source.nid == header->source_nid) &&
           (source.pid == PTL_PID_ANY || source.pid == header->source_pid);
}

static bool is_admitted(const struct ptl_ni *ni, const struct ptl_header *header)
{
    if (header->portal >= PTL_PORTALS || header->access >= PTL_ACCESS_ENTRIES)
        return false;
    if (!(ni->restricted >> header->access & 1))
        return true;
    const struct ptl_access *rule = &ni->access[header->access];

    return is_from(rule->source, header) &&
           (rule->uid == PTL_UID_ANY || rule->uid == header->uid) &&
           (rule->jid == PTL_JID_ANY || rule->jid == header->jid) &&
           (rule->portal == PTL_PT_INDEX_ANY || rule->portal == header->portal);
}

/* If a descriptor will take the request, sets where and how much. */
static bool descriptor_takes(const struct ptl_descriptor *md, struct ptl_transfer *transfer)
{
    const struct ptl_header *header = &transfer->header;
    uint32_t options = md->spec.options;
    uint32_t needed = PTL_MD_OP_PUT, wanted = header->length;
    uint64_t offset = options & PTL_MD_MANAGE_REMOTE ? header->offset : md->offset;
    uint64_t room = md->bytes - offset;

    if (__builtin_expect(header->kind != PTL_MESSAGE_PUT, false)) {
        needed = PTL_MD_OP_GET | (header->kind == PTL_MESSAGE_GET ? 0 : PTL_MD_OP_PUT);
        wanted = ptl_bytes_wanted(header);
    }
    if (!ptl_is_active(md) || (options & needed) != needed || offset > md->bytes)
        return false;
    if (wanted > room && (!(options & PTL_MD_TRUNCATE) || ptl_is_atomic(header)))
        return false;
    transfer->offset = offset;
    transfer->length = wanted < room ? wanted : room;
    return true;
}

static inline struct ptl_descriptor *walk(struct ptl_ni *ni, struct ptl_transfer *transfer,
                                          uint32_t *walked)
{
    const struct ptl_header *header = &transfer->header;

    if (!is_admitted(ni, header))
        return NULL;
    for (const struct ptl_entry *me = ptl_find_entry(ni, ni->portals[header->portal].first); me;
         me = ptl_find_entry(ni, me->next)) {
        ++*walked;
        if (((me->bits ^ header->match_bits) & ~me->ignore) || !is_from(me->source, header))
            continue;
        struct ptl_descriptor *md = ptl_find_descriptor(ni, me->md);

        if (md && descriptor_takes(md, transfer))
            return md;
    }
    return NULL;
}

/* Sets the transfer's offset and length from its header, and changes nothing in the NI. */
struct ptl_descriptor *ptl_match(struct ptl_ni *ni, struct ptl_transfer *transfer)
{
    uint32_t walked = 0;

    return walk(ni, transfer, &walked);
}

uint32_t ptl_entries_to_walk(struct ptl_ni *ni, const struct ptl_header *header)
{
    struct ptl_transfer trial = {.header = *header};
    uint32_t walked = 0;

    if (!ptl_is_response(header))
        walk(ni, &trial, &walked);
    return walked;
}
