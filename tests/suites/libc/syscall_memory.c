/* The memory calls, where Linux defines what they give. */
#include "tests/programs/kernel_show.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

static sigjmp_buf escape;

static void on_fault(int number, siginfo_t *information, void *context)
{
    (void)number, (void)context;
    siglongjmp(escape, information->si_code);
}

/* 0, or the si_code of the fault. */
static int writing(volatile char *byte)
{
    int code = sigsetjmp(escape, 1);

    if (code == 0)
        *byte = *byte;
    return code;
}

static void mapping(void)
{
    char *pages = map_pages(4);

    FACT(all_are(pages, 4 * PAGE, 0));
    memset(pages, 1, 4 * PAGE);
    CALL(mmap(pages, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
    FACT(mmap(pages, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) == pages);
    FACT(all_are(pages, PAGE, 0) && all_are(pages + PAGE, 3 * PAGE, 1));
    CALL(munmap(pages + PAGE, 1));
    CALL(munmap(pages + PAGE, PAGE));
    FACT(writing(pages + PAGE) == SEGV_MAPERR);
    CALL(mprotect(pages, 3 * PAGE, PROT_READ | PROT_WRITE));
    FACT(mmap(pages + PAGE, PAGE, READ_WRITE, ANONYMOUS, -1, 0) == pages + PAGE);
    FACT(all_are(pages + PAGE, PAGE, 0));
    CALL(munmap(pages + 1, PAGE));
    CALL(munmap(pages, 0));
    CALL(munmap((void *)(1L << 45), PAGE));
    CALL(mmap(NULL, 0, READ_WRITE, ANONYMOUS, -1, 0));
    CALL(mmap(NULL, PAGE, READ_WRITE, MAP_ANONYMOUS, -1, 0));
    CALL(mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE, 99, 0));
    CALL(mmap(NULL, 1L << 50, READ_WRITE, ANONYMOUS, -1, 0));
    CALL(mmap(pages + 1, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0));
}

static void protecting(void)
{
    char *pages = map_pages(3);

    memset(pages, 0xc3, 3 * PAGE); /* a return instruction */
    CALL(mprotect(pages + PAGE, PAGE, PROT_READ));
    FACT(!writing(pages) && writing(pages + PAGE) == SEGV_ACCERR && !writing(pages + 2 * PAGE));
    CALL(getcwd(pages + PAGE, PAGE) ? 0 : -1);
    CALL(mprotect(pages, 3 * PAGE, PROT_NONE));
    CALL(access(pages, F_OK));
    CALL(mprotect(pages, 3 * PAGE, PROT_READ | PROT_EXEC));
    ((void (*)(void))pages)();
    FACT(all_are(pages, 3 * PAGE, (char)0xc3));
    CALL(mprotect(pages + 1, PAGE, PROT_READ));
    CALL(mprotect(pages, PAGE, 0x100));
}

static void remapping(void)
{
    char *pages = map_pages(4);

    memset(pages, 2, 4 * PAGE);
    FACT(mremap(pages, 4 * PAGE, 2 * PAGE, 0) == pages);
    FACT(mremap(pages, 2 * PAGE, 4 * PAGE, 0) == pages);
    FACT(all_are(pages, 2 * PAGE, 2) && all_are(pages + 2 * PAGE, 2 * PAGE, 0));
    CALL(mremap(pages, PAGE, 2 * PAGE, 0));
    CALL(mprotect(pages + PAGE, PAGE, PROT_READ));
    CALL(mremap(pages, 2 * PAGE, 8 * PAGE, MREMAP_MAYMOVE));

    char *moved = mremap(pages, PAGE, 3 * MEGABYTE, MREMAP_MAYMOVE);
    FACT(moved != MAP_FAILED && all_are(moved, PAGE, 2));
    FACT(moved != MAP_FAILED && all_are(moved + PAGE, 3 * MEGABYTE - PAGE, 0));
    FACT(writing(pages) == SEGV_MAPERR);
    CALL(mremap(pages, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
    CALL(mremap(moved, PAGE, 0, 0));
}

static void remapping_to_a_place(void)
{
    const int fixed = MREMAP_MAYMOVE | MREMAP_FIXED;
    char *from = memset(map_pages(4), 6, 4 * PAGE), *to = memset(map_pages(8), 7, 8 * PAGE);

    CALL(mremap(from, PAGE, PAGE, MREMAP_FIXED, to));
    CALL(mremap(from, PAGE, PAGE, fixed, to + 1));
    CALL(mremap(from, 2 * PAGE, 2 * PAGE, fixed, from + PAGE));
    CALL(mremap(from, PAGE, PAGE, fixed, 1L << 60));
    FACT(mremap(from, 4 * PAGE, 6 * PAGE, fixed, to + PAGE) == to + PAGE);
    FACT(all_are(to, PAGE, 7) && all_are(to + PAGE, 4 * PAGE, 6));
    FACT(all_are(to + 5 * PAGE, 2 * PAGE, 0) && all_are(to + 7 * PAGE, PAGE, 7));
    FACT(writing(from) == SEGV_MAPERR);
    CALL(mprotect(to + PAGE, 6 * PAGE, PROT_READ));
    FACT(mremap(to + PAGE, 6 * PAGE, 2 * PAGE, fixed, from) == from);
    FACT(all_are(from, 2 * PAGE, 6) && writing(from) == SEGV_ACCERR);
    FACT(writing(from + 2 * PAGE) == SEGV_MAPERR && writing(to + 6 * PAGE) == SEGV_MAPERR);
}

static void advising(void)
{
    char *own = memset(map_pages(2), 3, 2 * PAGE);
    char *shared = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    CALL(madvise(own, PAGE, MADV_DONTNEED));
    FACT(all_are(own, PAGE, 0) && all_are(own + PAGE, PAGE, 3));
    shared[0] = 4;
    CALL(madvise(shared, PAGE, MADV_DONTNEED));
    FACT(shared[0] == 4);
    CALL(madvise(own, PAGE, MADV_WILLNEED));
    CALL(madvise(own, PAGE, 12345));
    CALL(mlock(own, PAGE));
    CALL(munmap(own, 2 * PAGE));
    CALL(madvise(own, PAGE, MADV_DONTNEED));
    CALL(mlock(own, PAGE));
}

static void moving_the_break(void)
{
    char *end = sbrk(0);
    char *start = end + (-(long)end & (PAGE - 1));

    CALL(brk(start + 5 * MEGABYTE));
    memset(start, 5, 5 * MEGABYTE);
    CALL(brk(start + PAGE));
    CALL(brk(start + 5 * MEGABYTE));
    FACT(all_are(start, PAGE, 5) && all_are(start + PAGE, 5 * MEGABYTE - PAGE, 0));
    CALL(sbrk(1L << 46));
    FACT(sbrk(0) == start + 5 * MEGABYTE);
}

static void mapping_a_file(const char *path)
{
    int fd = open(path, O_RDONLY);
    char *first = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
    char *shared = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);

    CALL(mprotect(first, PAGE, READ_WRITE));
    first[1] = 'e';
    FACT(memcmp(first, "\177eLF", 4) == 0 && memcmp(shared, "\177ELF", 4) == 0);
    CALL(mprotect(shared, PAGE, READ_WRITE));
    CALL(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, fd, 0));
    CALL(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 1));

    char *moved = mremap(shared, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, map_pages(1));
    FACT(moved != MAP_FAILED && memcmp(moved, "\177ELF", 4) == 0);
    CALL(mprotect(moved, PAGE, READ_WRITE));
}

int main(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    mapping();
    protecting();
    remapping();
    remapping_to_a_place();
    advising();
    mapping_a_file("/proc/self/exe"); /* on CNW, this came with the job and the next did not */
    mapping_a_file("/bin/true");
    moving_the_break();
    return 0;
}
