/*
 * The FUSE server that shows a job the service node's file system and the node's /tmp. It lives as
 * long as the job, and sleeps in a read of /dev/fuse.
 */
#include "machine/linux/files/files.h"
#include "machine/linux/files/operations.h"
#include "machine/linux/support.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE_BYTES    4096
#define LOCK_RETRY_MS 2 /* yod cannot wait for a lock on a client's behalf */

bool files_are_shared;

static int64_t serve_init(const struct request *request)
{
    const struct fuse_init_in *in = request->input;
    struct fuse_init_out *out = request->output;
    uint32_t wanted = FUSE_ASYNC_READ | FUSE_BIG_WRITES | FUSE_MAX_PAGES | FUSE_ATOMIC_O_TRUNC |
                      FUSE_POSIX_LOCKS | FUSE_FLOCK_LOCKS | FUSE_CACHE_SYMLINKS |
                      FUSE_PARALLEL_DIROPS | (files_are_shared ? 0 : FUSE_WRITEBACK_CACHE);

    *out = (struct fuse_init_out){
        .major = FUSE_KERNEL_VERSION,
        .minor = FUSE_KERNEL_MINOR_VERSION,
        .flags = in->flags & wanted,
        .max_readahead = UINT32_MAX,
        .max_write = IO_TRANSFER_MAX,
        .max_pages = IO_TRANSFER_MAX / PAGE_BYTES,
        .time_gran = 1,
    };
    return sizeof *out;
}

static operation *const operations[] = {
    [FUSE_INIT] = serve_init,       [FUSE_LOOKUP] = serve_lookup,
    [FUSE_FORGET] = serve_forget,   [FUSE_BATCH_FORGET] = serve_batch_forget,
    [FUSE_MKNOD] = serve_mknod,     [FUSE_MKDIR] = serve_mkdir,
    [FUSE_SYMLINK] = serve_symlink, [FUSE_LINK] = serve_link,
    [FUSE_UNLINK] = serve_unlink,   [FUSE_RMDIR] = serve_unlink,
    [FUSE_RENAME] = serve_rename,   [FUSE_RENAME2] = serve_rename,
    [FUSE_GETATTR] = serve_getattr, [FUSE_SETATTR] = serve_setattr,
    [FUSE_ACCESS] = serve_access,   [FUSE_READLINK] = serve_readlink,
    [FUSE_STATFS] = serve_statfs,   [FUSE_OPEN] = serve_open,
    [FUSE_OPENDIR] = serve_open,    [FUSE_CREATE] = serve_create,
    [FUSE_READ] = serve_read,       [FUSE_WRITE] = serve_write,
    [FUSE_READDIR] = serve_readdir, [FUSE_FLUSH] = serve_flush,
    [FUSE_FSYNC] = serve_fsync,     [FUSE_FSYNCDIR] = serve_fsync,
    [FUSE_RELEASE] = serve_release, [FUSE_RELEASEDIR] = serve_release,
    [FUSE_GETLK] = serve_getlk,     [FUSE_SETLK] = serve_setlk,
    [FUSE_SETLKW] = serve_setlk,    [FUSE_INTERRUPT] = serve_interrupt,
    [FUSE_TMPFILE] = serve_tmpfile, [FUSE_FALLOCATE] = serve_fallocate,
};

void reply(uint64_t unique, int64_t result, const void *output)
{
    size_t length = result > 0 ? result : 0;
    struct fuse_out_header header = {
        .len = sizeof header + length,
        .error = result < 0 ? (int32_t)result : 0,
        .unique = unique,
    };
    const struct iovec parts[] = {{&header, sizeof header}, {(void *)output, length}};

    if (writev(FILES_FUSE_FD, parts, COUNT_OF(parts)) < 0 && errno != ENOENT)
        err(EXIT_FAILURE, "reply to the kernel");
}

static void serve(const struct fuse_in_header *header)
{
    static uint64_t output[IO_TRANSFER_MAX / sizeof(uint64_t)];
    const struct request request = {header, inode_numbered(header->nodeid), header + 1, output};
    operation *function = header->opcode < COUNT_OF(operations) ? operations[header->opcode] : NULL;
    int64_t result;

    if (header->opcode != FUSE_WRITE)
        send_gathered();
    result = function ? function(&request) : -ENOSYS;
    if (result != NO_REPLY)
        reply(header->unique, result, output);
}

int main(int count, char **arguments)
{
    static uint64_t input[(IO_TRANSFER_MAX + PAGE_BYTES) / sizeof(uint64_t)];
    struct pollfd kernel = {.fd = FILES_FUSE_FD, .events = POLLIN};

    if (count != 7)
        errx(EXIT_FAILURE, "usage: files YOD RANK NODES TMP-BYTES UID GID");
    uint32_t nid = remote_open(strtoul(arguments[1], NULL, 0),
                               strtoul(arguments[2], NULL, 0) * IO_LANES + FILES_LANE);
    files_are_shared = strtoul(arguments[3], NULL, 0) > 1;
    scratch_serve(nid, strtoull(arguments[4], NULL, 0), strtoul(arguments[5], NULL, 0),
                  strtoul(arguments[6], NULL, 0));
    for (;;) {
        if (retry_locks() && poll(&kernel, 1, LOCK_RETRY_MS) <= 0)
            continue;
        must(read(FILES_FUSE_FD, input, sizeof input), "read the kernel's request");
        serve((const struct fuse_in_header *)input);
    }
}
