/* One request of os/include/io.h, from its checks to its result. It knows nothing of Portals. */
#ifndef YOD_CALL_H
#define YOD_CALL_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#include "os/include/io.h"
#include "os/yod/handles.h"
#include "os/yod/streams.h"
#include "os/yod/waits.h"

/* A result that is none yet: perform the call again after the next sleep. */
#define CALL_WAITS INT64_MIN

struct call {
    /* Given by the caller. */
    struct streams *streams;
    struct handles *handles;
    uint32_t rank;
    struct io_request request;
    size_t request_bytes; /* how much of it arrived */
    const char *data;     /* the bytes of a long write, once fetched */
    struct waits *waits;
    bool reads_whole; /* a read waits for its full length or the end, however the bytes come */
    bool has_waited;

    /* Found by the checks. */
    struct handle *handle; /* or NULL */
    const char *path;
    const char *second_path;
    int directory; /* what `path` is relative to */

    /* Left by the operation. */
    size_t done;  /* bytes so far, of a read or write that waits */
    void *output; /* the caller frees it */
    size_t output_bytes;
};

/* How many bytes must be fetched into `data` first: 0 unless this is a long write. */
size_t call_bytes_to_fetch(const struct call *call);

/* Returns the result for the rank, or CALL_WAITS. Any request at all is safe to perform. */
int64_t call_perform(struct call *call);

/* How the host's timing could show in a call's result. */
enum dependence {
    DEPENDS_ON_NOTHING,
    DEPENDS_ON_WAITING,       /* for a pipe, a FIFO's reader, or the reader of yod's output */
    DEPENDS_ON_READINESS,     /* of one of those, since the rank will not wait */
    DEPENDS_ON_TERMINAL,      /* and so on a person */
    DEPENDS_ON_READING_AHEAD, /* of a rank that may never read */
};

enum dependence call_dependence(const struct call *call);

/* The rest is for the operations. */

static inline int64_t result_or_errno(int64_t result)
{
    return result < 0 ? -errno : result;
}

/* Room for output. None is sent until the operation sets `output_bytes`. */
void *call_reserve(struct call *call, size_t capacity);

/* Makes a copy of `bytes` the output, and returns 0. */
int64_t call_output(struct call *call, const void *bytes, size_t length);

/* Finds the descriptor that `path` is relative to. Returns 0 or a negated errno. */
int call_directory(const struct call *call, int64_t handle, const char *path, int *directory);

#endif
