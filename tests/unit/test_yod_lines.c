/* The merging of ranks' output, and its queue. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "os/yod/lines.h"

static int ends[2];
static struct output output;
static struct line first, second;
static const char filler[LINE_MAX_BYTES];

static int set_up(void **state __attribute__((unused)))
{
    if (pipe(ends) < 0)
        return -1;
    output = (struct output){0};
    first = second = (struct line){&output, .fd = ends[1]};
    signal(SIGPIPE, SIG_IGN);
    return fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

static int tear_down(void **state __attribute__((unused)))
{
    close(ends[0]);
    line_flush(&first);
    line_flush(&second);
    output_flush(&output, NEVER);
    return close(ends[1]);
}

static void add(struct line *line, const char *text, milliseconds time)
{
    line_add(line, text, strlen(text), time);
}

static void assert_shown(const char *expected)
{
    char text[256] = {0};
    output_flush(&output, 0);
    assert_int_equal(read(ends[0], text, sizeof text - 1), *expected ? (int)strlen(expected) : -1);
    assert_string_equal(text, expected);
}

static void lines_stay_whole(void **state __attribute__((unused)))
{
    add(&first, "one ", 0);
    add(&second, "a\nb\nc", 0);
    add(&first, "two\nthree", 0);
    assert_shown("a\nb\none two\n");
    line_flush(&second);
    assert_shown("c");
}

static void a_prompt_is_due_a_pause_after_it_began(void **state __attribute__((unused)))
{
    add(&first, "working", 5);
    add(&first, "...", 9);
    assert_int_equal(line_due(&first), 5 + LINE_PAUSE);
    add(&first, "\nname? ", 20);
    assert_int_equal(line_due(&first), 20 + LINE_PAUSE);
    add(&first, "\n", 30);
    assert_int_equal(line_due(&first), NEVER);
}

static void the_end_of_a_stdio_block_is_not_a_prompt(void **state __attribute__((unused)))
{
    line_add(&first, filler, 4096, 0);
    assert_int_equal(line_due(&first), NEVER);
    assert_shown("");
}

static void an_endless_line_is_not_hoarded(void **state __attribute__((unused)))
{
    line_add(&first, filler, LINE_MAX_BYTES - 1, 0);
    assert_int_equal(output.queued_bytes, 0);
    add(&first, "x", 0);
    assert_int_equal(output.queued_bytes, LINE_MAX_BYTES);
}

static void a_stalled_reader_does_not_block(void **state __attribute__((unused)))
{
    while (!output_is_full(&output)) {
        output_add(&output, ends[1], filler, sizeof filler);
        output_flush(&output, 0);
    }
    assert_int_equal(output.error, 0);
}

static void a_departed_reader_is_noticed(void **state __attribute__((unused)))
{
    close(ends[0]);
    ends[0] = -1;
    add(&first, "anyone?\n", 0);
    output_flush(&output, 0);
    assert_int_equal(output.error, EPIPE);
    assert_int_equal(output.queued_bytes, 0);
}

static void labels_begin_every_line(void **state __attribute__((unused)))
{
    first.is_labelled = true;
    first.rank = 12;
    add(&first, "a\n\nb", 0);
    add(&first, "c\nd", 0);
    line_flush(&first);
    assert_shown("[12] a\n[12] \n[12] bc\n[12] d\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(labels_begin_every_line, set_up, tear_down),
        cmocka_unit_test_setup_teardown(lines_stay_whole, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_prompt_is_due_a_pause_after_it_began, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_end_of_a_stdio_block_is_not_a_prompt, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(an_endless_line_is_not_hoarded, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_stalled_reader_does_not_block, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_departed_reader_is_noticed, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
