/* Clearing memory in bulk, for the QK and the PCT, which otherwise keep to the general registers.
 */
#ifndef OS_CLEAR_H
#define OS_CLEAR_H

#include <stdint.h>

/* Zeroes whole pages, 16 bytes at a time. The register may be a process's, and so is given back. */
static inline void clear_pages(void *start, uint64_t bytes)
{
    uint8_t *next = start;
    uint64_t borrowed[2];

    if (bytes == 0)
        return;
    __asm__ volatile("movups %%xmm0, %[borrowed]; xorps %%xmm0, %%xmm0;"
                     "1: .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15;"
                     "movaps %%xmm0, 16 * \\i(%[next]); .endr;"
                     "add $256, %[next]; cmp %[end], %[next]; jb 1b;"
                     "movups %[borrowed], %%xmm0"
                     : [next] "+&r"(next), [borrowed] "=m"(borrowed)
                     : [end] "r"(next + bytes)
                     : "cc", "memory");
}

#endif
