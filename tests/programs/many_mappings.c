/* Tens of thousands of mappings, made, changed, moved and removed. Each must begin as zeros. */
#include "kernel_show.h"

#include <stdbool.h>

#define MAPPINGS 30000

static char *mappings[MAPPINGS];

static char mark_of(int number)
{
    return (char)(1 + number % 100);
}

static bool make(int number, long pages)
{
    char *bytes = mappings[number] = map_pages(pages);
    bool is_zero = bytes != MAP_FAILED && bytes[0] == 0 && bytes[pages * PAGE - 1] == 0;

    if (is_zero)
        bytes[0] = bytes[pages * PAGE - 1] = mark_of(number);
    return is_zero;
}

int main(void)
{
    int made = 0, guarded = 0, refilled = 0, moved = 0, kept = 0;

    for (int i = 0; i < MAPPINGS; i++)
        made += make(i, 1);
    for (int i = 0; i < MAPPINGS; i += 2)
        guarded += mprotect(mappings[i], PAGE, PROT_READ) == 0;
    for (int i = 1; i < MAPPINGS; i += 2)
        munmap(mappings[i], PAGE);
    for (int i = 1; i < MAPPINGS; i += 2) /* half of these are too large for any of the holes */
        refilled += make(i, i < MAPPINGS / 2 ? 2 : 1);
    for (int i = 0; i < MAPPINGS; i += 100) {
        mappings[i] = mremap(mappings[i], PAGE, 3 * PAGE, MREMAP_MAYMOVE);
        moved += mappings[i] != MAP_FAILED && all_are(mappings[i] + PAGE, 2 * PAGE, 0);
    }
    for (int i = 0; i < MAPPINGS; i++)
        kept += mappings[i][0] == mark_of(i);
    FACT(made == MAPPINGS && guarded == MAPPINGS / 2 && refilled == MAPPINGS / 2);
    FACT(moved == MAPPINGS / 100 && kept == MAPPINGS);
    return 0;
}
