#include "os/yod/workers.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "os/yod/support.h"

#define STACK_BYTES (256 * KIB)

struct workers {
    int bell; /* an eventfd, rung as each errand is done */
    size_t uncollected;
    size_t count;
    pthread_t threads[WORKERS_MAX];

    pthread_mutex_t mutex; /* for the rest */
    pthread_cond_t has_work;
    STAILQ_HEAD(, errand) queue;
    bool closing;
};

/* NULL when the workers are closing. */
static struct errand *take_errand(struct workers *workers)
{
    pthread_mutex_lock(&workers->mutex);
    while (STAILQ_EMPTY(&workers->queue) && !workers->closing)
        pthread_cond_wait(&workers->has_work, &workers->mutex);
    struct errand *errand = STAILQ_FIRST(&workers->queue);
    if (errand)
        STAILQ_REMOVE_HEAD(&workers->queue, link);
    pthread_mutex_unlock(&workers->mutex);
    return errand;
}

static void *work(void *context)
{
    struct workers *workers = context;
    for (struct errand *errand; (errand = take_errand(workers));) {
        errand->run(errand->context);
        errand->done = true; /* from here on it may be freed */
        eventfd_write(workers->bell, 1);
    }
    return NULL;
}

/* The thread takes no signals, which are the event loop's. */
static void hire(struct workers *workers)
{
    pthread_attr_t attributes;
    sigset_t signals;
    sigfillset(&signals);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setsigmask_np(&attributes, &signals);
    if (pthread_create(&workers->threads[workers->count], &attributes, work, workers) == 0)
        workers->count++;
    pthread_attr_destroy(&attributes);
}

struct workers *workers_open(void)
{
    struct workers *workers = allocate(1, sizeof *workers);
    workers->bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (workers->bell < 0)
        give_up("cannot make an eventfd: %s", strerror(errno));
    pthread_mutex_init(&workers->mutex, NULL);
    pthread_cond_init(&workers->has_work, NULL);
    STAILQ_INIT(&workers->queue);
    return workers;
}

void workers_close(struct workers *workers)
{
    pthread_mutex_lock(&workers->mutex);
    workers->closing = true;
    pthread_mutex_unlock(&workers->mutex);
    pthread_cond_broadcast(&workers->has_work);
    for (size_t i = 0; i < workers->count; i++)
        pthread_join(workers->threads[i], NULL);
    close(workers->bell);
    free(workers);
}

void workers_send(struct workers *workers, struct errand *errand)
{
    if (++workers->uncollected > workers->count && workers->count < WORKERS_MAX)
        hire(workers);
    errand->done = workers->count == 0;
    if (errand->done) {
        errand->run(errand->context);
        return;
    }
    pthread_mutex_lock(&workers->mutex);
    STAILQ_INSERT_TAIL(&workers->queue, errand, link);
    pthread_mutex_unlock(&workers->mutex);
    pthread_cond_signal(&workers->has_work);
}

bool workers_collect(struct workers *workers, struct errand *errand, struct waits *waits)
{
    if (!errand->done) {
        wait_for_descriptor(waits, workers->bell, POLLIN);
        return false;
    }
    workers->uncollected--;
    return true;
}

void workers_hush(struct workers *workers)
{
    eventfd_t rings;
    if (workers->uncollected > 0)
        eventfd_read(workers->bell, &rings);
}
