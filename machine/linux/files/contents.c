/*
 * Open files and directories, and how each is cached.
 *
 * A job on one node has the kernel's page cache for everything, with read-ahead and write-back. The
 * kernel writes back whole pages, so two nodes would overwrite each other's parts of one. On
 * several nodes, therefore:
 *
 *   open to read     the page cache, with read-ahead, emptied at each open
 *   open to write    written back from gather.c, which knows just which bytes were written
 *   open for both    not cached, as MPI-IO reads, changes and writes what other nodes have written
 *
 * A file in the node's /tmp is in memory already, so it is never cached, and a write that finds no
 * room fails at once.
 */
#include "machine/linux/files/operations.h"
#include "machine/linux/support.h"
#include "os/scratch/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define FORWARDED_FLAGS                                                                            \
    (O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_NONBLOCK | O_TMPFILE | O_SYNC)

#define LIST_BYTES 4096

/* With write-back the kernel places appends itself, and reads the rest of a page that it writes. */
static int64_t open_remotely(struct subject subject, uint32_t wanted, mode_t mode)
{
    uint32_t flags = wanted & FORWARDED_FLAGS & ~(files_are_shared ? 0 : O_APPEND);

    if (!files_are_shared && (flags & O_ACCMODE) == O_WRONLY) {
        int64_t handle =
            REMOTE(IO_OPEN, subject, .argument = {(flags & ~O_ACCMODE) | O_RDWR, mode});

        if (handle != -EACCES)
            return handle;
    }
    return REMOTE(IO_OPEN, subject, .argument = {flags, mode});
}

static bool is_stream(const struct inode *inode)
{
    mode_t mode = inode->status.st_mode;

    return mode != 0 && !S_ISREG(mode) && !S_ISDIR(mode);
}

static uint32_t caching(const struct inode *inode, int64_t handle, uint32_t flags)
{
    if (is_stream(inode))
        return FOPEN_DIRECT_IO | FOPEN_STREAM;
    if (is_scratch_handle(handle))
        return FOPEN_DIRECT_IO;
    if (!files_are_shared)
        return FOPEN_KEEP_CACHE;
    return (flags & O_ACCMODE) == O_RDONLY ? 0 : FOPEN_DIRECT_IO;
}

static struct fuse_open_out adopt(struct inode *inode, int64_t handle, uint32_t flags)
{
    struct open_file *file = allocate(1, sizeof *file);

    file->inode = inode;
    file->handle = (int32_t)handle;
    file->is_stream = is_stream(inode);
    file->is_cached = !(caching(inode, handle, flags) & FOPEN_DIRECT_IO);
    file->is_writable = (flags & O_ACCMODE) != O_RDONLY;
    file->gathers = files_are_shared && !file->is_stream && !is_scratch_handle(handle) &&
                    (flags & (O_ACCMODE | O_SYNC)) == O_WRONLY;
    LIST_INSERT_HEAD(&inode->opens, file, link);
    return (struct fuse_open_out){.fh = (uintptr_t)file,
                                  .open_flags = caching(inode, handle, flags)};
}

int64_t serve_open(const struct request *request)
{
    const struct fuse_open_in *in = request->input;
    struct fuse_open_out *out = request->output;
    char path[PATH_MAX];
    struct subject subject = by_path(path);
    int64_t handle = inode_path(request->inode, NULL, path);

    if (handle == -ESTALE) /* it has lost its name, and is reached through /proc */
        handle = find_subject(request->inode, path, &subject);
    if (handle == 0 && is_stream(request->inode))
        handle = REMOTE(IO_OPEN, subject, .argument = {in->flags & FORWARDED_FLAGS});
    else if (handle == 0)
        handle = open_remotely(subject, in->flags, 0);
    if (handle < 0)
        return handle;
    *out = adopt(request->inode, handle, in->flags);
    return sizeof *out;
}

/* Answers with a file that has just been made. */
static int64_t give_created(const struct request *request, bool is_named, int64_t handle)
{
    const struct fuse_create_in *in = request->input;
    struct {
        struct fuse_entry_out entry;
        struct fuse_open_out open;
    } *out = request->output;
    struct subject subject = by_handle((int32_t)handle);
    int64_t result;

    if (handle < 0)
        return handle;
    result = is_named ? enter(request, (const char *)(in + 1), subject)
                      : enter_unnamed(request, subject);
    if (result < 0) {
        REMOTE(IO_CLOSE, subject);
        return result;
    }
    out->open = adopt(inode_numbered(out->entry.nodeid), handle, in->flags);
    return sizeof *out;
}

int64_t serve_create(const struct request *request)
{
    const struct fuse_create_in *in = request->input;
    const char *name = (const char *)(in + 1);
    char path[PATH_MAX];

    return give_created(
        request, true,
        inode_path(request->inode, name, path)
            ?: open_remotely(by_path(path), in->flags | O_CREAT, in->mode & ~S_IFMT));
}

int64_t serve_tmpfile(const struct request *request)
{
    const struct fuse_create_in *in = request->input;
    char path[PATH_MAX];

    return give_created(
        request, false,
        inode_path(request->inode, NULL, path)
            ?: open_remotely(by_path(path), in->flags | O_TMPFILE, in->mode & ~S_IFMT));
}

int64_t serve_fallocate(const struct request *request)
{
    const struct fuse_fallocate_in *in = request->input;
    struct open_file *file = open_file_numbered(in->fh);

    file->is_written = true;
    return REMOTE(IO_ALLOCATE, by_handle(file->handle),
                  .argument = {in->mode, (int64_t)in->offset, (int64_t)in->length});
}

static int64_t offset_in(const struct open_file *file, uint64_t offset)
{
    return file->is_stream ? IO_STREAM : (int64_t)offset;
}

static int take_late_error(struct open_file *file)
{
    int error = file->late_error;

    file->late_error = 0;
    return error;
}

int64_t serve_read(const struct request *request)
{
    const struct fuse_read_in *in = request->input;
    const struct open_file *file = open_file_numbered(in->fh);

    return REMOTE(IO_READ, by_handle(file->handle),
                  .argument = {in->size, offset_in(file, in->offset)}, .output = request->output,
                  .length = in->size);
}

/*
 * Were the kernel told that its write-back failed, it would fail the next close without a word to
 * us, and yod would never hear of it. Any writer's bytes may have been among them.
 */
static void keep_error(const struct inode *inode, int error)
{
    struct open_file *file;

    LIST_FOREACH(file, &inode->opens, link)
    if (file->is_writable)
        file->late_error = error;
}

int64_t serve_write(const struct request *request)
{
    const struct fuse_write_in *in = request->input;
    struct open_file *file = open_file_numbered(in->fh);
    struct fuse_write_out *out = request->output;
    bool is_written_back = in->write_flags & FUSE_WRITE_CACHE;
    int64_t written = in->size;

    if (file->late_error && !is_written_back)
        return take_late_error(file);
    file->is_written = true;
    if (file->gathers) {
        gather(file, in + 1, in->size, in->offset);
    } else {
        send_gathered();
        written = write_fully(file, in + 1, in->size, offset_in(file, in->offset));
    }
    if (written < 0 && is_written_back) {
        keep_error(file->inode, (int)written);
        written = in->size;
    }
    *out = (struct fuse_write_out){.size = (uint32_t)written};
    if (written < 0 || !may_go_stale(file->inode))
        return written < 0 ? written : (int64_t)sizeof *out;
    struct fuse_notify_inval_inode_out stale = {request->header->nodeid, (int64_t)in->offset,
                                                written};

    reply_when_fresh(request->header->unique, stale, out, sizeof *out);
    return NO_REPLY;
}

/* Turns as many entries as fit from getdents64's format into FUSE's. Returns their length. */
static size_t convert_entries(const char *entries, size_t length, char *output, size_t room)
{
    size_t used = 0;

    for (size_t at = 0; at < length;) {
        const struct dirent64 *entry = (const void *)(entries + at);
        struct fuse_dirent *out = (void *)(output + used);
        size_t name_length = strlen(entry->d_name);
        size_t size = FUSE_DIRENT_ALIGN(FUSE_NAME_OFFSET + name_length);

        if (size > room - used)
            break;
        memset(out, 0, size);
        *out = (struct fuse_dirent){entry->d_ino, entry->d_off, name_length, entry->d_type};
        memcpy(out->name, entry->d_name, name_length);
        used += size;
        at += entry->d_reclen;
    }
    return used;
}

int64_t serve_readdir(const struct request *request)
{
    const struct fuse_read_in *in = request->input;
    struct subject directory = by_handle(open_file_numbered(in->fh)->handle);
    _Alignas(struct dirent64) char entries[LIST_BYTES];
    int64_t result = REMOTE(IO_SEEK, directory, .argument = {(int64_t)in->offset, SEEK_SET});

    if (result < 0)
        return result;
    result = REMOTE(IO_LIST, directory, .argument = {sizeof entries}, .output = entries,
                    .length = sizeof entries);
    if (result < 0)
        return result;
    return (int64_t)convert_entries(entries, result, request->output, in->size);
}

/* Few look at what close returns: not gfortran, and nobody at exit. So yod is told too. */
static void report_loss(const struct open_file *file, int error)
{
    REMOTE(IO_FLUSH, by_handle(file->handle), .argument = {-error});
}

/* Each close comes here, at exit too, after the kernel has written back what it held. */
int64_t serve_flush(const struct request *request)
{
    const struct fuse_flush_in *in = request->input;
    struct open_file *file;

    LIST_FOREACH(file, &request->inode->opens, link)
    release_locks(file, in->lock_owner);
    file = open_file_numbered(in->fh);
    int error = take_late_error(file);

    if (error)
        report_loss(file, error);
    else if (file->is_written && !file->is_stream)
        error = (int)REMOTE(IO_FLUSH, by_handle(file->handle));
    return error;
}

int64_t serve_fsync(const struct request *request)
{
    const struct fuse_fsync_in *in = request->input;
    struct open_file *file = open_file_numbered(in->fh);

    return take_late_error(file) ?: REMOTE(IO_SYNC, by_handle(file->handle));
}

int64_t serve_release(const struct request *request)
{
    const struct fuse_release_in *in = request->input;
    struct open_file *file = open_file_numbered(in->fh);
    int64_t result;

    if (file->late_error)
        report_loss(file, file->late_error);
    /* What this node wrote does not put its cache out of date. */
    if (file->is_written && !files_are_shared)
        fetch_status(by_handle(file->handle), &file->inode->status);
    result = REMOTE(IO_CLOSE, by_handle(file->handle));
    LIST_REMOVE(file, link);
    free(file);
    return result;
}
