/* Prints expressions with their values, so that a node's output can be compared with the host's. */
#ifndef TESTS_LIBC_SHOW_H
#define TESTS_LIBC_SHOW_H

#include "tests/programs/kernel_show.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define NUMBER(expression) (errno = 0, show_number(#expression, (long)(expression)))
#define TEXT(expression)   show_text(#expression, (expression))
#define REAL(expression)   printf("%s: %.12Lg\n", #expression, (long double)(expression))

static inline void show_number(const char *expression, long value)
{
    printf("%s: %ld %s\n", expression, value, value == -1 && errno ? strerrorname_np(errno) : "");
}

static inline void show_text(const char *expression, const char *text)
{
    printf("%s: %s\n", expression, text ? text : "(null)");
}

/* FNV-1a, for results too many to print. */
static inline uint64_t digest(uint64_t so_far, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.*): it does not see that a number has bytes
        so_far = (so_far ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return so_far;
}

static inline int sign_of(long value)
{
    return (value > 0) - (value < 0);
}

/* Ranks share a working directory, so each makes one of its own. */
static inline void enter_own_folder(void)
{
    const char *name = getenv("PMI_RANK") ?: "0";

    if (mkdir(name, S_IRWXU) < 0 || chdir(name) < 0)
        abort();
}

#endif
