/* What one rank has open. */
#ifndef YOD_HANDLES_H
#define YOD_HANDLES_H

#include <stdbool.h>
#include <stdint.h>

#include "os/include/io.h"

enum handle_kind {
    HANDLE_CLOSED,
    HANDLE_STREAM, /* one of enum io_stream, which yod serves itself */
    HANDLE_FILE,   /* a file or directory, which is always ready */
    HANDLE_PIPE,   /* anything else: a FIFO, a terminal, a device */
};

struct handle {
    enum handle_kind kind;
    enum io_stream stream; /* of a HANDLE_STREAM */
    int fd;                /* of the others */
    bool is_random;        /* /dev/random or /dev/urandom */
    bool nonblocking;      /* as the rank sees it; yod's descriptor never blocks */
    char *name;            /* of a HANDLE_FILE, for messages, or NULL */
    uint32_t users;        /* calls that a worker has, and that need `fd` to stay open */
};

struct handles {
    struct handle *table;
    int32_t count;
    bool
        seeded; /* the random devices give what follows from `random_state`, not the host's bytes */
    uint64_t random_state;
};

/* Starts with the four streams. Their numbers are never given to anything else. */
void handles_open(struct handles *handles);
void handles_close(struct handles *handles);

/* Takes over the handle's name. Returns its number. */
int32_t handles_add(struct handles *handles, struct handle handle);

/* NULL unless it is open. The pointer lasts until the next handles_add. */
struct handle *handles_find(const struct handles *handles, int64_t number);

/* Returns 0, or the negated errno of a file whose last writes failed. The name stays. */
int handle_close(struct handle *handle);

#endif
