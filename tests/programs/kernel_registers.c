/*
 * Fills the registers, lets the kernel in, and sees that they are unchanged: across a plain system
 * call, across one that runs a handler, and while it spins until SIGUSR1 comes from outside.
 */
#include "kernel_show.h"

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define VECTORS "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
#define KEPT    "rdi, rsi, rdx, rbx, r8, r9, r10, r12, r13, r14, r15"

#define CARRY_AND_DIRECTION 0x401
#define ROUND_TO_ZERO       0x7f80

static struct state {
    uint8_t vectors[16][32];
    uint64_t general[11]; /* as in KEPT */
    uint64_t mxcsr;
} before __attribute__((used)), after __attribute__((used));
static volatile int signalled __attribute__((used));
static uint64_t flags __attribute__((used));

/* clang-format off */
#define AROUND(instructions, number)                                                               \
    __asm__ volatile(                                                                              \
        ".irp n, " VECTORS "; vmovdqu before + 32 * \\n(%%rip), %%ymm\\n; .endr;"                  \
        ".set at, 512; .irp r, " KEPT "; mov before + at(%%rip), %%\\r; .set at, at + 8; .endr;"   \
        "ldmxcsr before + at(%%rip);"                                                              \
        instructions ";"                                                                           \
        ".irp n, " VECTORS "; vmovdqu %%ymm\\n, after + 32 * \\n(%%rip); .endr;"                   \
        ".set at, 512; .irp r, " KEPT "; mov %%\\r, after + at(%%rip); .set at, at + 8; .endr;"    \
        "stmxcsr after + at(%%rip)"                                                                \
        : "+a"(number) : : "rdi", "rsi", "rdx", "rbx", "rcx", "r8", "r9", "r10", "r11", "r12",     \
          "r13", "r14", "r15", "memory")
/* clang-format on */

static void scramble(int number)
{
    (void)number;
    __asm__ volatile("vzeroall");
    signalled = 1;
}

static __attribute__((noinline)) void call(long number)
{
    AROUND("stc; std; syscall; lea -128(%%rsp), %%rsp; pushfq; popq flags(%%rip);"
           "lea 128(%%rsp), %%rsp; cld",
           number);
}

/* The write says that the registers are full. */
static __attribute__((noinline)) void announce_and_spin(void)
{
    long number = SYS_write;

    AROUND("syscall; 1: cmpl $0, signalled(%%rip); je 1b", number);
}

static void set_arguments(uint64_t first, uint64_t second, uint64_t third)
{
    memcpy(before.general, (uint64_t[]){first, second, third}, 3 * sizeof first);
    memset(&after, 0, sizeof after);
    signalled = 0;
}

int main(void)
{
    static const char line[] = "spinning\n";

    for (size_t i = 0; i < sizeof before; i++)
        ((uint8_t *)&before)[i] = i % 251 + 1;
    before.mxcsr = ROUND_TO_ZERO;
    signal(SIGUSR1, scramble);

    set_arguments(STDOUT_FILENO, (uint64_t)line, strlen(line));
    announce_and_spin();
    FACT(memcmp(&before, &after, sizeof before) == 0);

    set_arguments(1, 2, 3);
    call(SYS_getpid);
    FACT(memcmp(&before, &after, sizeof before) == 0);
    FACT((flags & CARRY_AND_DIRECTION) == CARRY_AND_DIRECTION);

    set_arguments(getpid(), SIGUSR1, 3);
    call(SYS_kill);
    FACT(signalled && memcmp(&before, &after, sizeof before) == 0);
    FACT((flags & CARRY_AND_DIRECTION) == CARRY_AND_DIRECTION);
    return 0;
}
