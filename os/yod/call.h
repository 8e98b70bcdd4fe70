/*
 * One request of os/include/io.h, from its checks to its result. It knows nothing of Portals.
 *
 * What touches a file system is sent away to a worker. The operation then has only the call to work
 * with: `handle` is a copy, and the descriptors that the checks found stay open until it is back.
 */
#ifndef YOD_CALL_H
#define YOD_CALL_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#include "os/include/io.h"
#include "os/yod/handles.h"
#include "os/yod/streams.h"
#include "os/yod/waits.h"
#include "os/yod/workers.h"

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
    struct workers *workers;

    /* Found by the checks. */
    struct handle *handle; /* or NULL */
    const char *path;
    const char *second_path;
    int directory, second_directory; /* what the paths are relative to */

    /* For the way to a worker and back. */
    bool is_away;
    struct errand errand;
    struct handle
        held;          /* the copy of the handle. Its name lasts until the next call is performed */
    int32_t pinned[2]; /* the handles whose users include this call, or IO_NO_HANDLE */
    int64_t result;

    /* Left by the operation. */
    size_t done; /* bytes so far, of a read or write that waits */
    void *output;
    size_t output_bytes;
    struct handle opened;  /* becomes the rank's, and its number the result */
    milliseconds retry_at; /* with CALL_WAITS from a worker, which cannot use `waits` */
};

/* How many bytes must be fetched into `data` first: 0 unless this is a long write. */
size_t call_bytes_to_fetch(const struct call *call);

/*
 * Returns the result for the rank, or CALL_WAITS, and never blocks. Any request at all is safe to
 * perform. A call that is away must not be moved or freed.
 */
int64_t call_perform(struct call *call);

/* Frees what the call holds, its output too. */
void call_finish(struct call *call);

/* How the host's timing could show in a call's result. */
enum dependence {
    DEPENDS_ON_NOTHING,
    DEPENDS_ON_WAITING,   /* for a worker, a pipe, a FIFO's reader, or the reader of yod's output */
    DEPENDS_ON_READINESS, /* of one of those, since the rank will not wait */
    DEPENDS_ON_TERMINAL,  /* and so on a person */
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

#endif
