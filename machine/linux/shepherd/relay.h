/* A relay carries one of a rank's streams, in one direction, between a descriptor and yod. */
#ifndef MACHINE_LINUX_SHEPHERD_RELAY_H
#define MACHINE_LINUX_SHEPHERD_RELAY_H

#include "os/include/job.h"
#include "os/load/io_client.h"

#include <poll.h>

#define RELAY_BYTES 65536

enum relay_direction {
    TO_YOD,
    FROM_YOD,
};

/* When a relay from yod asks for more. */
enum relay_appetite {
    RELAY_EAGER,   /* whenever it has room */
    RELAY_DORMANT, /* not until it is roused */
    RELAY_CURIOUS, /* once, saying that nobody waits; then it is dormant again */
};

struct relay {
    struct io_lane lane; /* first, so that an event's user pointer is the relay too */
    enum relay_direction direction;
    enum relay_appetite appetite;
    const struct job_image *keys; /* for PMI's requests: the image whose keys answer gets */
    int fd;                       /* negative once the stream has ended */
    bool is_asking;               /* a request is under way */
    bool is_draining;             /* the rank has gone, so an empty stream has ended */
    size_t drained;
    size_t done, length;
    char bytes[RELAY_BYTES];
};

/* Takes over `fd`. The lane must be open. */
void relay_start(struct relay *relay, enum io_stream stream, enum relay_direction direction,
                 int fd);

/* Gives a dormant relay an appetite, unless the rank has closed its end. */
void relay_rouse(struct relay *relay, enum relay_appetite appetite);

/* What to poll for, after which relay_advance should be called. */
struct pollfd relay_watch(const struct relay *relay);
void relay_advance(struct relay *relay);

void relay_handle(const ptl_event_t *event);

/* The rank has gone: sends on what it left, and then ends. */
void relay_drain(struct relay *relay);

static inline bool relay_has_ended(const struct relay *relay)
{
    return relay->fd < 0;
}

#endif
