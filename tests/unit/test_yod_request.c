/* Load files, mpiexec's spelling and the site's defaults. */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "os/yod/request.h"
#include "tests/unit/saved_file.h"

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

static struct request request;

static int forget(void **state __attribute__((unused)))
{
    request_free(&request);
    request = (struct request){0};
    unsetenv("YOD_TIME_LIMIT");
    return setenv("CNW_XT_CONF", "/dev/null", 1);
}

static const struct part *parts_of(char **words)
{
    request_free(&request);
    assert_string_equal(request_read(&request, words) ?: "", "");
    return request.options.parts;
}

static void assert_refused(char **words, const char *expected)
{
    request_free(&request);
    char *complaint = request_read(&request, words);
    assert_string_equal(complaint ?: "", expected);
    free(complaint);
}

static void assert_command(const struct part *part, char **expected)
{
    char **word = part->command;
    for (; *expected; expected++)
        assert_string_equal(*word++ ?: "(the end)", *expected);
    assert_null(*word);
}

TEST(the_size_follows_from_the_list_or_is_one)
{
    const struct part *part = parts_of(WORDS("yod", "-VN32", "a.out"));
    assert_true(part->ranks == 1 && part->ranks_per_node == 1 && !part->takes_all);
    part = parts_of(WORDS("yod", "-VN32", "-list", "4,9..12", "a.out"));
    assert_true(part->takes_all && part->needs_whole_list && part->ranks_per_node == 32);
    assert_false(parts_of(WORDS("yod", "-list", "4,9", "-sz", "all", "a.out"))->needs_whole_list);
    part = parts_of(WORDS("yod", "-list", "4,9..12", "-sz", "2", "a.out"));
    assert_true(part->ranks == 2 && !part->takes_all);
    assert_true(parts_of(WORDS("yod", "-sz", "all", "a.out"))->takes_all);
}

TEST(each_line_is_a_program_with_options_of_its_own)
{
    char *file = SAVE("# coupled run\n\n  yod -sz 6 -VN3 -heap 1G ./ocean grid.in  # the sea\n"
                      "-list 7..8 -setenv 'A=b c' \"./my ice\" '' a\\ b \"\\\"\\n\" $x#y\nalone");
    const struct part *parts = parts_of(WORDS("yod", "-sz", "9", "-VN2", "-d", "2", "-F", file));
    assert_int_equal(request.options.part_count, 3);
    assert_true(parts[0].ranks == 6 && parts[0].ranks_per_node == 3 && parts[0].depth == 2);
    assert_command(&parts[0], WORDS("./ocean", "grid.in"));
    assert_true(parts[1].takes_all && parts[1].ranks_per_node == 2 && parts[1].heap_bytes == 0);
    assert_string_equal(parts[1].settings[0], "A=b c");
    assert_command(&parts[1], WORDS("./my ice", "", "a b", "\"\\n", "$x#y"));
    assert_true(parts[2].ranks == 1 && !parts[2].list && parts[2].setting_count == 0);
}

TEST(the_command_lines_list_serves_lines_that_have_none)
{
    const struct part *parts = parts_of(WORDS("yod", "-list", "1..5", "-F", SAVE("a\n-sz 2 b\n")));
    assert_true(parts[0].ranks == 1 && !parts[0].takes_all && parts[1].ranks == 2);
    assert_string_equal(parts[1].list, "1..5");
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
#define AS(literal) {literal, sizeof(literal) - 1}
    static const struct {
        const char *bytes;
        size_t length;
    } forms[] = {
        AS("x é\ny\n"),
        AS("\xef\xbb\xbfx é\r\ny\r\n"),
        AS("x\té \ry"),
        AS("\xff\xfex\0 \0\xe9\0\r\0\n\0y\0"),
        AS("\xfe\xff\0x\0 \0\xe9\0\n\0y"),
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        char *file = save_bytes(forms[i].bytes, forms[i].length);
        const struct part *parts = parts_of(WORDS("yod", "-F", file));
        assert_command(&parts[0], WORDS("x", "é"));
        assert_command(&parts[1], WORDS("y"));
    }
}

TEST(a_bad_load_file_is_refused_by_its_line)
{
    char **words = WORDS("yod", "-F", SAVED_PATH);
    SAVE("a\r\n\r\n-sz 2\r\n");
    assert_refused(words, SAVED_PATH ", line 3: no program was named");
    SAVE("a 'b");
    assert_refused(words, SAVED_PATH ", line 1: a ' is not closed");
    SAVE("-clock exact a");
    assert_refused(words, SAVED_PATH ", line 1: -clock is for the whole job, so it belongs before "
                                     "the first program or -F");
    SAVE("# nothing");
    assert_refused(words, SAVED_PATH " names no program");
    SAVE("\177ELF\0\0");
    assert_refused(words, SAVED_PATH " is not text; save it as UTF-8");
    assert_refused(WORDS("yod", "-F", "/dev/zero"), "/dev/zero is longer than 1 MiB");
    assert_refused(WORDS("yod", "-F", "/"), "cannot read /: Is a directory");
    assert_refused(WORDS("yod", "-F", "x", "a.out"),
                   "-F names the programs, so a.out cannot follow it (see yod -help)");
}

TEST(a_job_has_up_to_32_programs)
{
    char lines[2 * (MOST_PARTS + 1)];
    for (size_t i = 0; i < sizeof lines; i++)
        lines[i] = i % 2 ? '\n' : 'a';
    parts_of(WORDS("yod", "-F", save_bytes(lines, sizeof lines - 2)));
    assert_int_equal(request.options.part_count, MOST_PARTS);
    assert_refused(WORDS("yod", "-F", save_bytes(lines, sizeof lines)),
                   SAVED_PATH ", line 33: a job has at most 32 programs");
}

TEST(mpiexec_is_another_spelling)
{
    const struct part *parts = parts_of(WORDS("/bin/mpiexec", "-l", "-genv", "A", "b", "-n", "6",
                                              "-ppn", "3", "a", "-ppn", "1", ":", "-n", "4", "b"));
    assert_true(request.options.label && request.options.part_count == 2);
    assert_true(parts[0].ranks == 6 && parts[0].ranks_per_node == 3 && parts[1].ranks == 4);
    assert_command(&parts[0], WORDS("a", "-ppn", "1"));
    assert_string_equal(parts[1].settings[0], "A=b");
    assert_command(parts_of(WORDS("yod", "a", ":", "b")), WORDS("a", ":", "b"));
    assert_refused(WORDS("mpiexec", "a", ":"), "no program was named (see yod -help)");
}

TEST(the_default_mode_comes_from_xt_conf)
{
    char **words = WORDS("yod", "-sz", "8", "a.out");
    assert_int_equal(parts_of(words)->ranks_per_node, 1);
    setenv("CNW_XT_CONF", SAVE("OTHER=1\nYOD_DEFAULT_MODE=SN\nexport YOD_DEFAULT_MODE=\"VN4\" # x"),
           1);
    assert_int_equal(parts_of(words)->ranks_per_node, 4);
    SAVE("yod_default_mode = vn\r\n");
    assert_int_equal(parts_of(words)->ranks_per_node, 2);
    SAVE("YOD_DEFAULT_MODE=dual");
    assert_refused(words, SAVED_PATH ", line 1: YOD_DEFAULT_MODE must be SN, VN, or VNn as in VN4, "
                                     "not 'dual'");
    assert_int_equal(parts_of(WORDS("yod", "-sz", "8", "-SN", "a.out"))->ranks_per_node, 1);
}

TEST(the_option_wins_over_the_variable_of_the_time_limit)
{
    setenv("YOD_TIME_LIMIT", "30", 1);
    parts_of(WORDS("yod", "a.out"));
    assert_int_equal(request.options.time_limit, 30);
    parts_of(WORDS("yod", "-tlimit", "0", "a.out"));
    assert_int_equal(request.options.time_limit, 0);
    setenv("YOD_TIME_LIMIT", "1h", 1);
    assert_refused(WORDS("yod", "a.out"),
                   "YOD_TIME_LIMIT must be a number of seconds, or 0 for no limit, not '1h'");
}

#define REQUEST_TEST(name) cmocka_unit_test_setup_teardown(name, forget, forget)

int main(void)
{
    const struct CMUnitTest tests[] = {
        REQUEST_TEST(the_size_follows_from_the_list_or_is_one),
        REQUEST_TEST(each_line_is_a_program_with_options_of_its_own),
        REQUEST_TEST(the_command_lines_list_serves_lines_that_have_none),
        REQUEST_TEST(a_file_reads_the_same_however_it_was_saved),
        REQUEST_TEST(a_bad_load_file_is_refused_by_its_line),
        REQUEST_TEST(a_job_has_up_to_32_programs),
        REQUEST_TEST(mpiexec_is_another_spelling),
        REQUEST_TEST(the_default_mode_comes_from_xt_conf),
        REQUEST_TEST(the_option_wins_over_the_variable_of_the_time_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
