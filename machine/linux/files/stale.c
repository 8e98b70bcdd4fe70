/*
 * In a job of several nodes, a file that is open to read has the page cache and one that is open to
 * write does not. So the kernel must be told when its pages go stale: at a write from this node,
 * and at a lock, which is how a reader waits for another node's writes.
 */
#include "machine/linux/files/files.h"
#include "machine/linux/files/operations.h"
#include "machine/linux/support.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STACK_BYTES (64 << 10)

struct errand {
    struct {
        struct fuse_out_header header;
        struct fuse_notify_inval_inode_out range;
    } notice;
    uint64_t unique;
    size_t output_bytes;
    char output[];
};

bool may_go_stale(const struct inode *inode)
{
    const struct open_file *file;

    LIST_FOREACH(file, &inode->opens, link)
    if (file->is_cached)
        return files_are_shared;
    return false;
}

static void *run(void *context)
{
    struct errand *errand = context;

    if (write(FILES_FUSE_FD, &errand->notice, sizeof errand->notice) < 0 && errno != ENOENT)
        must(-1, "empty a file's cache");
    reply(errand->unique, (int64_t)errand->output_bytes, errand->output);
    free(errand);
    return NULL;
}

/* The notice waits for pages that are being read, so the thread that reads cannot send it. */
void reply_when_fresh(uint64_t unique, struct fuse_notify_inval_inode_out stale, const void *output,
                      size_t output_bytes)
{
    struct errand *errand = allocate(1, sizeof *errand + output_bytes);
    pthread_attr_t attributes;
    pthread_t thread;

    errand->notice.header.len = sizeof errand->notice;
    errand->notice.header.error = FUSE_NOTIFY_INVAL_INODE;
    errand->notice.range = stale;
    errand->unique = unique;
    errand->output_bytes = output_bytes;
    memcpy(errand->output, output, output_bytes);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    errno = pthread_create(&thread, &attributes, run, errand);
    must(-errno, "start a thread");
    pthread_attr_destroy(&attributes);
}
