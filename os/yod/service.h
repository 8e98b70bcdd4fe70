/* The I/O service of os/include/io.h: takes the ranks' requests off the network and answers them.
 */
#ifndef YOD_SERVICE_H
#define YOD_SERVICE_H

#include <sys/queue.h>

#include "os/yod/handles.h"
#include "os/yod/losses.h"
#include "os/yod/network.h"
#include "os/yod/options.h"
#include "os/yod/simulation.h"
#include "os/yod/streams.h"

/* At most this many events are ever unread for a rank: a request and a reply on each lane. */
#define SERVICE_EVENTS_PER_RANK (2 * IO_LANES)

struct client {
    ptl_nid_t nid;
    struct handles handles;
    bool ended;
    bool is_cut_off; /* it was killed while a file call hung, and none is waited for any more */
    bool lane_busy[IO_LANES];
    struct exchange *asleep; /* a read of PMI that waits, off the list of runnable requests */
};

struct service {
    struct network *network;
    uint32_t job;
    uint32_t ranks;
    bool nodes_own_files; /* as on Linux, where one rank's handles hold all of its node's files */
    struct workers *workers;
    struct losses losses;
    struct client *clients;
    struct io_request *lanes;
    struct listener listener;
    ptl_handle_md_t nothing; /* the payload of a reply that has none */
    TAILQ_HEAD(, exchange)
    runnable; /* requests that are not in the network's hands, oldest first */
    struct streams streams;
    uint64_t barriers_seen; /* of those that PMI has opened */
    struct simulation simulation;
};

void service_open(struct service *service, struct network *network, uint32_t job,
                  const struct options *options, const struct placement *placement);

/*
 * Closes the files that are left, and waits until `deadline` for the calls that workers still have.
 * Returns NULL, or a message about one that it gave up on. Call this after network_close.
 */
char *service_finish(struct service *service, milliseconds deadline);

void service_close(struct service *service);

/* Takes every request as far as it can go without blocking. */
void service_progress(struct service *service, struct waits *waits);

/* Closes what the rank left open, which frees its locks and ends its waiting requests. */
void service_end_rank(struct service *service, uint32_t rank);

#endif
