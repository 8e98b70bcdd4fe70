/*
 * Starts each new thread on the allowed core that has the fewest, as CNW does. Linux balances no
 * load among isolated cores, and would leave all of a rank's threads on its first. yod preloads
 * this on cnl-tuned, for ranks of several cores.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

/* On the maker's stack. It waits, so that any affinity that it then sets is the last word. */
struct birth {
    void *(*body)(void *);
    void *argument;
    pthread_barrier_t placed;
};

static int threads_on[CPU_SETSIZE];

static __attribute__((constructor)) void count_first_thread(void)
{
    threads_on[sched_getcpu()]++;
}

/* Leaves the caller's affinity as it was. Returns the count that it has joined. */
static int *move_to_least_busy_core(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    cpu_set_t allowed = {0}, chosen = {0};
    int best = sched_getcpu();

    sched_getaffinity(0, sizeof allowed, &allowed);
    pthread_mutex_lock(&lock);
    for (int core = CPU_SETSIZE - 1; core >= 0; core--)
        if (CPU_ISSET(core, &allowed) && threads_on[core] <= threads_on[best])
            best = core;
    __atomic_add_fetch(&threads_on[best], 1, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
    CPU_SET(best, &chosen);
    sched_setaffinity(0, sizeof chosen, &chosen);
    sched_setaffinity(0, sizeof allowed, &allowed);
    return &threads_on[best];
}

static void leave(void *count)
{
    __atomic_sub_fetch((int *)count, 1, __ATOMIC_RELAXED);
}

static void *begin(void *context)
{
    struct birth *birth = context;
    void *(*body)(void *) = birth->body;
    void *argument = birth->argument, *result;
    int *count = move_to_least_busy_core();

    pthread_barrier_wait(&birth->placed);
    pthread_cleanup_push(leave, count);
    result = body(argument);
    pthread_cleanup_pop(1);
    return result;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument)
{
    typeof(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    struct birth birth = {.body = body, .argument = argument};

    pthread_barrier_init(&birth.placed, NULL, 2);
    int error = create(thread, attributes, begin, &birth);

    if (!error)
        pthread_barrier_wait(&birth.placed);
    pthread_barrier_destroy(&birth.placed);
    return error;
}
