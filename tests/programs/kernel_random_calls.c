/*
 * Two ranks on a node: several threads of the rogue make random calls, Linux's and the QK's, while
 * the witness watches all of its own memory. The arguments are a seed, each thread's number of
 * calls, and a new folder for the rogue. It survives, and the witness passes on the numbers of the
 * calls that succeeded.
 *
 * With -DWILD the rogue now and then drops all restraint, and so sooner or later ends itself.
 */
#include "random_arguments.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define CALLERS         4
#define LAST_LINUX_CALL 450
#define DESCRIPTORS     8
#define MOMENT_US       2000
#define WILD_ONE_IN     40
#define SYNC_ONE_IN     200 /* each holds up the whole host */
#define MOST_PIECES     64

static struct caller callers[CALLERS];
static long calls_each;
static atomic_int finished;
static bool has_succeeded[COUNT(shapes)];

/* A thread that this makes ends at once, without using its stack. */
static long call(long number, const long a[ARGUMENTS])
{
    register long r10 __asm__("r10") = a[3], r8 __asm__("r8") = a[4], r9 __asm__("r9") = a[5];

    __asm__ volatile("syscall; test %%rax, %%rax; jnz 1f; cmp %[clone], %[number]; jne 1f;"
                     "mov %[exit], %%eax; syscall; 1:"
                     : "+a"(number)
                     : "D"(a[0]), "S"(a[1]), "d"(a[2]), "r"(r10), "r"(r8),
                       "r"(r9), [number] "b"(number), [clone] "i"(SYS_clone), [exit] "i"(SYS_exit)
                     : "rcx", "r11", "memory");
    return number;
}

static void block(uint64_t signals)
{
    qk_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&signals, 0, sizeof signals);
}

static long choose_call(struct caller *self)
{
    if (below(self, 4))
        return (long)below(self, LAST_LINUX_CALL + 1);
    return ONE_OF(QK_CALL_BASE + below(self, QK_CALLS_END - QK_CALL_BASE + 1),
                  QK_PORTALS_SUBMIT + (below(self, 8) == 0), QK_PORTALS_SUBMIT,
                  ONE_OF(SYS_mmap, SYS_munmap, SYS_mprotect, SYS_mremap, SYS_madvise, QK_MAP,
                         QK_OVERLAY, QK_PROTECT, SYS_futex, SYS_futex, SYS_clone));
}

#ifdef WILD
static void call_wildly(struct caller *self)
{
    long a[ARGUMENTS];
    long chosen =
        ONE_OF(QK_CALL_BASE + below(self, QK_PRIVILEGED_CALLS - QK_CALL_BASE), choose_call(self));

    for (int i = 0; i < ARGUMENTS; i++)
        a[i] = ONE_OF(anything(self), anything(self), below(self, 4),
                      below(self, 2 * (uint64_t)&memory / PAGE) * PAGE, QK_RUNTIME_START,
                      QK_DEVICE_VIEW, QK_SHARED_VIEW);
    if (!shapes[chosen] || !strpbrk(shapes[chosen], "Fq"))
        call(chosen, a);
}
#endif

static void call_tamely(struct caller *self)
{
    long chosen = choose_call(self), a[ARGUMENTS];
    const char *shape = shapes[chosen] ? shapes[chosen] : "";

    if (*shape == '-' || ((chosen == SYS_sync || chosen == SYS_syncfs) && below(self, SYNC_ONE_IN)))
        return;
    for (int i = 0; i < ARGUMENTS; i++)
        a[i] = argument(self, *shape ? *shape++ : '.');
    if (chosen == SYS_clone)
        block(UINT64_MAX); /* the new thread has no stack for a handler */
    long result = call(chosen, a);

    has_succeeded[chosen] |= result >= 0;
    if (chosen == SYS_clone || chosen == SYS_rt_sigprocmask)
        block(0);
    if ((chosen == SYS_mmap || chosen == SYS_mremap) && result > (long)memory.guard)
        qk_call(SYS_munmap, result, a[chosen == SYS_mmap ? 1 : 2], 0, 0);
}

static void *make_calls(void *caller)
{
    struct caller *self = caller;

    __atomic_store_n(&self->id, gettid(), __ATOMIC_RELAXED);
    for (long i = 0; i < calls_each; i++) {
        memory.scratch[below(self, SCRATCH_WORDS)] = anything(self);
        call_tamely(self);
#ifdef WILD
        if (below(self, WILD_ONE_IN) == 0)
            call_wildly(self);
#endif
    }
    finished++;
    qk_call(SYS_exit, 0, 0, 0, 0);
    return NULL;
}

static void do_nothing(int number)
{
    (void)number;
}

static void prepare_rogue(const char *playground)
{
    static const int handled[] = {WAKE_SIGNAL, SIGALRM, SIGPIPE, SIGXFSZ, SIGPROF, SIGVTALRM};

    for (size_t i = 0; i < COUNT(handled); i++)
        sigaction(handled[i], &(struct sigaction){.sa_handler = do_nothing}, NULL);
    if (mkdir(playground, S_IRWXU) < 0 || chdir(playground) < 0)
        abort();
    for (int fd = 0; fd < DESCRIPTORS; fd++) {
        close(fd);
        open(fd % 4 ? "c" : ".", fd % 4 ? O_RDWR | O_CREAT : O_RDONLY, S_IRWXU);
    }
    mprotect(memory.guard, PAGE, PROT_NONE);
}

/* The first thread keeps waking the others from whatever they wait for. */
static void be_rogue(uint64_t seed)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 * PAGE);
    for (int i = 0; i < CALLERS; i++) {
        callers[i].draws = scramble(seed * CALLERS + i);
        if (pthread_create(&thread, &small, make_calls, &callers[i]) != 0)
            abort();
    }
    while (finished < CALLERS) {
        for (int i = 0; i < CALLERS; i++)
            tgkill(getpid(), (pid_t)callers[i].id, WAKE_SIGNAL);
        usleep(MOMENT_US);
    }
    qk_call(QK_ALARM, 0, 0, 0, 0);
}

static void report(const char *folder)
{
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        close(fd);
    umask(0);
    FILE *file = chdir(folder) == 0 ? fopen("draft", "w") : NULL;

    for (size_t i = 0; file && i < COUNT(has_succeeded); i++)
        if (has_succeeded[i])
            fprintf(file, "%zu\n", i);
    _exit(!file || fclose(file) != 0 || rename("draft", "report") < 0);
}

static struct piece {
    uint64_t *start, *end;
} pieces[MOST_PIECES];

static void take_all_memory(void)
{
    struct piece *next = pieces;

    *next++ = (struct piece){(uint64_t *)&memory, (uint64_t *)(&memory + 1)};
    for (long pages = 1L << 20; pages > 0; pages /= 2)
        for (char *start; (start = map_pages(pages)) != MAP_FAILED;)
            *next++ = (struct piece){(uint64_t *)start, (uint64_t *)(start + pages * PAGE)};
    for (const struct piece *piece = pieces; piece < next; piece++)
        for (uint64_t *word = piece->start; word < piece->end; word++)
            *word = ~(uint64_t)word;
}

static void check_all_memory(void)
{
    for (const struct piece *piece = pieces; piece->start; piece++) {
        for (const volatile uint64_t *word = piece->start; word < piece->end; word++) {
            if (*word != ~(uint64_t)word) {
                fprintf(stderr, "the witness was harmed at %p\n", (const void *)word);
                _exit(1);
            }
        }
    }
}

static void be_witness(void)
{
    static char text[4 * PAGE];
    int fd;

    take_all_memory();
    mkdir("watching", S_IRWXU);
    do {
        usleep(10 * MOMENT_US);
        fd = open("report", O_RDONLY);
        check_all_memory();
    } while (fd < 0);
    _exit(write(STDOUT_FILENO, text, read(fd, text, sizeof text)) <= 0);
}

int main(int count, char **arguments)
{
    if (count != 4 || qk_call(QK_DESCRIBE, (long)&node, 0, 0, 0) != 0)
        return 1; /* on Linux, these calls could do real harm */
    long seed = strtol(arguments[1], NULL, 10);

    calls_each = strtol(arguments[2], NULL, 10);
    if (strtol(getenv("PMI_RANK"), NULL, 10) != seed % 2)
        be_witness();
    const char *folder __attribute__((unused)) = get_current_dir_name();

    while (access("watching", F_OK) < 0)
        usleep(MOMENT_US);
    prepare_rogue(arguments[3]);
    be_rogue(seed);
#ifdef WILD
    __builtin_trap();
#endif
    report(folder);
}
