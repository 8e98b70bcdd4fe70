/* Work of known sizes, for the profiler to find. With an argument, it opens that library too. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define CALLS       1000
#define SWEEP_BYTES (4 << 20)
#define LINE_BYTES  64

/* Two instructions a turn, and one more. */
__asm__(".text; .type count_down, @function; count_down: dec %rdi; jnz count_down; ret;"
        ".size count_down, . - count_down");
void count_down(long turns);

static volatile char swept[SWEEP_BYTES];

__attribute__((noinline)) static void phase(void)
{
    __asm__ volatile("");
}

__attribute__((noinline)) static void sweep(void)
{
    for (long at = 0; at < SWEEP_BYTES; at += LINE_BYTES)
        swept[at] = 1;
}

int main(int count, char **arguments)
{
    count_down(7);
    phase();
    count_down(100000);
    for (int call = 0; call < CALLS; call++)
        syscall(SYS_getppid);
    clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
    sweep();
    phase();
    count_down(7);
    void *library = count > 1 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    double (*cube_root)(double) = library ? dlsym(library, "cbrt") : NULL;

    return count > 1 && (!cube_root || cube_root(count) < 1) ? EXIT_FAILURE : EXIT_SUCCESS;
}
