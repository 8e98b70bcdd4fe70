/* yod's end of os/include/load.h: messages to and from the agents of the job's nodes. */
#ifndef YOD_AGENTS_H
#define YOD_AGENTS_H

#include <p3/system.h>

#include "os/include/job.h"
#include "os/include/load.h"
#include "os/yod/network.h"

/* READY or REFUSED, IDLE and obituaries, with room for repeats; a rank adds one message more. */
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
    const struct job_node *nodes;
    uint32_t count;
    struct agents_audience audience;
    struct listener message_listener;
    struct listener obituary_listener;
    struct load_message *inbox; /* with room for all that the agents can have to say */
    struct outgoing *sent;      /* kept to the end, since the network reads them when it likes */
};

/* Listens to the nodes that `image` lists, and lets them get it. */
void agents_open(struct agents *agents, struct network *network, uint32_t job,
                 struct job_image *image, struct agents_audience audience);

/* Call this after network_close. */
void agents_close(struct agents *agents);

/* Sends `message`, with its job, node and yod filled in, to the first `count` nodes. */
void agents_send(struct agents *agents, uint32_t count, struct load_message message);

#endif
