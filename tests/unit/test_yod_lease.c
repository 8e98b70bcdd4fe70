/* What yod shows of a node's console. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <unistd.h>

#include "os/yod/lease.h"

static struct buffer tail_of_console(int lines)
{
    char folder[] = P_tmpdir "/yod consoles XXXXXX";
    const struct lease lease = {.consoles = mkdtemp(folder)};
    char *path = text_of("%s/console-7.log", folder);
    FILE *console = fopen(path, "w");
    assert_non_null(console);
    for (int line = 1; line <= lines; line++)
        fprintf(console, "qk: line %d\r\n", line);
    fclose(console);

    assert_int_equal(lease_console_tail(&lease, 8).length, 0);
    struct buffer tail = lease_console_tail(&lease, 7);
    unlink(path);
    rmdir(folder);
    free(path);
    return tail;
}

static void a_short_console_is_shown_whole(void **state __attribute__((unused)))
{
    struct buffer tail = tail_of_console(2);
    assert_string_equal(tail.bytes, "    qk: line 1\n    qk: line 2\n");
    buffer_free(&tail);
}

static void a_long_console_is_shown_by_its_end(void **state __attribute__((unused)))
{
    struct buffer tail = tail_of_console(5000);
    assert_true(starts_with(tail.bytes, "    qk: line 4961\n"));
    assert_string_equal(strstr(tail.bytes, "4999"), "4999\n    qk: line 5000\n");
    buffer_free(&tail);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_console_is_shown_whole),
        cmocka_unit_test(a_long_console_is_shown_by_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
