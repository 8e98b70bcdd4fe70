/* The parts of the benchmarks' shared library that need no MPI. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "benchmarks/common/cores.h"
#include "benchmarks/common/options.h"
#include "benchmarks/common/samples.h"

static long bytes;
static const struct setting settings[] = {{"bytes", &bytes, 2, 4 * MEBI, "a size"}, {0}};

static long interrupts_in(char *text, int core)
{
    FILE *table = fmemopen(text, strlen(text), "r");
    assert_non_null(table);
    long total = core_interrupts_in(table, core);
    fclose(table);
    return total;
}

static void interrupts_are_summed_down_the_cores_column(void **state)
{
    (void)state;
    char table[] = "           CPU0       CPU1      CPU12\n"
                   "  0:         40          2          5   IO-APIC   2-edge      timer\n"
                   " 24:          7          0          1   PCI-MSI 49152-edge      nic\n"
                   "LOC:       1000        300         20   Local timer interrupts\n"
                   "ERR:          9\n";
    assert_int_equal(interrupts_in(table, 0), 1047);
    assert_int_equal(interrupts_in(table, 1), 302);
    assert_int_equal(interrupts_in(table, 12), 26);
    assert_int_equal(interrupts_in(table, 2), CORES_UNKNOWN);
    assert_int_equal(interrupts_in(table, CORES_UNKNOWN), CORES_UNKNOWN);
}

static void options_and_operands_may_be_mixed(void **state)
{
    (void)state;
    char *words[] = {"first", "--bytes", "3", "second", "--bytes=64K", NULL};
    struct parsed_options parsed = options_parse(settings, NULL, words);
    assert_string_equal(parsed.error, "");
    assert_int_equal(bytes, 65536);
    assert_string_equal(parsed.operands[0], "first");
    assert_string_equal(parsed.operands[1], "second");
    assert_null(parsed.operands[2]);
}

static void bad_numbers_are_refused_with_the_range(void **state)
{
    (void)state;
    char *bad[] = {"", "x", "1", "-4", "5M", "3.5", "4G", "9007199254740992M", NULL};
    for (size_t index = 0; index < sizeof bad / sizeof *bad; index++) {
        char *words[] = {"--bytes", bad[index], NULL};
        struct parsed_options parsed = options_parse(settings, NULL, words);
        assert_non_null(strstr(parsed.error, "--bytes takes a whole number from 2 to 4194304"));
    }
}

static void part_of_a_name_is_no_option(void **state)
{
    (void)state;
    char *words[] = {"--byte=4", NULL};
    struct parsed_options parsed = options_parse(settings, NULL, words);
    assert_non_null(strstr(parsed.error, "unknown option '--byte=4'"));
}

static void a_selection_takes_only_its_whole_words(void **state)
{
    (void)state;
    int place = 0;
    const struct selection selections[] = {{"way", &place, "on|only|off", "a way"}, {0}};
    char *words[] = {"--way", "off", "--bytes=9", "--way=only", NULL};
    assert_string_equal(options_parse(settings, selections, words).error, "");
    assert_int_equal(place, 1);

    char *bad[] = {"", "o", "onl", "only|off", "offer", NULL};
    for (size_t index = 0; index < sizeof bad / sizeof *bad; index++) {
        struct parsed_options parsed =
            options_parse(settings, selections, (char *[]){"--way", bad[index], NULL});
        assert_non_null(strstr(parsed.error, "--way takes one of on|only|off, not '"));
    }
}

static void the_median_is_the_middle_or_between_two(void **state)
{
    (void)state;
    assert_true(samples_median(&(struct samples){3, {9, 1, 4}}) == 4);
    assert_true(samples_median(&(struct samples){4, {9, 1, 4, 2}}) == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interrupts_are_summed_down_the_cores_column),
        cmocka_unit_test(options_and_operands_may_be_mixed),
        cmocka_unit_test(bad_numbers_are_refused_with_the_range),
        cmocka_unit_test(part_of_a_name_is_no_option),
        cmocka_unit_test(a_selection_takes_only_its_whole_words),
        cmocka_unit_test(the_median_is_the_middle_or_between_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
