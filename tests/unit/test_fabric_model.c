/* The fabric's settings. */
#include "machine/fabric/model.h"
#include "tests/unit/unit.h"

#include <err.h>
#include <stdio.h>

static const char *const settings[] = {
    "seed=18446744073709551615",
    "stall_seconds=2",
    "torus_x=3",
    "torus_y=4",
    "torus_z=5",
    "wrap_x=1",
    "wrap_y=0",
    "wrap_z=1",
    "hop_ns=6",
    "link_mb_per_s=7",
    "service_ns=8",
    "service_mb_per_s=9",
    "fault_drop=17",
    "fault_corrupt=18",
    "fault_duplicate=19",
    "fault_seed=20",
    "fault_pools=21",
    "fault_timeout_ns=22",
    "doorbell_ns=10",
    "command_ns=11",
    "send_ns=12",
    "receive_ns=13",
    "entry_ns=14",
    "injection_ns=15",
    "injection_mb_per_s=16",
};

static jmp_buf on_refusal;
static char message[100];

/* Stands in for the C library's, which would end the test. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void errx(int status, const char *format, ...)
{
    va_list arguments;

    assert_int_not_equal(status, 0);
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    longjmp(on_refusal, 1);
}

/* Takes the first `count` settings and then `last`, and checks the whole. */
static const char *refusal(size_t count, const char *last)
{
    static struct model model;

    if (setjmp(on_refusal))
        return message;
    model = (struct model){0};
    for (size_t i = 0; i < count; i++)
        model_set(&model, settings[i]);
    model_set(&model, last);
    model_check(&model);
    return "";
}

TEST(each_setting_has_its_own_place)
{
    const struct model expected = {UINT64_MAX,
                                   2,
                                   {3, 4, 5},
                                   {1, 0, 1},
                                   6,
                                   7,
                                   8,
                                   9,
                                   {{17, 18, 19}, 20, NULL},
                                   {21, 22, 0},
                                   .costs = {10, 11, 12, 13, 14},
                                   15,
                                   16};
    struct model model = {0};

    assert_string_equal(refusal(COUNT_OF(settings), "hop_ns=0"), "");
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        model_set(&model, settings[i]);
    assert_memory_equal(&model, &expected, sizeof model);
}

TEST(a_bad_setting_is_named)
{
    static const char *const cases[][2] = {
        {"hop_ns", "hop_ns is not NAME=INTEGER"},
        {"hop_ns=", "hop_ns= is not NAME=INTEGER"},
        {"hop_ns=1.5", "hop_ns=1.5 is not NAME=INTEGER"},
        {"seed=-1", "seed=-1 is not NAME=INTEGER"},
        {"seed=18446744073709551616", "seed=18446744073709551616 is not NAME=INTEGER"},
        {"hop=1", "there is no parameter hop"},
        {"wrap_y=2", "wrap_y must be set to between 0 and 1"},
        {"doorbell_ns=0", "doorbell_ns must be set to between 1 and 1000000000"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(refusal(COUNT_OF(settings), cases[i][0]), cases[i][1]);
}

TEST(a_missing_setting_is_named)
{
    assert_string_equal(refusal(COUNT_OF(settings) - 1, "seed=1"),
                        "injection_mb_per_s must be set to between 1 and 1000000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_setting_has_its_own_place),
        cmocka_unit_test(a_bad_setting_is_named),
        cmocka_unit_test(a_missing_setting_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
