/* The ways to move a message from the start of one rank's source to the start of the other's sink.
 */
#ifndef NETPIPE_TRANSPORT_H
#define NETPIPE_TRANSPORT_H

#include <stddef.h>

struct channel {
    int peer; /* the other rank */
    unsigned char *source, *sink;
    size_t capacity; /* of each */
    long backlog;    /* the most messages that are sent between two calls of `settle` */
};

/* A step that a transport does not need does nothing. */
struct transport {
    const char *name;
    void (*open)(const struct channel *channel); /* collective */
    void (*close)(void);                         /* once no message is under way */
    void (*send)(long bytes);
    void (*expect)(long bytes); /* begins to receive; one message at a time */
    void (*await)(void);        /* returns when the expected message is in the sink */
    void (*settle)(void);       /* returns when all that was sent has left the source */
};

extern const struct transport put_transport, get_transport, mpi_transport;

#endif
