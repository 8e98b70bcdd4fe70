/* The ways in which MPI lets a rank trade messages with its partners. */
#ifndef BENCHMARKS_PROTOCOLS_H
#define BENCHMARKS_PROTOCOLS_H

#include <mpi.h>
#include <stdbool.h>

#define TRADE_MAX_LEGS 2

#define PROTOCOL_NAMES                                                                             \
    "sendrecv, send-recv, isend-recv, irecv-send, isend-irecv, irecv-rsend,\n"                     \
    "irecv-ssend and persistent"

/* One message out and one in, between ranks of MPI_COMM_WORLD. */
struct leg {
    void *out, *in;
    int bytes;
    int to, from;
};

struct trade {
    int count;
    struct leg legs[TRADE_MAX_LEGS];
    bool second;  /* where partners must take turns, this rank receives first */
    bool answers; /* it sends only once it has received, whatever the protocol */
    MPI_Request receives[TRADE_MAX_LEGS], sends[TRADE_MAX_LEGS];
};

struct protocol {
    const char *name;
    /* When it returns, all has arrived and the buffers are free. */
    void (*run)(struct trade *trade);
    /* If not NULL, these come before a trade's first run and after its last. */
    void (*open)(struct trade *trade);
    void (*close)(struct trade *trade);
};

/* Ended by a protocol with no name. */
extern const struct protocol protocols[];

#endif
