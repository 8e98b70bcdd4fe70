/* The life of a job, against agents that say what each test wants, or nothing at all. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <signal.h>
#include <stdlib.h>

#include "os/yod/launch.h"
#include "tests/unit/small_job.h"

#define RANKS 2 /* one on each node */

static struct options options;
static struct client clients[RANKS];
static struct pmi_client pmi_clients[RANKS];
static struct service io_service;
static struct launch launch;
static struct load_message last_sent;
static uint64_t simulated_ns;

void agents_open(struct agents *agents, struct network *network, uint32_t job,
                 const struct placement *placement, struct job_image *const *images,
                 struct agents_audience audience)
{
    *agents = (struct agents){network, job, placement, images, .audience = audience};
}

void agents_close(struct agents *agents __attribute__((unused)))
{
}

void agents_send(struct agents *agents __attribute__((unused)), struct load_message message)
{
    last_sent = message;
}

void service_end_rank(struct service *service, uint32_t rank)
{
    service->clients[rank].ended = true;
}

uint64_t simulation_now(const struct simulation *simulation)
{
    return simulation->exact ? simulated_ns : 0;
}

void simulation_note_start(struct simulation *simulation)
{
    simulation->started = true;
}

void simulation_note_end(struct simulation *simulation)
{
    simulation->ended = true;
}

static int set_up(void **state __attribute__((unused)))
{
    memset(clients, 0, sizeof clients);
    memset(pmi_clients, 0, sizeof pmi_clients);
    io_service = (struct service){.clients = clients, .streams.pmi.clients = pmi_clients};
    options.time_limit = 0;
    launch_begin(&launch, &options, &io_service, small_job(RANKS, 1), NULL);
    return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
    launch_close(&launch);
    free(launch.verdict.reason);
    return 0;
}

static void hear(struct load_message message)
{
    launch.agents.audience.message(&launch, &message);
    launch_progress(&launch, &(struct waits){0});
}

static void hear_all(enum load_kind kind)
{
    for (uint32_t node = 0; node < RANKS; node++)
        hear((struct load_message){kind, .node = node});
}

static void end_rank(uint32_t rank, uint8_t status, uint8_t signal)
{
    hear((struct load_message){LOAD_RANK_ENDED, .node = rank,
                               .ended = {rank, status, .signal = signal}});
}

static void pass_deadline(void)
{
    assert_int_not_equal(launch.deadline, NEVER);
    launch.deadline = 0;
    launch_progress(&launch, &(struct waits){0});
}

static void assert_signal_sent(int signal)
{
    assert_int_equal(last_sent.kind, LOAD_SIGNAL);
    assert_int_equal(last_sent.signal.set, 1ULL << (signal - 1));
}

static void assert_verdict(int status, const char *reason)
{
    assert_int_equal(launch.verdict.status, status);
    assert_string_equal(launch.verdict.reason, reason);
}

static void a_good_job_frees_its_nodes(void **state __attribute__((unused)))
{
    hear_all(LOAD_READY);
    assert_int_equal(last_sent.kind, LOAD_START);
    end_rank(0, 0, 0);
    end_rank(0, 0, 0);
    assert_int_equal(launch.deadline, NEVER);
    end_rank(1, 0, 0);
    assert_int_equal(last_sent.kind, LOAD_END);
    hear_all(LOAD_IDLE);
    assert_int_equal(launch.phase, PHASE_OVER);
    assert_false(launch.verdict.decided);
}

static void a_silent_node_is_named(void **state __attribute__((unused)))
{
    hear((struct load_message){LOAD_READY, .node = 0});
    hear((struct load_message){LOAD_READY, .node = 0});
    pass_deadline();
    assert_int_equal(last_sent.kind, LOAD_END);
    pass_deadline();
    assert_int_equal(launch.phase, PHASE_OVER);
    assert_verdict(STATUS_NOT_STARTED, "node 9 did not load the job in time");
}

static void a_refusal_starts_nothing(void **state __attribute__((unused)))
{
    hear((struct load_message){LOAD_REFUSED, .refused = {LOAD_NO_MEMORY, 3 * MIB + 1, 3 * MIB}});
    hear_all(LOAD_READY);
    assert_int_equal(last_sent.kind, LOAD_END);
    assert_verdict(STATUS_NOT_STARTED, "too little memory: the job needs 4 MiB on node 5, "
                                       "which has 3 MiB free (see -memory)");
}

static void every_step_after_a_failure_is_bounded(void **state __attribute__((unused)))
{
    hear_all(LOAD_READY);
    end_rank(1, 3, 0);
    pass_deadline();
    assert_signal_sent(SIGKILL);
    pass_deadline();
    assert_int_equal(last_sent.kind, LOAD_END);
    pass_deadline();
    assert_int_equal(launch.phase, PHASE_OVER);
    assert_verdict(3, "rank 1 exited with status 3");
}

static void ranks_past_finalize_are_left_to_finish(void **state __attribute__((unused)))
{
    hear_all(LOAD_READY);
    pmi_clients[0].finalized = true;
    end_rank(1, 3, 0);
    pass_deadline();
    assert_int_equal(last_sent.kind, LOAD_START);
    assert_int_equal(launch.deadline, NEVER);
}

static void a_rank_that_left_before_mpi_began_is_missed(void **state __attribute__((unused)))
{
    hear_all(LOAD_READY);
    end_rank(1, 0, 0);
    io_service.streams.pmi.in_use = true;
    launch_progress(&launch, &(struct waits){0});
    pass_deadline();
    assert_signal_sent(SIGKILL);
    assert_verdict(STATUS_FAILED, "rank 1 exited without calling MPI_Finalize");
}

static void a_barrier_that_cannot_open_ends_the_job(void **state __attribute__((unused)))
{
    hear_all(LOAD_READY);
    end_rank(1, 0, 0);
    assert_int_equal(launch.phase, PHASE_RUNNING);
    pmi_clients[0].in_barrier = true;
    io_service.streams.pmi.in_barrier = 1;
    launch_progress(&launch, &(struct waits){0});
    assert_signal_sent(SIGKILL);
    assert_verdict(STATUS_FAILED, "rank 1 exited while others wait in a barrier");
}

static void a_panic_ends_the_job_without_that_node(void **state __attribute__((unused)))
{
    hear_all(LOAD_READY);
    launch.agents.audience.loss(&launch, 1, NIC_LOST_PANIC);
    launch.agents.audience.loss(&launch, 1, NIC_LOST_GONE);
    assert_signal_sent(SIGKILL);
    end_rank(0, 0, SIGKILL);
    hear((struct load_message){LOAD_IDLE, .node = 0});
    assert_int_equal(launch.phase, PHASE_OVER);
    assert_verdict(STATUS_FAILED, "the kernel of node 9 has panicked");
    assert_true(launch.verdict.show_console);
}

static void interrupts_escalate(void **state __attribute__((unused)))
{
    hear_all(LOAD_READY);
    launch_signal(&launch, SIGINT);
    assert_signal_sent(SIGINT);
    launch_signal(&launch, SIGINT);
    assert_signal_sent(SIGKILL);
    launch_signal(&launch, SIGINT);
    assert_int_equal(last_sent.kind, LOAD_END);
    launch_signal(&launch, SIGINT);
    assert_int_equal(launch.phase, PHASE_OVER);
    assert_verdict(130, "the job was ended by signal 2 (SIGINT)");
}

static void only_the_signals_that_end_a_job_overtake_receipts(void **state __attribute__((unused)))
{
    hear_all(LOAD_READY);
    launch_signal(&launch, SIGUSR1);
    launch_progress(&launch, &(struct waits){0});
    launch_signal(&launch, SIGUSR2);
    hear((struct load_message){LOAD_RECEIPT, .node = 0});
    assert_signal_sent(SIGUSR1);
    hear((struct load_message){LOAD_RECEIPT, .node = 1});
    assert_signal_sent(SIGUSR2);
    assert_int_equal(io_service.streams.pmi.barriers_opened, 0);
    launch_signal(&launch, SIGUSR1);
    launch_signal(&launch, SIGTERM);
    assert_int_equal(last_sent.signal.set, 1 << (SIGUSR1 - 1) | 1 << (SIGTERM - 1));
}

static void an_ignored_interrupt_escalates_by_itself(void **state __attribute__((unused)))
{
    hear_all(LOAD_READY);
    launch_signal(&launch, SIGTERM);
    end_rank(0, 0, SIGTERM);
    assert_signal_sent(SIGTERM);
    pass_deadline();
    assert_signal_sent(SIGKILL);
}

static void the_time_limit_counts_from_the_start_and_fails_the_job(void **state
                                                                   __attribute__((unused)))
{
    options.time_limit = 3600;
    assert_int_equal(io_service.simulation.time_limit, 0);
    hear_all(LOAD_READY);
    assert_in_range(io_service.simulation.time_limit - now(), 1, 3600 * SECOND);
    io_service.simulation.time_limit = 1;
    launch_progress(&launch, &(struct waits){0});
    assert_signal_sent(SIGTERM);
    end_rank(0, 0, 0);
    pass_deadline();
    assert_signal_sent(SIGKILL);
    assert_verdict(STATUS_TIMED_OUT, "the job was ended at its time limit of 3600 s");
}

static void the_exact_clock_has_its_own_date_and_grace(void **state __attribute__((unused)))
{
    io_service.simulation.exact = true;
    hear_all(LOAD_READY);
    assert_int_equal(last_sent.start.epoch_ns, 1199145600 * NANOSECONDS_PER_SECOND);
    end_rank(1, 3, 0);
    simulated_ns += 99 * NANOSECONDS_PER_MILLISECOND;
    pass_deadline();
    assert_int_equal(launch.phase, PHASE_GRACE);
    assert_null(io_service.simulation.unrepeatable);
    simulated_ns += NANOSECONDS_PER_MILLISECOND;
    pass_deadline();
    assert_signal_sent(SIGKILL);
    assert_non_null(io_service.simulation.unrepeatable);
    assert_false(io_service.simulation.ended);
    end_rank(0, 0, SIGKILL);
    assert_true(io_service.simulation.ended);
}

static void grace_ends_if_the_exact_clock_stands_still(void **state __attribute__((unused)))
{
    io_service.simulation.exact = true;
    hear_all(LOAD_READY);
    end_rank(1, 3, 0);
    pass_deadline();
    assert_signal_sent(SIGKILL);
}

static void a_stalled_emulator_is_named(void **state __attribute__((unused)))
{
    hear_all(LOAD_READY);
    launch.agents.audience.loss(&launch, 1, NIC_LOST_STALLED);
    assert_signal_sent(SIGKILL);
    assert_verdict(STATUS_FAILED, "the emulator of node 9 has stalled, and was given up");
}

static char *judge(uint64_t outer_ms, uint64_t inner_ms, uint64_t idle_ms)
{
    const uint64_t ms = NANOSECONDS_PER_MILLISECOND;
    const struct drift drift = {.start_ns = 5000 * ms, .end_ns = 6000 * ms};
    return drift_check(&drift, idle_ms * ms, 7, &(struct load_idle){outer_ms * ms, inner_ms * ms});
}

static void only_a_wrong_clock_is_blamed(void **state __attribute__((unused)))
{
    assert_null(judge(0, 0, 6001));
    assert_null(judge(990, 1010, 6001));
    assert_null(judge(60000, 1, 90000)); /* a true clock, and messages that took ages */
    char *fast = judge(1030, 1030, 6001);
    char *slow = judge(970, 970, 6001);
    assert_true(starts_with(fast, "the clock of node 7 runs fast"));
    assert_true(starts_with(slow, "the clock of node 7 runs slow"));
    assert_non_null(strstr(slow, "0.970 s in at least 1.000 s"));
    free(fast);
    free(slow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_time_limit_counts_from_the_start_and_fails_the_job,
                                        set_up, tear_down),
        cmocka_unit_test(only_a_wrong_clock_is_blamed),
        cmocka_unit_test_setup_teardown(the_exact_clock_has_its_own_date_and_grace, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(grace_ends_if_the_exact_clock_stands_still, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_stalled_emulator_is_named, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_good_job_frees_its_nodes, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_silent_node_is_named, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_refusal_starts_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(every_step_after_a_failure_is_bounded, set_up, tear_down),
        cmocka_unit_test_setup_teardown(ranks_past_finalize_are_left_to_finish, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_rank_that_left_before_mpi_began_is_missed, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_barrier_that_cannot_open_ends_the_job, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_panic_ends_the_job_without_that_node, set_up, tear_down),
        cmocka_unit_test_setup_teardown(interrupts_escalate, set_up, tear_down),
        cmocka_unit_test_setup_teardown(only_the_signals_that_end_a_job_overtake_receipts, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(an_ignored_interrupt_escalates_by_itself, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
