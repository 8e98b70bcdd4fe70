/* yod's end of os/include/load.h: messages to and from the agents of the job's nodes. */
#ifndef YOD_AGENTS_H
#define YOD_AGENTS_H

#include <p3/system.h>

#include "os/include/job.h"
#include "os/include/load.h"
#include "os/yod/network.h"
#include "os/yod/placement.h"

/* READY or REFUSED, a receipt, IDLE and obituaries, with room for repeats; a rank adds one message
 * more. */
#define AGENTS_EVENTS_PER_NODE 8

/* Who is told of the agents' news. `node` is an index into the job's nodes, and has been checked.
 */
struct agents_audience {
    void (*message)(void *context, const struct load_message *message);
    void (*loss)(void *context, uint32_t node, enum nic_loss loss);
    void *context;
};

struct agents {
    struct network *network;
    uint32_t job;
    const struct placement *placement;
    struct job_image *const *images; /* by part */
    struct agents_audience audience;
    struct listener message_listener;
    struct listener obituary_listener;
    struct load_message *inbox; /* with room for all that the agents can have to say */
    struct outgoing *sent;      /* kept to the end, since the network reads them when it likes */
};

/* Listens to the job's nodes, and lets them get their images. */
void agents_open(struct agents *agents, struct network *network, uint32_t job,
                 const struct placement *placement, struct job_image *const *images,
                 struct agents_audience audience);

/* Call this after network_close. */
void agents_close(struct agents *agents);

/* Sends `message`, filled in for each: LOAD_OFFER and LOAD_KEYS to the roots, the rest to all. */
void agents_send(struct agents *agents, struct load_message message);

#endif
