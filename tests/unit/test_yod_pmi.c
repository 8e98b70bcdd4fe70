/* yod's PMI server. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#include "os/load/keys.h"
#include "os/yod/pmi.h"
#include "tests/unit/small_job.h"

static struct pmi pmi;

static int set_up(void **state __attribute__((unused)))
{
    pmi_open(&pmi, 42, small_job(3, 2));
    return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
    pmi_close(&pmi);
    return 0;
}

static void say(uint32_t rank, const char *request)
{
    pmi_write(&pmi, rank, request, strlen(request));
}

static void assert_heard(uint32_t rank, const char *expected)
{
    char reply[256] = {0};
    pmi_read(&pmi, rank, reply, sizeof reply - 1);
    assert_string_equal(reply, expected);
}

static void requests_and_replies_may_be_cut_anywhere(void **state __attribute__((unused)))
{
    for (const char *c = "cmd=init pmi_version=1 pmi_subversion=1\ncmd=get_universe_size\n"; *c;
         c++)
        pmi_write(&pmi, 1, c, 1);
    char start[4];
    assert_int_equal(pmi_read(&pmi, 1, start, sizeof start), sizeof start);
    assert_heard(1, "response_to_init pmi_version=1 pmi_subversion=1 rc=0\n"
                    "cmd=universe_size rc=0 size=3\n");
    assert_heard(0, "");
    assert_true(pmi.in_use);
}

static void keys_and_values_are_opaque(void **state __attribute__((unused)))
{
    say(0, "cmd=put kvsname=job_42 key=-a value=old\ncmd=put key=-a value=[key=%s]\n");
    assert_heard(0, "cmd=put_result rc=0\ncmd=put_result rc=0\n");
    say(2, "cmd=get kvsname=job_42 key=-a\ncmd=get key=-\n");
    assert_heard(2, "cmd=get_result rc=0 value=[key=%s]\ncmd=get_result rc=-1 msg=key_not_found\n");
    say(1, "cmd=put key=alone\n");
    assert_heard(1, "cmd=put_result rc=-1 msg=bad_key_or_value\n");
}

static void the_mapping_is_known_from_the_start(void **state __attribute__((unused)))
{
    say(0, "cmd=get key=PMI_process_mapping\n");
    assert_heard(0, "cmd=get_result rc=0 value=(vector,(0,1,2),(1,1,1))\n");
}

static void a_barrier_needs_every_rank_each_time(void **state __attribute__((unused)))
{
    for (int round = 0; round < 2; round++) {
        say(0, "cmd=barrier_in\ncmd=barrier_in\n");
        say(2, "cmd=barrier_in\n");
        assert_heard(0, "");
        say(1, "cmd=barrier_in\n");
        for (uint32_t rank = 0; rank < 3; rank++)
            assert_heard(rank, "cmd=barrier_out rc=0\n");
    }
}

static size_t ask_node(const struct job_image *image, const char *request)
{
    char answer[KEYS_ANSWER_BYTES];
    return keys_answer(image, request, strlen(request), answer);
}

static void a_node_answers_only_whole_gets_of_keys_that_fit(void **state __attribute__((unused)))
{
    const size_t room = 24;
    struct job_image *image = allocate(1, sizeof *image + room);
    image->keys.offset = sizeof *image;
    assert_int_equal(ask_node(image, "cmd=get key=a\n"), 0);
    say(0, "cmd=put key=c value=3\ncmd=put key=b value=too-long-to-fit\ncmd=put key=a value=1\n");
    assert_int_equal(pmi_export(&pmi, (struct job_keys *)(image + 1), room), 20);
    assert_int_equal(ask_node(image, "cmd=get key=a\n"), strlen("cmd=get_result rc=0 value=1\n"));
    assert_int_not_equal(ask_node(image, "cmd=get kvsname=job_42 key=c\n"), 0);
    const char *for_yod[] = {"cmd=get key=b\n", "cmd=get key=a",
                             "cmd=get \n",      "cmd=get key=\n",
                             "cmd=put key=a\n", "cmd=get key=c\ncmd=get key=a\n"};
    for (size_t i = 0; i < COUNT_OF(for_yod); i++)
        assert_int_equal(ask_node(image, for_yod[i]), 0);
    free(image);
}

static void the_first_abort_counts_and_is_a_failure(void **state __attribute__((unused)))
{
    say(1, "cmd=abort exitcode=256\n");
    say(2, "cmd=abort exitcode=7\n");
    assert_int_equal(pmi.abort_status, 1);
    assert_string_equal(pmi.abort_reason, "rank 1 aborted the job with code 256");
}

static void only_real_signals_are_noted(void **state __attribute__((unused)))
{
    say(0, "cmd=signal number=1\ncmd=signal number=64\n");
    assert_heard(0, "cmd=signal_result rc=0\ncmd=signal_result rc=0\n");
    say(1, "cmd=signal number=65\ncmd=signal\n");
    assert_heard(1, "cmd=signal_result rc=-1 msg=bad_signal\n"
                    "cmd=signal_result rc=-1 msg=bad_signal\n");
    assert_int_equal(pmi.signals, 1 | 1ULL << 63);
}

static void an_unknown_request_ends_the_job(void **state __attribute__((unused)))
{
    say(0, "cmd=dance\n");
    assert_string_equal(pmi.abort_reason,
                        "rank 0 made a PMI request that yod does not support: dance");
}

static void spawning_ends_the_job(void **state __attribute__((unused)))
{
    say(2, "mcmd=spawn\nnprocs=2\nendcmd\n");
    assert_string_equal(pmi.abort_reason,
                        "rank 2 called MPI_Comm_spawn, and a job cannot start processes");
}

static void a_name_has_one_port_until_it_is_withdrawn(void **state __attribute__((unused)))
{
    say(0, "cmd=publish_name service=a port=first\ncmd=publish_name service=a port=second\n");
    assert_heard(0, "cmd=publish_result rc=0\ncmd=publish_result rc=-1 msg=name_taken\n");
    say(1, "cmd=lookup_name service=a\ncmd=get key=a\n");
    assert_heard(1, "cmd=lookup_result rc=0 port=first\ncmd=get_result rc=-1 msg=key_not_found\n");
    say(1, "cmd=lookup_name service=a b\ncmd=publish_name service=c d port=e\n");
    assert_heard(1, "cmd=lookup_result rc=-1 msg=name_not_found\n"
                    "cmd=publish_result rc=-1 msg=space_in_name_or_port\n");
    say(2, "cmd=unpublish_name service=a\ncmd=unpublish_name service=a\ncmd=lookup_name\n");
    assert_heard(2, "cmd=unpublish_result rc=0\ncmd=unpublish_result rc=-1 msg=name_not_found\n"
                    "cmd=lookup_result rc=-1 msg=name_not_found\n");
}

static void an_endless_request_ends_the_job(void **state __attribute__((unused)))
{
    for (int i = 0; i < 2000; i++)
        say(0, "and on ");
    assert_string_equal(pmi.abort_reason, "rank 0 made an overlong PMI request");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_node_answers_only_whole_gets_of_keys_that_fit, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(requests_and_replies_may_be_cut_anywhere, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(keys_and_values_are_opaque, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_mapping_is_known_from_the_start, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_barrier_needs_every_rank_each_time, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_first_abort_counts_and_is_a_failure, set_up, tear_down),
        cmocka_unit_test_setup_teardown(only_real_signals_are_noted, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_unknown_request_ends_the_job, set_up, tear_down),
        cmocka_unit_test_setup_teardown(spawning_ends_the_job, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_name_has_one_port_until_it_is_withdrawn, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(an_endless_request_ends_the_job, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
