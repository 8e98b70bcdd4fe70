/* Two threads in each PE, with a context each, draw tickets and take turns under one lock. */
#include "shmem_check.h"

#include <pthread.h>

#define THREADS 2
#define TURNS   10
#define LENGTH  20000

static long tickets, sum, lock, count;
static char received[THREADS][LENGTH];

static void *work(void *argument)
{
    int thread = (int)(intptr_t)argument;
    char sent[LENGTH];
    shmem_ctx_t context;

    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0);
    mark(sent, LENGTH, THREADS * me + thread);
    for (int turn = 0; turn < TURNS; turn++) {
        shmem_ctx_putmem_nbi(context, received[thread], sent, LENGTH, next);
        shmem_long_atomic_add(&sum, shmem_ctx_long_atomic_fetch_inc(context, &tickets, 0), 0);
        shmem_set_lock(&lock);
        shmem_long_p(&count, shmem_long_g(&count, 0) + 1, 0);
        shmem_clear_lock(&lock);
    }
    shmem_ctx_destroy(context);
    return NULL;
}

static void threads_share_the_library(void)
{
    const long turns = (long)pes * THREADS * TURNS;
    pthread_t other;

    CHECK(pthread_create(&other, NULL, work, (void *)1) == 0);
    work(NULL);
    CHECK(pthread_join(other, NULL) == 0);
    shmem_barrier_all();
    CHECK(me != 0 || (count == turns && sum == turns * (turns - 1) / 2));
    for (int thread = 0; thread < THREADS; thread++)
        CHECK(is_marked(received[thread], LENGTH, THREADS * previous + thread));
}

int main(void)
{
    int provided;

    CHECK(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) == 0);
    CHECK(provided == SHMEM_THREAD_MULTIPLE);
    start();
    RUN(threads_share_the_library);
    shmem_finalize();
}
