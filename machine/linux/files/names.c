/*
 * Looking names up, making them and removing them.
 *
 * Other nodes make and remove files, so the kernel may remember only directories, and those not for
 * long. The exception is whatever the shepherd looks up while it mounts the job's own files: a rank
 * must reach those without asking anyone.
 */
#include "machine/linux/files/operations.h"
#include "machine/linux/support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#define SHEPHERD_PID      1
#define DIRECTORY_SECONDS 30
#define FOR_GOOD_SECONDS  INT32_MAX

static bool is_staging(const struct request *request)
{
    return request->header->pid == SHEPHERD_PID;
}

/* Without write-back the kernel takes the size from `now`, even while another rank reads. */
static int64_t describe_entry(const struct request *request, struct inode *inode,
                              const struct stat *now)
{
    struct fuse_entry_out *out = request->output;

    inode->references++;
    inode->is_staged |= is_staging(request);
    *out = (struct fuse_entry_out){
        .nodeid = inode_number(inode),
        .attr = attributes_of(now),
    };
    if (inode->is_staged)
        out->entry_valid = FOR_GOOD_SECONDS;
    else if (S_ISDIR(inode->status.st_mode))
        out->entry_valid = DIRECTORY_SECONDS;
    return sizeof *out;
}

/*
 * Whether what the kernel has cached for an inode may stand for the file that now has its name.
 * With write-back on, only a new inode makes the kernel believe a new size.
 */
static bool is_current(const struct inode *inode, const struct stat *now)
{
    const struct stat *then = &inode->status;

    if (then->st_dev != now->st_dev || then->st_ino != now->st_ino ||
        (then->st_mode & S_IFMT) != (now->st_mode & S_IFMT))
        return false;
    if (S_ISDIR(now->st_mode) || inode->is_staged || !LIST_EMPTY(&inode->opens))
        return true;
    if (files_are_shared && !S_ISLNK(now->st_mode))
        return true;
    return then->st_size == now->st_size && then->st_ctim.tv_sec == now->st_ctim.tv_sec &&
           then->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}

int64_t enter(const struct request *request, const char *name, struct subject subject)
{
    struct inode *inode = inode_find(request->inode, name);
    struct stat status;
    int64_t error;

    if (inode && inode->is_phantom)
        return describe_entry(request, inode, &inode->status);
    error = fetch_status(subject, &status);
    if (error)
        return error;
    if (!inode || !is_current(inode, &status)) {
        inode = inode_add(request->inode, name);
        inode->status = status;
    }
    return describe_entry(request, inode, &status);
}

int64_t enter_unnamed(const struct request *request, struct subject subject)
{
    struct stat status;
    int64_t error = fetch_status(subject, &status);

    if (error)
        return error;
    struct inode *inode = allocate(1, sizeof *inode);

    inode->status = status;
    inode->status.st_nlink = 1; /* the kernel takes this one away */
    return describe_entry(request, inode, &inode->status);
}

int64_t serve_lookup(const struct request *request)
{
    char path[PATH_MAX];

    return inode_path(request->inode, request->input, path)
               ?: enter(request, request->input, by_path(path));
}

int64_t serve_forget(const struct request *request)
{
    const struct fuse_forget_in *in = request->input;

    inode_forget(request->inode, in->nlookup);
    return NO_REPLY;
}

int64_t serve_batch_forget(const struct request *request)
{
    const struct fuse_batch_forget_in *in = request->input;
    const struct fuse_forget_one *each = (const void *)(in + 1);

    for (uint32_t i = 0; i < in->count; i++)
        inode_forget(inode_numbered(each[i].nodeid), each[i].nlookup);
    return NO_REPLY;
}

static int64_t make_phantom(const struct request *request, const char *name, mode_t mode)
{
    struct inode *inode = inode_add(request->inode, name);

    inode->is_phantom = true;
    inode->status = (struct stat){.st_ino = inode_number(inode), .st_mode = mode, .st_nlink = 1};
    return describe_entry(request, inode, &inode->status);
}

/* The kernel would keep a FIFO to this node, so none is made. */
int64_t serve_mknod(const struct request *request)
{
    const struct fuse_mknod_in *in = request->input;

    return is_staging(request) ? make_phantom(request, (const char *)(in + 1), in->mode) : -EPERM;
}

int64_t serve_mkdir(const struct request *request)
{
    const struct fuse_mkdir_in *in = request->input;
    const char *name = (const char *)(in + 1);
    char path[PATH_MAX];

    if (is_staging(request))
        return make_phantom(request, name, S_IFDIR | in->mode);
    return inode_path(request->inode, name, path)
               ?: REMOTE(IO_MKDIR, by_path(path), .argument = {in->mode})
               ?: enter(request, name, by_path(path));
}

static const char *next_string(const char *string)
{
    return string + strlen(string) + 1;
}

int64_t serve_symlink(const struct request *request)
{
    const char *name = request->input;
    char path[PATH_MAX];

    return inode_path(request->inode, name, path)
               ?: REMOTE(IO_SYMLINK, by_path(path), .second_path = next_string(name))
               ?: enter(request, name, by_path(path));
}

int64_t serve_link(const struct request *request)
{
    const struct fuse_link_in *in = request->input;
    const char *name = (const char *)(in + 1);
    char old[PATH_MAX], new[PATH_MAX];
    struct subject subject;

    return find_subject(inode_numbered(in->oldnodeid), old, &subject)
               ?: inode_path(request->inode, name, new)
               ?: REMOTE(IO_LINK, subject, .second_path = new, .argument = {IO_NO_HANDLE})
               ?: enter(request, name, by_path(new));
}

int64_t serve_unlink(const struct request *request)
{
    int flags = request->header->opcode == FUSE_RMDIR ? AT_REMOVEDIR : 0;
    char path[PATH_MAX];
    int64_t error = inode_path(request->inode, request->input, path)
                        ?: REMOTE(IO_UNLINK, by_path(path), .argument = {flags});

    if (!error)
        inode_detach(inode_find(request->inode, request->input));
    return error;
}

int64_t serve_rename(const struct request *request)
{
    const struct fuse_rename2_in *in = request->input; /* a plain rename's ends after `newdir` */
    bool has_flags = request->header->opcode == FUSE_RENAME2;
    uint32_t flags = has_flags ? in->flags : 0;
    const char *old_name =
        (const char *)in + (has_flags ? sizeof *in : sizeof(struct fuse_rename_in));
    const char *new_name = next_string(old_name);
    struct inode *directory = inode_numbered(in->newdir);
    struct inode *moved = inode_find(request->inode, old_name);
    struct inode *displaced = inode_find(directory, new_name);
    char old[PATH_MAX], new[PATH_MAX];
    int64_t error = inode_path(request->inode, old_name, old)
                        ?: inode_path(directory, new_name, new)
                        ?: REMOTE(IO_RENAME, by_path(old), .second_path = new,
                                  .argument = {IO_NO_HANDLE, flags});

    if (error)
        return error;
    if (moved)
        inode_move(moved, directory, new_name);
    if (displaced && (flags & RENAME_EXCHANGE))
        inode_move(displaced, request->inode, old_name);
    return 0;
}
