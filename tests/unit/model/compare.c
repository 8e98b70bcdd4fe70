/* Holding what the library says against what the model says. */
#include <string.h>

#include "tests/unit/model/trial.h"

#define EXPECT_FIELD(field) EXPECT(real->field, modelled->field)

unsigned trial_results[PTL_MAX_ERRNO], trial_events[PTL_EVENT_UNLINK + 1];

static struct {
    ptl_handle_any_t handles[3 * MODEL_OBJECTS];
    unsigned handle_count;
    struct {
        bool is_known;
        ptl_seq_t real;
    } links[MODEL_EVENTS]; /* by the model's */
} seen;

void compare_begin(void)
{
    memset(&seen, 0, sizeof seen);
}

void expect_equal(const char *what, uint64_t real, uint64_t modelled)
{
    if (real != modelled)
        fail_msg("seed %u, step %u: %s is %#lx, and by the model %#lx", trial.seed, trial.step,
                 what, real, modelled);
}

bool expect_result(const char *call, int result, model_results faults)
{
    model_results allowed = faults ? faults : RESULT(PTL_OK);

    assert_in_range(result, 0, PTL_MAX_ERRNO - 1);
    if (!(allowed & RESULT(result)))
        fail_msg("seed %u, step %u: %s gives %s, and by the model %s", trial.seed, trial.step, call,
                 PtlErrorStr(result), PtlErrorStr(__builtin_ctzll(allowed)));
    trial_results[result]++;
    return result == PTL_OK;
}

void expect_new_handle(ptl_handle_any_t handle)
{
    ptl_handle_ni_t ni;

    for (unsigned i = 0; i < seen.handle_count; i++)
        EXPECT(PtlHandleIsEqual(handle, seen.handles[i]), false);
    EXPECT(PtlNIHandle(handle, &ni), PTL_OK);
    EXPECT(ni, lone.ni);
    seen.handles[seen.handle_count++] = handle;
}

void expect_md(const ptl_md_t *real, const ptl_md_t *modelled)
{
    EXPECT_FIELD(start);
    EXPECT_FIELD(length);
    EXPECT_FIELD(threshold);
    EXPECT_FIELD(max_size);
    EXPECT_FIELD(options);
    EXPECT_FIELD(user_ptr);
    EXPECT_FIELD(eq_handle);
}

/* A link may be any number, but one for each operation. */
static void expect_link(ptl_seq_t real, ptl_seq_t modelled)
{
    if (!seen.links[modelled].is_known) {
        for (unsigned i = 1; i <= model.links; i++)
            EXPECT(seen.links[i].is_known && seen.links[i].real == real, false);
        seen.links[modelled].is_known = true;
        seen.links[modelled].real = real;
    }
    EXPECT(real, seen.links[modelled].real);
}

static void expect_event(const ptl_event_t *real, const ptl_event_t *modelled)
{
    EXPECT_FIELD(type);
    EXPECT_FIELD(md_handle);
    expect_md(&real->md, &modelled->md);
    EXPECT_FIELD(ni_fail_type);
    EXPECT_FIELD(unlinked);
    trial_events[real->type]++;
    if (!modelled->link)
        return; /* no operation caused it */
    EXPECT_FIELD(initiator.nid);
    EXPECT_FIELD(initiator.pid);
    EXPECT_FIELD(uid);
    EXPECT_FIELD(jid);
    EXPECT_FIELD(pt_index);
    EXPECT_FIELD(match_bits);
    EXPECT_FIELD(rlength);
    EXPECT_FIELD(mlength);
    EXPECT_FIELD(offset);
    EXPECT_FIELD(hdr_data);
    expect_link(real->link, modelled->link);
}

int expect_next_event(ptl_handle_eq_t queue, bool takes)
{
    ptl_event_t real, modelled;
    int result = model_read(queue, &modelled, takes), which;

    if (!takes)
        expect_result("PtlEQPeek", PtlEQPeek(queue, &real), RESULT(result));
    else if (one_in(4))
        expect_result("PtlEQPoll", PtlEQPoll(&queue, 1, 0, &real, &which), RESULT(result));
    else if (result != PTL_EQ_EMPTY && one_in(3))
        expect_result("PtlEQWait", PtlEQWait(queue, &real), RESULT(result));
    else
        expect_result("PtlEQGet", PtlEQGet(queue, &real), RESULT(result));
    if (result == PTL_OK || result == PTL_EQ_DROPPED)
        expect_event(&real, &modelled);
    return result;
}

void expect_same_state(void)
{
    EXPECT(memcmp(trial.memory, model.memory, MODEL_MEMORY), 0);
    for (ptl_sr_index_t index = 0; index < PTL_SR_LAST; index++) {
        ptl_sr_value_t value;

        EXPECT(PtlNIStatus(lone.ni, index, &value), PTL_OK);
        if (value != model.status[index])
            fail_msg("seed %u, step %u: register %u is %lu, and by the model %lu", trial.seed,
                     trial.step, index, value, model.status[index]);
    }
}
