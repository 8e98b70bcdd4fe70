/* yod's command line, and the environment that follows from it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <envz.h>
#include <stdlib.h>
#include <string.h>

#include "os/yod/environment.h"
#include "os/yod/noise.h"
#include "os/yod/option_table.h"
#include "os/yod/options.h"
#include "os/yod/support.h"

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

static struct options parsed(char **words)
{
    struct options options;
    assert_null(options_parse(&options, words));
    return options;
}

static void assert_refused(char **words, const char *expected)
{
    struct options options;
    char *complaint = options_parse(&options, words);
    assert_non_null(complaint);
    assert_string_equal(complaint, expected);
    free(complaint);
}

static void defaults(void **state __attribute__((unused)))
{
    struct options options = parsed(WORDS("a.out"));
    assert_int_equal(options.part_count, 1);
    assert_int_equal(options.target, TARGET_CNW);
    assert_false(options.accelerated || options.exact_clock);
    assert_int_equal(options.part.stack_bytes, 16 * MIB);
}

static void synonyms_and_prefixes(void **state __attribute__((unused)))
{
    assert_int_equal(parsed(WORDS("-np", "7", "a.out")).part.ranks, 7);
    assert_int_equal(parsed(WORDS("-si", "7", "a.out")).part.ranks, 7);
    assert_int_equal(parsed(WORDS("-ta", "linux", "a.out")).target, TARGET_CNL);
    assert_int_equal(parsed(WORDS("-ta", "catamount", "a.out")).target, TARGET_CNW);
    assert_int_equal(parsed(WORDS("-sz", "8", "-VN", "a.out")).part.ranks_per_node, 2);
    assert_int_equal(parsed(WORDS("--help")).action, ACTION_HELP);
    assert_int_equal(parsed(WORDS("-Ve")).action, ACTION_VERSION);
    assert_refused(WORDS("-m", "1G", "a.out"), "-m could be -memory or -machine");
}

static void what_follows_the_program_is_its_own(void **state __attribute__((unused)))
{
    char **words = WORDS("--", "-odd", "-sz", "2");
    struct options options = parsed(words);
    assert_ptr_equal(options.part.command, words + 1);
    assert_int_equal(parsed(WORDS("a.out", "-sz", "2")).part.ranks, 0);
}

static void any_number_of_ranks_on_a_node(void **state __attribute__((unused)))
{
    assert_int_equal(parsed(WORDS("-VN3", "a.out")).part.ranks_per_node, 3);
    assert_int_equal(parsed(WORDS("--VN128", "a.out")).part.ranks_per_node, 128);
    assert_refused(WORDS("-VN0", "a.out"),
                   "-VN needs a number of ranks for each node, 1 or more, not '0'");
    assert_refused(WORDS("-VNx", "a.out"), "unknown option -VNx");
}

static void sizes(void **state __attribute__((unused)))
{
    assert_int_equal(parsed(WORDS("-memory", "4096", "a.out")).memory_bytes, 4096);
    assert_int_equal(parsed(WORDS("-memory", "512m", "a.out")).memory_bytes, 512 * MIB);
    assert_int_equal(parsed(WORDS("-memory", "8GiB", "a.out")).memory_bytes, 8192 * MIB);
}

static void seeds(void **state __attribute__((unused)))
{
    assert_false(parsed(WORDS("a.out")).seeded);
    assert_true(parsed(WORDS("-clock", "exact", "a.out")).seeded);
    assert_int_equal(parsed(WORDS("-clock", "exact", "a.out")).seed, 1);
    assert_int_equal(parsed(WORDS("-seed", "0", "a.out")).seed, 0);
    assert_int_equal(parsed(WORDS("-seed", "4294967295", "a.out")).seed, UINT32_MAX);
    char *bad[] = {"", "-0", "1.5", "4294967296", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        char *expected = text_of("-seed needs a number from 0 to 4294967295, not '%s'", bad[i]);
        assert_refused(WORDS("-seed", bad[i], "a.out"), expected);
        free(expected);
    }
}

static void noise(void **state __attribute__((unused)))
{
    struct options options = parsed(WORDS("-noise", "2.5kHz:25us:aligned:ranks=2-8/3", "a.out"));
    struct job_noise expected = {400000, 25000, 2, 8, 3, true};
    assert_memory_equal(&options.noise[0], &expected, sizeof expected);
    assert_int_equal(options.noise[1].period_ns, 0);

    options = parsed(WORDS("-noise", "catamount:ranks=5", "a.out"));
    struct job_noise tick = {100000000, 0, 5, 5, 1, false},
                     pct = {1000000000, 10000, 5, 5, 1, false};
    assert_memory_equal(&options.noise[0], &tick, sizeof tick);
    assert_memory_equal(&options.noise[1], &pct, sizeof pct);
}

static void bad_noise(void **state __attribute__((unused)))
{
    char *bad[] = {"",
                   "10Hz",
                   "10:5us",
                   "0Hz:1us",
                   "60kHz:1us",
                   "1kHz:501us",
                   "1Hz:1us:ranks=3-2",
                   "1Hz:1us:ranks=1-2/0",
                   "1Hz:1us:",
                   "1Hz:-1us",
                   "1e999Hz:1us",
                   "catamount:loud"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        char *expected = text_of("-noise needs " NOISE_SYNTAX ", not '%s'", bad[i]);
        assert_refused(WORDS("-noise", bad[i], "a.out"), expected);
        free(expected);
    }
    assert_refused(WORDS("-noise", "catamount", "-target", "cnl", "a.out"),
                   "-noise needs -target cnw: Linux makes noise of its own");
}

static void bad_numbers(void **state __attribute__((unused)))
{
    char *bad[] = {"", "0", "-1", " 1", "1.5", "1x", "2GG", "99999999999T", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        char *expected = text_of("-memory needs a size such as 512M or 2G, not '%s'", bad[i]);
        assert_refused(WORDS("-memory", bad[i], "a.out"), expected);
        free(expected);
    }
    assert_refused(WORDS("-sz", "4294967297", "a.out"),
                   "-sz needs a number of ranks from 1 to 2147483647, or all, not '4294967297'");
}

static void bad_command_lines(void **state __attribute__((unused)))
{
    assert_refused(WORDS("-SN"), "no program was named");
    assert_refused(WORDS("-"), "unknown option -");
    assert_refused(WORDS("-portals"), "-portals needs gp or ap");
    assert_refused(WORDS("-clock", "cuckoo"), "-clock needs wall or exact, not 'cuckoo'");
    assert_refused(WORDS("-portals", "ap", "-target", "cnl", "a.out"),
                   "-portals ap needs -target cnw: Linux nodes have generic Portals only");
}

static void assert_setting(char **words, char **inherited, const char *name, const char *expected)
{
    struct options options = parsed(words);
    struct environment environment = environment_for_part(&options, options.parts, inherited);
    environment_finish(&environment, &options, options.parts, options.part.ranks, true);
    const char *value = envz_get(environment.strings, environment.length, name);
    assert_string_equal(value ? value : "unset", expected);
    free(environment.strings);
}

static void users_settings_win_but_not_over_the_launchers(void **state __attribute__((unused)))
{
    char **words = WORDS("-sz", "3", "a.out");
    char **inherited = WORDS("MALLOC_ARENA_MAX=9", "PMI_SIZE=9", "PMI_PORT=9", "CNW_FABRIC=x");
    assert_setting(words, inherited, "MALLOC_ARENA_MAX", "9");
    assert_setting(words, inherited, "PMI_SIZE", "3");
    assert_setting(words, inherited, "PMI_PORT", "unset");
    assert_setting(words, inherited, "CNW_FABRIC", "unset");
}

static void setenv_wins_over_what_is_inherited(void **state __attribute__((unused)))
{
    char **words = WORDS("-setenv", "A=x=y", "-setenv", "B=", "-setenv", "PMI_RANK=9", "a.out");
    assert_setting(words, WORDS("A=1"), "A", "x=y");
    assert_setting(words, WORDS("B=1"), "B", "");
    assert_setting(words, WORDS("B=1"), "PMI_RANK", "unset");
    assert_refused(WORDS("-setenv", "A", "a.out"),
                   "-setenv needs NAME=value, at most 64 times, not 'A'");
}

static void tuned_linux_is_not_handicapped(void **state __attribute__((unused)))
{
    char **tuned = WORDS("-target", "cnl-tuned", "a.out");
    char *nothing[] = {NULL};
    assert_setting(WORDS("-target", "cnl", "a.out"), nothing, "MPIR_CVAR_NOLOCAL", "1");
    assert_setting(tuned, nothing, "MPIR_CVAR_NOLOCAL", "unset");
    assert_setting(tuned, nothing, "MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_NUM_CELLS", "unset");
    assert_setting(tuned, nothing, "MPIR_CVAR_SHM_SYMHEAP_RETRY", "unset");
    assert_setting(tuned, nothing, "MPIR_CVAR_CH4_CMA_ENABLE", "1");
}

static void ranks_rest_as_their_clock_allows(void **state __attribute__((unused)))
{
    char **full = WORDS("-clock", "exact", "-target", "cnl", "-sz", "2", "-VN", "a.out");
    char **tuned = WORDS("-clock", "exact", "-target", "cnl-tuned", "-sz", "2", "-VN", "a.out");
    char **alone = WORDS("-clock", "exact", "-target", "cnl-tuned", "-sz", "2", "a.out");
    char *nothing[] = {NULL};
    assert_setting(WORDS("a.out"), nothing, "CNW_REST", "1");
    assert_setting(full, nothing, "CNW_REST", "exact");
    assert_setting(alone, nothing, "CNW_REST", "exact");
    assert_setting(tuned, nothing, "CNW_REST", "exact-shared");
    assert_setting(full, WORDS("MPIR_CVAR_NOLOCAL=0"), "CNW_REST", "exact-shared");
}

/* The help for -F says so. */
static void a_load_file_takes_the_options_above_it(void **state __attribute__((unused)))
{
    bool is_above = true;
    for (const struct option *option = option_table; option->name; option++) {
        is_above = is_above && strcmp(option->name, "F") != 0;
        assert_int_equal(option->is_for_part, is_above);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults),
        cmocka_unit_test(synonyms_and_prefixes),
        cmocka_unit_test(what_follows_the_program_is_its_own),
        cmocka_unit_test(any_number_of_ranks_on_a_node),
        cmocka_unit_test(a_load_file_takes_the_options_above_it),
        cmocka_unit_test(sizes),
        cmocka_unit_test(seeds),
        cmocka_unit_test(noise),
        cmocka_unit_test(bad_noise),
        cmocka_unit_test(bad_numbers),
        cmocka_unit_test(bad_command_lines),
        cmocka_unit_test(users_settings_win_but_not_over_the_launchers),
        cmocka_unit_test(setenv_wins_over_what_is_inherited),
        cmocka_unit_test(tuned_linux_is_not_handicapped),
        cmocka_unit_test(ranks_rest_as_their_clock_allows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
