/* The model's match entries, descriptors and access table. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/model/model.h"

struct model model;
unsigned model_outcomes[OUTCOME_COUNT];

void model_open(ptl_process_id_t id, ptl_jid_t jid, unsigned capacity, const uint8_t *memory)
{
    memset(&model, 0, sizeof model);
    model.id = id;
    model.jid = jid;
    model.capacity = capacity;
    model.base = memory;
    memcpy(model.memory, memory, MODEL_MEMORY);
    for (unsigned i = 0; i < MODEL_ACCESS; i++)
        model.rules[i] = (struct model_rule){
            {PTL_NID_ANY, PTL_PID_ANY}, PTL_UID_ANY, PTL_JID_ANY, PTL_PT_INDEX_ANY};
}

void model_close(void)
{
    while (model.queue_count)
        free(model.queues[--model.queue_count]);
}

/* The four registers of a group are ALLOC, FREED, MAX and CUR. */
void model_count(enum ptl_status_register group, int change)
{
    ptl_sr_value_t *status = &model.status[group];

    status[change > 0 ? 0 : 1]++;
    status[3] = status[0] - status[1];
    if (status[2] < status[3])
        status[2] = status[3];
}

struct model_entry *model_entry(ptl_handle_me_t handle)
{
    for (unsigned i = 0; i < model.entry_count; i++)
        if (model.entries[i].is_live && model.entries[i].handle == handle)
            return &model.entries[i];
    return NULL;
}

struct model_descriptor *model_descriptor(ptl_handle_md_t handle)
{
    for (unsigned i = 0; i < model.descriptor_count; i++)
        if (model.descriptors[i].is_live && model.descriptors[i].handle == handle)
            return &model.descriptors[i];
    return NULL;
}

bool model_is_active(const struct model_descriptor *descriptor)
{
    return descriptor->md.threshold != 0 && !descriptor->is_used_up;
}

ptl_pt_index_t model_first_empty_portal(void)
{
    ptl_pt_index_t portal = 0;

    while (portal < MODEL_PORTALS && model.lists[portal].length)
        portal++;
    return portal;
}

static void count_portals(void)
{
    model.status[PTL_SR_PTLS_CUR] = 0;
    for (unsigned i = 0; i < MODEL_PORTALS; i++)
        model.status[PTL_SR_PTLS_CUR] += model.lists[i].length > 0;
    if (model.status[PTL_SR_PTLS_MAX] < model.status[PTL_SR_PTLS_CUR])
        model.status[PTL_SR_PTLS_MAX] = model.status[PTL_SR_PTLS_CUR];
}

model_results model_entry_faults(ptl_pt_index_t portal)
{
    model_results faults = FAULT_IF(model.status[PTL_SR_MES_CUR] == model.capacity, PTL_NO_SPACE);

    if (portal >= MODEL_PORTALS)
        return faults | RESULT(PTL_PT_INDEX_INVALID);
    return faults |
           FAULT_IF(model.lists[portal].length == model.capacity * 3 / 4, PTL_ME_LIST_TOO_LONG);
}

static unsigned place_of(const struct model_entry *entry)
{
    unsigned place = 0;

    while (model.lists[entry->portal].entries[place] != entry)
        place++;
    return place;
}

void model_make_entry(struct model_entry entry, const struct model_entry *base, bool is_after)
{
    struct model_list *list = &model.lists[entry.portal];
    unsigned place = is_after ? list->length : 0;

    if (base)
        place = place_of(base) + is_after;
    for (unsigned i = list->length++; i > place; i--)
        list->entries[i] = list->entries[i - 1];
    assert(model.entry_count < MODEL_OBJECTS);
    entry.is_live = true;
    list->entries[place] = &model.entries[model.entry_count++];
    *list->entries[place] = entry;
    model_count(PTL_SR_MES_ALLOC, 1);
    count_portals();
}

static void remove_entry(struct model_entry *entry)
{
    struct model_list *list = &model.lists[entry->portal];

    for (unsigned i = place_of(entry) + 1; i < list->length; i++)
        list->entries[i - 1] = list->entries[i];
    list->length--;
    entry->is_live = false;
    model_count(PTL_SR_MES_ALLOC, -1);
    count_portals();
}

model_results model_md_faults(const ptl_md_t *md)
{
    return FAULT_IF(!md->start && md->length, PTL_MD_ILLEGAL) |
           FAULT_IF(md->threshold < PTL_MD_THRESH_INF, PTL_MD_ILLEGAL) |
           FAULT_IF(md->options & PTL_MD_PHYS, PTL_MD_ILLEGAL) |
           FAULT_IF(md->eq_handle != PTL_EQ_NONE && !model_queue(md->eq_handle), PTL_EQ_INVALID);
}

static void add_bytes(struct model_region *region, const uint8_t *start, ptl_size_t length)
{
    assert(region->size + length <= MODEL_REGION);
    for (unsigned i = 0; i < length; i++)
        region->places[region->size++] = start - model.base + i;
}

static void fill(struct model_descriptor *descriptor, const ptl_md_t *md, bool is_cray)
{
    const ptl_md_iovec_t *segments = md->start;

    descriptor->md = *md;
    descriptor->is_cray = is_cray;
    descriptor->is_used_up = false;
    descriptor->offset = descriptor->region.size = 0;
    if (!descriptor->operations)
        descriptor->pieces = 0;
    else
        descriptor->pieces++;
    if (md->options & PTL_MD_IOVEC) {
        descriptor->pieces += md->length;
        for (unsigned i = 0; i < md->length; i++)
            add_bytes(&descriptor->region, segments[i].iov_base, segments[i].iov_len);
    } else {
        add_bytes(&descriptor->region, md->start, md->length);
    }
}

void model_make_descriptor(ptl_handle_md_t handle, const ptl_md_t *md, bool unlinks, bool is_cray,
                           struct model_entry *entry)
{
    assert(model.descriptor_count < MODEL_OBJECTS);
    struct model_descriptor *descriptor = &model.descriptors[model.descriptor_count++];

    descriptor->handle = handle;
    descriptor->is_live = true;
    descriptor->unlinks = unlinks || (md->options & PTL_MD_FLAG_AUTO_UNLINK);
    descriptor->entry = entry;
    if (entry)
        entry->descriptor = descriptor;
    fill(descriptor, md, is_cray);
    model_count(PTL_SR_MDS_ALLOC, 1);
    for (unsigned alignment = 128, i = 0; alignment >= 8; alignment /= 2, i++) {
        if ((uintptr_t)md->start % alignment == 0) {
            model.status[PTL_SR_MD_ALIGN_128 + i]++;
            break;
        }
    }
}

void model_update(struct model_descriptor *descriptor, const ptl_md_t *md, bool is_cray)
{
    if (descriptor->operations)
        REACHED(UPDATED_BUSY);
    if (descriptor->is_used_up && md->threshold != 0)
        REACHED(REVIVED);
    fill(descriptor, md, is_cray);
}

void model_remove(struct model_descriptor *descriptor)
{
    struct model_entry *entry = descriptor->entry;

    descriptor->is_live = false;
    model_count(PTL_SR_MDS_ALLOC, -1);
    if (!entry)
        return;
    entry->descriptor = NULL;
    if (entry->unlinks) {
        REACHED(ENTRY_WENT_TOO);
        remove_entry(entry);
    } else {
        REACHED(ENTRY_STAYED);
    }
}

/* An explicit removal logs an event only if the descriptor has one of these options. */
static void announce(const struct model_descriptor *descriptor, unsigned options)
{
    ptl_event_t event = {.md_handle = descriptor->handle, .md = descriptor->md, .unlinked = 1};

    if (!(descriptor->md.options & options))
        return;
    REACHED(REMOVAL_ANNOUNCED);
    model_log(model_queue(descriptor->md.eq_handle), event, PTL_EVENT_UNLINK);
}

model_results model_unlink_entry(ptl_handle_me_t handle)
{
    struct model_entry *entry = model_entry(handle);

    if (!entry)
        return RESULT(PTL_ME_INVALID);
    if (entry->descriptor) {
        if (entry->descriptor->operations)
            return RESULT(PTL_ME_IN_USE);
        announce(entry->descriptor, PTL_MD_LUSTRE_COMPLETION_SEMANTICS);
        entry->descriptor->entry = NULL;
        model_remove(entry->descriptor);
    }
    remove_entry(entry);
    return 0;
}

model_results model_unlink_descriptor(ptl_handle_md_t handle)
{
    struct model_descriptor *descriptor = model_descriptor(handle);

    if (!descriptor)
        return RESULT(PTL_MD_INVALID);
    if (descriptor->operations)
        return RESULT(PTL_MD_IN_USE);
    announce(descriptor, PTL_MD_LUSTRE_COMPLETION_SEMANTICS | PTL_MD_EVENT_MANUAL_UNLINK_ENABLE);
    model_remove(descriptor);
    return 0;
}

model_results model_set_access(ptl_ac_index_t index, struct model_rule rule)
{
    model_results faults = FAULT_IF(index >= MODEL_ACCESS, PTL_AC_INDEX_INVALID) |
                           FAULT_IF(rule.portal >= MODEL_PORTALS && rule.portal != PTL_PT_INDEX_ANY,
                                    PTL_PT_INDEX_INVALID);

    if (!faults)
        model.rules[index] = rule;
    return faults;
}
