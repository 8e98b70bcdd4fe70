/*
 * Seeded random runs of the library and core, held against the model in model/. A failure names
 * its seed and step. Give the program a seed to repeat that run, or two to try all from one to the
 * other.
 */
#include <stdlib.h>
#include <string.h>

#include "tests/unit/model/trial.h"

#define SEEDS        1000
#define STEPS        400
#define FEWEST_TIMES 10

static unsigned first_seed = 1, last_seed = SEEDS;

static const struct {
    void (*take)(void);
    unsigned weight;
} steps[] = {{step_make_queue, 2},      {step_free_queue, 1}, {step_read_events, 14},
             {step_make_entry, 4},      {step_post, 9},       {step_make_descriptor, 7},
             {step_update, 7},          {step_unlink, 6},     {step_set_access, 2},
             {step_send, 12},           {step_finish, 6},     {step_request_arrives, 25},
             {step_response_arrives, 5}};

/* Each run leans its own way, so some fill the tables and others overflow the queues. */
static void take_steps(void)
{
    unsigned bounds[COUNT_OF(steps)], total = 0, cray_percent = 50 * below(3);

    for (unsigned i = 0; i < COUNT_OF(steps); i++)
        bounds[i] = total += steps[i].weight * (1 + below(3));
    for (trial.step = 0; trial.step < STEPS; trial.step++) {
        unsigned choice = below(total), i = 0;

        while (choice >= bounds[i])
            i++;
        trial.is_cray = below(100) < cray_percent;
        steps[i].take();
        expect_same_state();
    }
}

static void run(unsigned seed)
{
    trial.random = trial.seed = seed;
    for (unsigned i = 0; i < MODEL_MEMORY; i++)
        trial.memory[i] = below(256);
    assert_int_equal(lone_open_as(seed % 2), 0);
    model_open((ptl_process_id_t){LONE_NID, LONE_PID}, LONE_JID, LONE_CAPACITY, trial.memory);
    model_make_queue(lone.eq, LONE_EVENTS);
    compare_begin();
    traffic_begin();

    take_steps();

    traffic_end();
    expect_same_state();
    for (unsigned i = 0; i < model.queue_count; i++)
        while (model.queues[i]->is_live &&
               expect_next_event(model.queues[i]->handle, true) != PTL_EQ_EMPTY)
            continue;
    model_close();
    EXPECT(lone_close(NULL), 0);
}

TEST(the_core_agrees_with_the_model)
{
    for (unsigned seed = first_seed; seed <= last_seed; seed++)
        run(seed);
}

static void assert_often(const char *name, unsigned count)
{
    if (count < FEWEST_TIMES)
        fail_msg("the runs came to %s only %u times", name, count);
}

TEST(the_runs_reached_every_kind_of_outcome)
{
    static const char *const outcomes[] = {
#define X(name) #name,
        MODEL_OUTCOMES(X)
#undef X
    };
    static const int results[] = {
        PTL_OK,         PTL_AC_INDEX_INVALID, PTL_EQ_DROPPED,       PTL_EQ_EMPTY,
        PTL_EQ_INVALID, PTL_EQ_IN_USE,        PTL_MD_ILLEGAL,       PTL_MD_INVALID,
        PTL_MD_IN_USE,  PTL_MD_NO_UPDATE,     PTL_ME_INVALID,       PTL_ME_IN_USE,
        PTL_NO_SPACE,   PTL_ME_LIST_TOO_LONG, PTL_PT_INDEX_INVALID, PTL_PROCESS_INVALID};

    for (unsigned i = 0; i < OUTCOME_COUNT; i++)
        assert_often(outcomes[i], model_outcomes[i]);
    for (unsigned i = 0; i < COUNT_OF(results); i++)
        assert_often(PtlErrorStr(results[i]), trial_results[results[i]]);
    for (unsigned kind = 0; kind < COUNT_OF(trial_events); kind++)
        assert_often(PtlEventKindStr(kind), trial_events[kind]);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_core_agrees_with_the_model),
        cmocka_unit_test(the_runs_reached_every_kind_of_outcome),
    };

    if (count > 1) {
        first_seed = strtoul(arguments[1], NULL, 0);
        last_seed = strtoul(arguments[count - 1], NULL, 0);
        cmocka_set_test_filter("the_core_agrees_with_the_model");
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
