/* Prints what a null system call, and getting 64 MB ready for use, take in instructions. */
#include "kernel_show.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>

#define TURNS 1000
#define BYTES (64 * MEGABYTE)
#define TRIES 5 /* the least of these had no tick in it */

static void spin(void)
{
    long turns = TURNS;

    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
}

/* The same loop, with a call in it. */
static void call(void)
{
    long turns = TURNS;

    __asm__ volatile("1: mov %1, %%eax; syscall; dec %0; jnz 1b"
                     : "+r"(turns)
                     : "i"(SYS_getppid)
                     : "rax", "rcx", "r11");
}

static void allocate(void)
{
    volatile char *bytes = malloc(BYTES);

    if (!bytes)
        abort();
    for (long i = 0; i < BYTES; i += PAGE)
        bytes[i] = 1;
} // NOLINT(clang-analyzer-unix.Malloc): freed memory would not have to be cleared anew

static double least_ticks(void (*work)(void), int tries)
{
    uint64_t least = UINT64_MAX;

    while (tries-- > 0) {
        uint64_t start = __builtin_ia32_rdtsc();

        work();
        uint64_t took = __builtin_ia32_rdtsc() - start;

        least = took < least ? took : least;
    }
    return (double)least;
}

int main(void)
{
    double loop = least_ticks(spin, TRIES), instruction = loop / (2 * TURNS);

    printf("call %.0f\n", (least_ticks(call, TRIES) - loop) / instruction / TURNS);
    printf("memory %.0f\n", least_ticks(allocate, 1) / instruction);
    return 0;
}
