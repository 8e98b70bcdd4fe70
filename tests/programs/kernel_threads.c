/* Threads, as the C library and OpenMP use them. The output is the same on any Linux. */
#include "kernel_show.h"

#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/time.h>
#include <unistd.h>

#define CROWD       12 /* more than any node has cores, or a rank lanes to yod */
#define TURNS       2000
#define LIVES       300 /* more than can exist at once */
#define STACK_BYTES (256 * 1024L)
#define SIGNALS     300
#define MOMENT_US   20000

static pthread_attr_t small;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static long counter;
static _Thread_local long own = 7;
static _Thread_local sigjmp_buf escape;
static atomic_int stage, handled_by, handled;

static pthread_t begin(void *(*body)(void *), long argument)
{
    pthread_t thread;

    if (pthread_create(&thread, &small, body, (void *)argument) != 0)
        abort();
    return thread;
}

static long end(pthread_t thread)
{
    void *result;

    if (pthread_join(thread, &result) != 0)
        abort();
    return (long)result;
}

/* Returns the sum of their results. */
static long crowd(void *(*body)(void *))
{
    pthread_t threads[CROWD];
    long sum = 0;

    for (long i = 0; i < CROWD; i++)
        threads[i] = begin(body, i);
    for (long i = 0; i < CROWD; i++)
        sum += end(threads[i]);
    return sum;
}

static void *count(void *number)
{
    own += (long)number;
    for (int i = 0; i < TURNS; i++) {
        pthread_mutex_lock(&mutex);
        counter++;
        if (i % 100 == 0)
            sched_yield(); /* so that others do have to wait */
        pthread_mutex_unlock(&mutex);
    }
    return (void *)(long)(own == 7 + (long)number && gettid() != getpid());
}

static void *take_turn(void *number)
{
    pthread_mutex_lock(&mutex);
    while (counter != CROWD - 1 - (long)number)
        pthread_cond_wait(&changed, &mutex);
    counter++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
    return (void *)1;
}

/* None makes a call, so only a time slice lets the next one run. */
static void *spin_for_turn(void *number)
{
    while (stage != (long)number)
        continue;
    stage++;
    return (void *)1;
}

static void *rounding(void *unused __attribute__((unused)))
{
    return (void *)(long)fegetround();
}

static void *use_files_and_memory(void *number)
{
    bool is_sound = true;

    for (int i = 0; i < 10; i++) {
        char *bytes = map_pages(3);
        int fd = open("/dev/zero", O_RDONLY);

        memset(bytes, 1 + (int)(long)number, 3 * PAGE);
        is_sound &= read(fd, bytes, 2 * PAGE) == 2 * PAGE && close(fd) == 0;
        is_sound &= all_are(bytes, 2 * PAGE, 0) &&
                    all_are(bytes + 2 * PAGE, PAGE, (char)(1 + (long)number));
        munmap(bytes, 3 * PAGE);
    }
    return (void *)(long)is_sound;
}

static void sharing(void)
{
    long lives = 0;

    FACT(crowd(count) == CROWD && counter == (long)CROWD * TURNS && own == 7);
    counter = 0;
    FACT(crowd(take_turn) == CROWD);
    FACT(crowd(spin_for_turn) == CROWD);
    FACT(crowd(use_files_and_memory) == CROWD);
    fesetround(FE_UPWARD);
    for (int i = 0; i < LIVES; i++)
        lives += end(begin(rounding, 0)) == FE_UPWARD;
    fesetround(FE_TONEAREST);
    FACT(lives == LIVES);
}

static void note(int number __attribute__((unused)))
{
    handled_by = gettid();
    handled++;
}

static void handle(int number, void (*handler)(int), int flags)
{
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

static void mask(int how, int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(how, &set, NULL);
}

static void *spin_until_handled(void *number)
{
    mask(SIG_UNBLOCK, (int)(long)number);
    stage = 1;
    while (!handled)
        continue;
    return (void *)(long)(handled_by == gettid());
}

static void *await_semaphore(void *unused __attribute__((unused)))
{
    long error = sem_wait(&semaphore) == 0 ? 0 : errno;

    stage = 1;
    return (void *)error;
}

static void *await_signal(void *number)
{
    sigset_t set;
    int taken = 0;

    sigemptyset(&set);
    sigaddset(&set, (int)(long)number);
    sigwait(&set, &taken);
    return (void *)(long)taken;
}

static bool reaches_spinner(bool names_thread)
{
    stage = handled = 0;
    pthread_t thread = begin(spin_until_handled, SIGUSR1);

    while (!stage)
        sched_yield();
    if (names_thread)
        pthread_kill(thread, SIGUSR1);
    else
        kill(getpid(), SIGUSR1);
    return end(thread);
}

/* The first signals may come before the wait has begun. */
static long interrupted_wait(int flags)
{
    handle(SIGUSR2, note, flags);
    stage = 0;
    pthread_t thread = begin(await_semaphore, 0);

    for (int i = 0; !stage && (i < 3 || !flags); i++) {
        usleep(MOMENT_US);
        pthread_kill(thread, SIGUSR2);
    }
    if (flags)
        sem_post(&semaphore);
    return end(thread);
}

static _Thread_local volatile int handled_here;

static void note_here(int number __attribute__((unused)))
{
    handled_here++;
    handled++;
}

/* Returns how many of its naps were cut short although it ran no handler. */
static void *nap_often(void *unused __attribute__((unused)))
{
    long in_vain = 0;

    mask(SIG_UNBLOCK, SIGUSR1);
    while (handled < SIGNALS) {
        int before = handled_here;

        in_vain += usleep(1) < 0 && handled_here == before;
    }
    return (void *)in_vain;
}

static long naps_cut_in_vain(void)
{
    handle(SIGUSR1, note_here, 0);
    handled = 0;
    pthread_t first = begin(nap_often, 0), second = begin(nap_often, 0),
              third = begin(nap_often, 0);

    for (int sent = 1; sent <= SIGNALS; sent++)
        for (kill(getpid(), SIGUSR1); handled < sent;)
            sched_yield();
    return end(first) + end(second) + end(third);
}

static void signals(void)
{
    handle(SIGUSR1, note, 0);
    mask(SIG_BLOCK, SIGUSR1);
    FACT(reaches_spinner(true));
    FACT(reaches_spinner(false));
    FACT(naps_cut_in_vain() == 0);
    FACT(interrupted_wait(0) == EINTR);
    FACT(interrupted_wait(SA_RESTART) == 0);

    pthread_t thread = begin(await_signal, SIGUSR1);
    kill(getpid(), SIGUSR1);
    FACT(end(thread) == SIGUSR1);
    thread = begin(await_semaphore, 0);
    usleep(MOMENT_US);
    FACT(pthread_cancel(thread) == 0 && end(thread) == (long)PTHREAD_CANCELED);
}

static void alarms(void)
{
    struct itimerval often = {{0, MOMENT_US}, {0, MOMENT_US}}, was;

    handle(SIGALRM, note, 0);
    mask(SIG_BLOCK, SIGALRM);
    handled = 0;
    setitimer(ITIMER_REAL, &often, NULL);
    FACT(end(begin(spin_until_handled, SIGALRM)));
    mask(SIG_UNBLOCK, SIGALRM);
    while (handled < 3)
        pause();
    FACT(setitimer(ITIMER_REAL, &(struct itimerval){0}, &was) == 0 &&
         was.it_interval.tv_usec == MOMENT_US);
    FACT(alarm(1000) == 0 && alarm(0) > 900);
}

static void leap(int number __attribute__((unused)))
{
    siglongjmp(escape, 1);
}

/* Returns only once its own core has forgotten that the page could be written. */
static void *write_until_fault(void *page)
{
    if (sigsetjmp(escape, true))
        return (void *)1;
    for (;;)
        ++*(volatile long *)page;
}

static void rights_change_for_every_thread(void)
{
    volatile long *page = (volatile long *)map_pages(1);

    handle(SIGSEGV, leap, 0);
    pthread_t thread = begin(write_until_fault, (long)page);
    while (!*page)
        sched_yield();
    mprotect((void *)page, PAGE, PROT_READ);
    long last = *page;
    FACT(end(thread) && *page == last);
    handle(SIGSEGV, SIG_DFL, 0);
}

static int ends[2];

static void *read_into(void *page)
{
    return (void *)(long)(read(ends[0], page, 8) < 0 ? errno : 0);
}

/* Linux gives the same whether or not the read has begun by the time that its buffer goes. */
static long read_that_loses_its_buffer(void)
{
    const uint64_t one = 1;
    char *page = map_pages(1);
    pthread_t thread = begin(read_into, (long)page);

    usleep(MOMENT_US);
    mprotect(page, PAGE, PROT_NONE);
    return write(ends[1], &one, sizeof one) < 0 ? -1 : end(thread);
}

static void buffers_may_go_while_calls_wait(void)
{
    FACT(pipe(ends) == 0 && read_that_loses_its_buffer() == EFAULT);
    ends[0] = ends[1] = eventfd(0, 0);
    FACT(read_that_loses_its_buffer() == EFAULT);
}

static void *outlive_main(void *first)
{
    end((pthread_t)first);
    puts("the last thread ends the process");
    return NULL;
}

int main(void)
{
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    sem_init(&semaphore, 0, 0);
    sharing();
    signals();
    alarms();
    rights_change_for_every_thread();
    buffers_may_go_while_calls_wait();
    begin(outlive_main, (long)pthread_self());
    pthread_exit(NULL);
}
