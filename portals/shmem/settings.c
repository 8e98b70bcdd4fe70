/* The environment's variables. */
#include "portals/shmem/library.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#define USUAL_HEAP_BYTES (32UL << 20)
#define MOST_HEAP_BYTES  (1UL << 46)
#define UNITS            "kmgt"
#define BITS_PER_UNIT    10

static bool is_set(const char *name, const char *older_name)
{
    return getenv(name) || getenv(older_name);
}

/* Reads a size such as 1.5G, whatever the locale. Returns a negative one if the text is not that.
 */
static double read_size(const char *text)
{
    double size = 0, divisor = 1;
    bool has_digit = false, has_point = false;

    for (; isdigit((unsigned char)*text) || (*text == '.' && !has_point); text++) {
        if (*text == '.') {
            has_point = true;
            continue;
        }
        has_digit = true;
        size = 10 * size + (*text - '0');
        divisor *= has_point ? 10 : 1;
    }
    const char *unit = *text ? strchr(UNITS, tolower((unsigned char)*text)) : NULL;

    if (unit) {
        size *= (double)(1UL << BITS_PER_UNIT * (strlen(UNITS) - strlen(unit) + 1));
        text++;
    }
    text += *text == 'b' || *text == 'B';
    return has_digit && !*text ? size / divisor : -1;
}

size_t sma_wanted_heap_bytes(const char *routine)
{
    static const char *const names[] = {"SHMEM_SYMMETRIC_SIZE", "SMA_SYMMETRIC_SIZE",
                                        "XT_SYMMETRIC_HEAP_SIZE"};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *text = getenv(names[i]);

        if (!text)
            continue;
        double size = read_size(text);

        if (!(size >= 0 && size <= MOST_HEAP_BYTES))
            sma_fail(routine, "%s is '%.40s', not a size up to 64T such as 4096, 64M or 1.5G",
                     names[i], text);
        return (size_t)size + ((double)(size_t)size < size);
    }
    return USUAL_HEAP_BYTES;
}

bool sma_is_debugging(void)
{
    return is_set("SHMEM_DEBUG", "SMA_DEBUG");
}

void sma_announce(const char *routine)
{
    if (sma.pe != 0)
        return;
    if (is_set("SHMEM_VERSION", "SMA_VERSION"))
        sma_say(routine, "%s, OpenSHMEM %d.%d", SHMEM_VENDOR_STRING, SHMEM_MAJOR_VERSION,
                SHMEM_MINOR_VERSION);
    if (!is_set("SHMEM_INFO", "SMA_INFO"))
        return;
    sma_say(routine, "SHMEM_SYMMETRIC_SIZE sets each PE's heap, which has %zu bytes",
            shmemx_heap_size());
    sma_say(routine, "SHMEM_VERSION prints the version, and SHMEM_INFO this text");
    sma_say(routine, "SHMEM_DEBUG has each PE list its symmetric memory");
}
