/* The small printf, against the C library's. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/lib/format.h"

#define ASSERT_AS_PRINTF(...)                                                                      \
    do {                                                                                           \
        char ours[128], theirs[128];                                                               \
        assert_int_equal(format(ours, sizeof ours, __VA_ARGS__),                                   \
                         snprintf(theirs, sizeof theirs, __VA_ARGS__));                            \
        assert_string_equal(ours, theirs);                                                         \
    } while (0)

static void it_agrees_with_printf(void **state __attribute__((unused)))
{
    ASSERT_AS_PRINTF("plain");
    ASSERT_AS_PRINTF("[%s] [%6s] [%2s] [%s]", "a", "bc", "def", "");
    ASSERT_AS_PRINTF("%u %x %lu %lx", 0U, UINT32_MAX, UINT64_MAX, UINT64_MAX);
    for (uint64_t number = 1; number < UINT64_MAX / 7; number *= 7)
        ASSERT_AS_PRINTF("%10lu|%016lx|%05u|%3x", number, number, (unsigned)number,
                         (unsigned)number);
}

static void text_is_cut_to_fit(void **state __attribute__((unused)))
{
    const char whole[] = "node 00042 is ready";

    for (size_t size = 1; size <= sizeof whole; size++) {
        char *text = malloc(size); /* so that a byte too many is caught */

        assert_int_equal(format(text, size, "node %05u is %s", 42, "ready"), size - 1);
        assert_int_equal(strlen(text), size - 1);
        assert_memory_equal(text, whole, size - 1);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_printf),
        cmocka_unit_test(text_is_cut_to_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
