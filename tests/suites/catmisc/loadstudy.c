/* A program with the file -DCARGO as its text and again as its data, and as many zeros. */
#include "tests/programs/kernel_show.h"

#include <stdint.h>

#ifndef CARGO
#define CARGO "/dev/null"
#endif

__asm__(".pushsection .text; .balign 8; text: .incbin \"" CARGO "\"; text_end: .popsection;"
        ".pushsection .data; .balign 8; data: .incbin \"" CARGO "\"; .popsection;"
        ".pushsection .bss; .balign 8; zeros: .skip text_end - text; .popsection");

extern const uint64_t text[], text_end[], data[], zeros[];

/* Each word counts by its place, so that pieces which have changed places show too. */
static uint64_t sum_of(const uint64_t *words)
{
    uint64_t sum = 0;

    for (long i = 0; i < text_end - text; i++)
        sum += words[i] * (2 * i + 1);
    return sum;
}

int main(void)
{
    printf("%lu %lu %lu\n", sum_of(text), sum_of(data), sum_of(zeros));
    return 0;
}
