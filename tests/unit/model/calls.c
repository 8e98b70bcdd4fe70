/* The steps of a trial that make, change, read and remove objects. */
#include "tests/unit/model/trial.h"

#define MOST_QUEUES 4

CRAY_TWIN(PtlACEntry);
CRAY_TWIN(PtlEQFree);
CRAY_TWIN(PtlMDAttach);
CRAY_TWIN(PtlMDBind);
CRAY_TWIN(PtlMDUpdate);
CRAY_TWIN(PtlMEAttach);
CRAY_TWIN(PtlMEAttachAny);
CRAY_TWIN(PtlMEInsert);
CRAY_TWIN(PtlMEMDAttach);
CRAY_TWIN(PtlMEMDPost);

void step_make_queue(void)
{
    ptl_size_t count = below(one_in(2) ? 6 : 40);
    ptl_handle_eq_t handle;

    if (model.status[PTL_SR_EQS_CUR] == MOST_QUEUES)
        return;
    expect_result("PtlEQAlloc", PtlEQAlloc(lone.ni, count, PTL_EQ_HANDLER_NONE, &handle), 0);
    if (count == 0) {
        EXPECT(handle, PTL_EQ_NONE);
        return;
    }
    expect_new_handle(handle);
    model_make_queue(handle, count);
}

void step_free_queue(void)
{
    ptl_handle_eq_t handle = some_queue();

    if (model.status[PTL_SR_EQS_CUR] > 1)
        expect_result("PtlEQFree", DIALECT(PtlEQFree)(handle),
                      model_free_queue(handle, trial.is_cray));
}

void step_read_events(void)
{
    ptl_handle_eq_t handle = some_queue();

    for (unsigned left = one_in(4) ? 1 : MODEL_EVENTS; left > 0; left--) {
        int result = expect_next_event(handle, !one_in(8));

        if (result == PTL_EQ_EMPTY || result == PTL_EQ_INVALID)
            return;
    }
}

/* The arguments of a call that makes an entry. */
struct placing {
    struct model_entry entry;
    ptl_process_id_t id;
    ptl_unlink_t unlink;
    ptl_ins_pos_t position;
    ptl_handle_me_t base_handle;
    const struct model_entry *base;
    model_results faults;
};

static struct placing some_placing(bool has_base)
{
    struct placing placing = {.entry.portal = some_portal()};

    placing.entry.source = some_pattern();
    placing.entry.bits = some_bits();
    placing.entry.ignore = one_in(2) ? UINT64_MAX : some_bits();
    placing.entry.unlinks = !one_in(4);
    placing.id = in_dialect(placing.entry.source);
    placing.unlink = placing.entry.unlinks ? PTL_UNLINK : PTL_RETAIN;
    placing.position = one_in(2) ? PTL_INS_AFTER : PTL_INS_BEFORE;
    if (has_base) {
        placing.base_handle = some_entry();
        placing.base = model_entry(placing.base_handle);
        placing.entry.portal = placing.base ? placing.base->portal : 0;
        placing.faults = FAULT_IF(!placing.base, PTL_ME_INVALID);
    }
    placing.faults |= model_entry_faults(placing.entry.portal);
    return placing;
}

static void place(const struct placing *placing)
{
    expect_new_handle(placing->entry.handle);
    model_make_entry(placing->entry, placing->base, placing->position == PTL_INS_AFTER);
}

void step_make_entry(void)
{
    bool has_base = one_in(2);
    struct placing placing = some_placing(has_base);
    struct model_entry *me = &placing.entry;
    int result;

    if (has_base) {
        result = DIALECT(PtlMEInsert)(placing.base_handle, placing.id, me->bits, me->ignore,
                                      placing.unlink, placing.position, &me->handle);
    } else if (one_in(4)) {
        placing.faults = model_entry_faults(model_first_empty_portal());
        result = DIALECT(PtlMEAttachAny)(lone.ni, &me->portal, placing.id, me->bits, me->ignore,
                                         placing.unlink, &me->handle);
        if (result == PTL_OK)
            EXPECT(me->portal, model_first_empty_portal());
    } else {
        result = DIALECT(PtlMEAttach)(lone.ni, me->portal, placing.id, me->bits, me->ignore,
                                      placing.unlink, placing.position, &me->handle);
    }
    if (expect_result("making an entry", result, placing.faults))
        place(&placing);
}

static model_results new_descriptor_faults(const ptl_md_t *md)
{
    return model_md_faults(md) |
           FAULT_IF(model.status[PTL_SR_MDS_CUR] == model.capacity, PTL_NO_SPACE);
}

void step_make_descriptor(void)
{
    ptl_md_t md = some_md();
    ptl_unlink_t unlink = one_in(3) ? PTL_RETAIN : PTL_UNLINK;
    model_results faults = new_descriptor_faults(&md);
    struct model_entry *entry = NULL;
    ptl_handle_md_t handle;
    int result;

    if (one_in(4)) {
        result = DIALECT(PtlMDBind)(lone.ni, md, unlink, &handle);
    } else {
        ptl_handle_me_t me = some_entry();

        entry = model_entry(me);
        faults |= entry ? FAULT_IF(entry->descriptor, PTL_ME_IN_USE) : RESULT(PTL_ME_INVALID);
        result = DIALECT(PtlMDAttach)(me, md, unlink, &handle);
    }
    if (!expect_result("making a descriptor", result, faults))
        return;
    expect_new_handle(handle);
    model_make_descriptor(handle, &md, unlink == PTL_UNLINK, trial.is_cray, entry);
}

void step_post(void)
{
    bool has_base = one_in(2);
    struct placing placing = some_placing(has_base);
    struct model_entry *me = &placing.entry;
    ptl_md_t md = some_md();
    ptl_unlink_t unlink = one_in(3) ? PTL_RETAIN : PTL_UNLINK;
    ptl_handle_eq_t empty = has_base && one_in(2) ? some_queue() : PTL_EQ_NONE;
    model_results faults =
        placing.faults | new_descriptor_faults(&md) | model_condition_faults(empty);
    ptl_handle_md_t handle;
    int result;

    if (has_base)
        result = DIALECT(PtlMEMDPost)(lone.ni, placing.base_handle, placing.id, me->bits,
                                      me->ignore, placing.unlink, placing.position, md, unlink,
                                      &me->handle, &handle, empty);
    else
        result = DIALECT(PtlMEMDAttach)(lone.ni, me->portal, placing.id, me->bits, me->ignore,
                                        placing.unlink, placing.position, md, unlink, &me->handle,
                                        &handle);
    if (!expect_result("posting", result, faults))
        return;
    place(&placing);
    expect_new_handle(handle);
    model_make_descriptor(handle, &md, unlink == PTL_UNLINK, trial.is_cray,
                          model_entry(me->handle));
}

void step_update(void)
{
    ptl_handle_md_t handle = some_descriptor();
    struct model_descriptor *descriptor = model_descriptor(handle);
    bool reads = one_in(2), writes = !one_in(5);
    ptl_handle_eq_t empty = writes && one_in(2) ? some_queue() : PTL_EQ_NONE;
    ptl_md_t old_md = {0}, new_md = some_md();
    model_results faults = FAULT_IF(!descriptor, PTL_MD_INVALID) | model_condition_faults(empty) |
                           (writes ? model_md_faults(&new_md) : 0);
    int result =
        DIALECT(PtlMDUpdate)(handle, reads ? &old_md : NULL, writes ? &new_md : NULL, empty);

    if (!expect_result("PtlMDUpdate", result, faults))
        return;
    if (reads)
        expect_md(&old_md, &descriptor->md);
    if (writes)
        model_update(descriptor, &new_md, trial.is_cray);
}

void step_unlink(void)
{
    if (one_in(2)) {
        ptl_handle_me_t me = some_entry();

        expect_result("PtlMEUnlink", PtlMEUnlink(me), model_unlink_entry(me));
    } else {
        ptl_handle_md_t md = some_descriptor();

        expect_result("PtlMDUnlink", PtlMDUnlink(md), model_unlink_descriptor(md));
    }
}

void step_set_access(void)
{
    ptl_ac_index_t index = one_in(8) ? 0 : MODEL_ACCESS - below(3);
    struct model_rule rule = {.source = some_pattern()};

    rule.uid = one_in(3) ? below(2) : PTL_UID_ANY;
    rule.jid = one_in(3) ? LONE_JID * below(2) : PTL_JID_ANY;
    rule.portal = one_in(3) ? some_portal() : PTL_PT_INDEX_ANY;

    int result = DIALECT(PtlACEntry)(lone.ni, index, in_dialect(rule.source), rule.uid, rule.jid,
                                     rule.portal);

    expect_result("PtlACEntry", result, model_set_access(index, rule));
}
