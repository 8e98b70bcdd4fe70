/* The ten patterns of the Pallas MPI Benchmarks and a stream, and how to check each one's data. */
#ifndef BENCHMARKS_PATTERNS_H
#define BENCHMARKS_PATTERNS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#define STREAM_WINDOW 64

/* The ranks that run a pattern, and this rank's buffers. */
struct group {
    MPI_Comm comm;
    int rank, size;
    int bytes; /* of one message */
    unsigned char *send, *receive;
};

enum payload {
    PAYLOAD_NONE,
    PAYLOAD_BYTES,
    PAYLOAD_FLOATS,
};

/* How many messages a buffer holds. */
enum blocks {
    BLOCKS_ONE,
    BLOCKS_TWO,
    BLOCKS_EACH_RANK,
    BLOCKS_WINDOW,
};

struct pattern {
    const char *name;
    /* One repetition. Patterns with a root move it on with each `turn`. */
    void (*run)(const struct group *group, long turn);
    /* Whether the receive buffer holds what that repetition must leave there. */
    bool (*arrived)(const struct group *group, long turn);
    enum payload payload;
    enum blocks sent, received;
    bool pair;       /* only ranks 0 and 1 take part */
    bool round_trip; /* a repetition is there and back, and half its time is reported */
    bool stream;     /* a repetition is STREAM_WINDOW messages, and one's time is reported */
    int messages;    /* that count towards a rank's bandwidth; 0 if it has none */
};

/* Ended by a pattern with no name. */
extern const struct pattern patterns[];

/* The room that a buffer needs for any message up to `largest`. */
size_t blocks_bytes(enum blocks blocks, int ranks, size_t largest);

/* Fills the send buffer with data that depends on the rank, the size and the position. */
void pattern_fill(const struct pattern *pattern, const struct group *group);

/* Fills the receive buffer with bytes that no correct message holds. */
void pattern_clear(const struct pattern *pattern, const struct group *group);

#endif
