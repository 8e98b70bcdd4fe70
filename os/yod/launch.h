/* The life of a job, from the offer of its image until its nodes are idle again. */
#ifndef YOD_LAUNCH_H
#define YOD_LAUNCH_H

#include "os/yod/agents.h"
#include "os/yod/drift.h"
#include "os/yod/options.h"
#include "os/yod/service.h"
#include "os/yod/times.h"
#include "os/yod/verdict.h"

/* A job only moves down this list. Every phase but RUNNING has a deadline. */
enum phase {
    PHASE_LOADING,
    PHASE_RUNNING,
    PHASE_GRACE,   /* the job must end, and the ranks have a moment to do so by themselves */
    PHASE_KILLING, /* they have been sent SIGKILL, and their last output is coming in */
    PHASE_FREEING, /* the nodes have been sent LOAD_END */
    PHASE_OVER,
};

enum node_state {
    NODE_LOADING,
    NODE_READY,
    NODE_DONE, /* idle, or lost */
};

struct launch {
    const struct options *options;
    const struct placement *placement;
    struct service *service;
    struct agents agents;
    enum phase phase;
    milliseconds deadline;
    uint64_t grace_began_ns, grace_seen_ns; /* by the exact clock */
    struct drift drift;
    struct times times;
    enum node_state *nodes;
    uint32_t nodes_ready;
    uint32_t nodes_done;
    uint32_t receipts_due;
    bool keys_are_out; /* the receipts are for them, and open the ranks' barrier */
    uint64_t signals;  /* that wait to be sent, from bit 0 for signal 1 */
    uint32_t ranks_ended;
    struct load_rank_stats *stats; /* by rank; NULL unless the options ask for them */
    bool deserted;                 /* a rank has exited with 0 and without MPI_Finalize */
    uint32_t deserter;             /* the first to do so */
    int interruption;              /* the signal with which the ranks were asked to end, or 0 */
    struct verdict verdict;
};

/* Offers the images to the nodes. */
void launch_begin(struct launch *launch, const struct options *options, struct service *service,
                  const struct placement *placement, struct job_image *const *images);

/* Acts on deadlines, and on what the service has seen. Call it after service_progress. */
void launch_progress(struct launch *launch, struct waits *waits);

/* Acts on a signal that was sent to yod. */
void launch_signal(struct launch *launch, int signal);

/* Ends the job for a reason of yod's own, and takes over `reason`. */
void launch_fail(struct launch *launch, char *reason);

/* Call this after network_close. The verdict remains. */
void launch_close(struct launch *launch);

#endif
