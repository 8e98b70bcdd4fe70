/* Threads for what may block, so that the event loop never does. Only the loop calls these. */
#ifndef YOD_WORKERS_H
#define YOD_WORKERS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "os/yod/waits.h"

#define WORKERS_MAX 1024 /* beyond so many at once, errands wait their turn */

struct errand {
    void (*run)(void *context);
    void *context;
    atomic_bool done;
    STAILQ_ENTRY(errand) link;
};

struct workers;

struct workers *workers_open(void);

/* Every errand must have been collected. */
void workers_close(struct workers *workers);

/* Has a thread run the errand. If there is none and none can be made, runs it here. */
void workers_send(struct workers *workers, struct errand *errand);

/* Takes the errand back if it is done. If not, sees that the next sleep ends when it is. */
bool workers_collect(struct workers *workers, struct errand *errand, struct waits *waits);

/* Call this after each sleep, before collecting. */
void workers_hush(struct workers *workers);

#endif
