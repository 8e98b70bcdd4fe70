/*
 * A node's side of the load protocol, the same in the PCT and in the Linux node's daemon. It is
 * freestanding, and runs over a network interface that its caller has opened.
 */
#ifndef OS_LOAD_AGENT_H
#define OS_LOAD_AGENT_H

#include "os/include/job.h"
#include "os/include/load.h"

#include <portals3.h>
#include <stdbool.h>

/* Why a node will not take a job. A `reason` of 0 is no refusal. */
struct agent_refusal {
    uint32_t reason; /* an enum load_refusal */
    uint64_t needed, available;
};

/* A `reason` that `prepare` may give instead of an answer, which then goes to agent_prepared. */
#define AGENT_LATER UINT32_MAX

struct agent_job {
    uint32_t id;
    uint32_t yod; /* its nid */
    const struct job_image *image;
    const struct job_node *node; /* this one */
};

/* What the kernel does. `end` follows every `reserve` that succeeds, whatever comes between. */
struct agent_kernel {
    /* Sets `*memory` to page-aligned room for the image. */
    struct agent_refusal (*reserve)(uint64_t bytes, void **memory);

    /* The image has come: does all that can fail, short of running anything. */
    struct agent_refusal (*prepare)(const struct agent_job *job);

    void (*start)(uint64_t epoch_ns);
    void (*signal)(uint32_t number);

    /* Kills whatever still runs, frees everything, and returns when that is done. */
    void (*end)(void);

    /* By the monotonic clock that the ranks read. */
    uint64_t (*now_ns)(void);
};

/*
 * Starts taking jobs. The agent's events go to `eq`, which has room for AGENT_EVENTS of them. That
 * is more than the NIC can store up, as it does the obituaries of other jobs while a node is held.
 */
#define AGENT_EVENTS 2048
int agent_start(ptl_handle_ni_t ni, ptl_handle_eq_t eq, const struct agent_kernel *kernel);

/* Acts on an event from that queue. Returns false if it is not one of the agent's. */
bool agent_handle(const ptl_event_t *event);

void agent_prepared(struct agent_refusal refusal);

/* Tells yod, unless the job is over. */
void agent_rank_ended(const struct load_rank_end *end);

#endif
