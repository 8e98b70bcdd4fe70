/*
 * The node's /tmp: a file system in memory that serves the operations of os/include/io.h. It is
 * freestanding, and the same in the PCT and in a Linux node's FUSE server.
 *
 * It holds only what the job has made. Every other name in /tmp is the service node's, so a client
 * first asks IO_LOCATE where a path leads. route.c does that.
 */
#ifndef OS_SCRATCH_SCRATCH_H
#define OS_SCRATCH_SCRATCH_H

#include "os/include/job.h"
#include "os/include/shipment.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>

#define SCRATCH_FOLDER "/tmp"

/* Its handles are none of yod's. */
#define SCRATCH_FIRST_HANDLE 0x40000000
#define SCRATCH_HANDLES      4096

/* Nor are its offsets in a directory, as /tmp is listed from both. */
#define SCRATCH_FIRST_OFFSET 0x7ffffffe00000000
#define SCRATCH_LAST_OFFSET  0x7ffffffeffffffff

/* The results of IO_LOCATE (path; whether to follow a last link). Output: an absolute path. */
enum scratch_place {
    SCRATCH_ELSEWHERE, /* on the service node */
    SCRATCH_ROOT,      /* /tmp itself */
    SCRATCH_VACANT,    /* an entry of /tmp that the node does not have */
    SCRATCH_TOP,       /* one that it has */
    SCRATCH_INSIDE,    /* below such a one. There is no output */
};

void scratch_start(void *memory, uint64_t bytes, uint32_t uid, uint32_t gid);

/*
 * Returns the result, and cuts `output_bytes` down to what it gave. Any request is safe whose paths
 * are strings and whose buffers are as long as it says. Handles belong to the client.
 */
int64_t scratch_perform(uint32_t client, uint64_t epoch_ns, struct shipment *request);

void scratch_close_all(uint32_t client);

/* Tells of the two ranges of its memory that have never been written. */
void scratch_tell_untouched(void (*hear)(const void *start, const void *end));

/* Whether the request follows a symbolic link at the end of its first path. */
static inline bool follows_last_link(const struct shipment *request)
{
    const int64_t *argument = request->argument;
    size_t length = strlen(request->paths[0]);

    switch (request->operation) {
    case IO_OPEN:
        return !(argument[0] & O_NOFOLLOW) && (~argument[0] & (O_CREAT | O_EXCL));
    case IO_STAT:
    case IO_SET_TIMES:
    case IO_CHOWN:
        return !(argument[0] & AT_SYMLINK_NOFOLLOW) ||
               (length && request->paths[0][length - 1] == '/');
    case IO_ACCESS:
        return !(argument[1] & AT_SYMLINK_NOFOLLOW);
    case IO_LINK:
        return argument[1] & AT_SYMLINK_FOLLOW;
    case IO_STATFS:
    case IO_REALPATH:
    case IO_TRUNCATE:
    case IO_CHMOD:
    case IO_SYNC_ALL:
        return true;
    default:
        return false;
    }
}

static inline bool is_scratch_handle(int64_t handle)
{
    return handle >= SCRATCH_FIRST_HANDLE && handle < SCRATCH_FIRST_HANDLE + SCRATCH_HANDLES;
}

/* What follows /tmp in an absolute path, or NULL if it does not begin so. */
static inline const char *after_scratch_folder(const char *path)
{
    const size_t length = sizeof SCRATCH_FOLDER - 1;

    while (path[0] == '/' && (path[1] == '/' || (path[1] == '.' && path[2] == '/')))
        path += path[1] == '/' ? 1 : 2;
    if (strncmp(path, SCRATCH_FOLDER, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length;
}

/* A job that runs in /tmp itself must leave its results there, so its nodes have none. */
static inline bool job_has_scratch(const struct job_image *job)
{
    return job->tmp_bytes != JOB_TMP_HOST &&
           strcmp(job_at(job, job->directory), SCRATCH_FOLDER) != 0;
}

/* How much of a node's memory it may take. */
static inline uint64_t scratch_bytes(const struct job_image *job, uint64_t node_bytes)
{
    const uint64_t share = 32, unit = 2 << 20;
    uint64_t bytes = job->tmp_bytes ? job->tmp_bytes : node_bytes / share;

    return job_has_scratch(job) ? (bytes + unit - 1) / unit * unit : 0;
}

#endif
