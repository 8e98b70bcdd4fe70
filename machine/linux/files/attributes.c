/* What is known about a file, apart from its contents. The kernel mostly asks afresh each time. */
#include "machine/linux/files/operations.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statfs.h>

/* How the kernel writes its own idea of a file's times back; the service node's is better. */
#define TIMES_WRITTEN_BACK (FATTR_MTIME | FATTR_CTIME | FATTR_FH)

#define WRITTEN_SECONDS 1

int64_t fetch_status(struct subject subject, struct stat *status)
{
    int64_t result = REMOTE(IO_STAT, subject, .argument = {AT_SYMLINK_NOFOLLOW}, .output = status,
                            .length = sizeof *status);

    return result < 0 ? result : 0;
}

/* The kernel would open a FIFO or a device by itself, on this node, so they pass for files. */
static mode_t shown_mode(mode_t mode)
{
    return S_ISDIR(mode) || S_ISLNK(mode) ? mode : S_IFREG | (mode & ~S_IFMT);
}

struct fuse_attr attributes_of(const struct stat *status)
{
    return (struct fuse_attr){
        .ino = status->st_ino,
        .size = status->st_size,
        .blocks = status->st_blocks,
        .atime = status->st_atim.tv_sec,
        .mtime = status->st_mtim.tv_sec,
        .ctime = status->st_ctim.tv_sec,
        .atimensec = status->st_atim.tv_nsec,
        .mtimensec = status->st_mtim.tv_nsec,
        .ctimensec = status->st_ctim.tv_nsec,
        .mode = shown_mode(status->st_mode),
        .nlink = status->st_nlink,
        .uid = status->st_uid,
        .gid = status->st_gid,
        .blksize = status->st_blksize,
    };
}

int64_t find_subject(const struct inode *inode, char path[PATH_MAX], struct subject *subject)
{
    const struct open_file *file = LIST_FIRST(&inode->opens);

    *subject = file ? by_handle(file->handle) : by_path(path);
    return file ? 0 : inode_path(inode, NULL, path);
}

/* The kernel keeps such a file's size and times itself, but would ask for its mode at each write.
 */
static bool is_written_back(const struct inode *inode)
{
    const struct open_file *file;

    LIST_FOREACH(file, &inode->opens, link)
    if (file->is_writable && !file->is_stream)
        return !files_are_shared;
    return false;
}

int64_t serve_getattr(const struct request *request)
{
    struct fuse_attr_out *out = request->output;
    struct stat status = request->inode->status;
    struct subject subject;
    char path[PATH_MAX];
    int64_t error = 0;

    if (!request->inode->is_phantom)
        error = find_subject(request->inode, path, &subject) ?: fetch_status(subject, &status);
    *out = (struct fuse_attr_out){
        .attr_valid = is_written_back(request->inode) ? WRITTEN_SECONDS : 0,
        .attr = attributes_of(&status),
    };
    return error ?: (int64_t)sizeof *out;
}

static int64_t nanoseconds(uint32_t valid, uint32_t given, uint32_t now, uint32_t value)
{
    if (valid & now)
        return UTIME_NOW;
    return valid & given ? value : UTIME_OMIT;
}

static int64_t set_times(struct subject subject, const struct fuse_setattr_in *in)
{
    return REMOTE(IO_SET_TIMES, subject,
                  .argument = {
                      AT_SYMLINK_NOFOLLOW,
                      (int64_t)in->atime,
                      nanoseconds(in->valid, FATTR_ATIME, FATTR_ATIME_NOW, in->atimensec),
                      (int64_t)in->mtime,
                      nanoseconds(in->valid, FATTR_MTIME, FATTR_MTIME_NOW, in->mtimensec),
                  });
}

/* Without a handle of the caller's it goes by name, as another's may be open only for reading. */
static int64_t set_size(const struct inode *inode, const struct fuse_setattr_in *in)
{
    char path[PATH_MAX];
    int64_t size = (int64_t)in->size;

    if (in->valid & FATTR_FH)
        return REMOTE(IO_TRUNCATE, by_handle(open_file_numbered(in->fh)->handle),
                      .argument = {size});
    return inode_path(inode, NULL, path) ?: REMOTE(IO_TRUNCATE, by_path(path), .argument = {size});
}

int64_t serve_setattr(const struct request *request)
{
    const struct fuse_setattr_in *in = request->input;
    struct subject subject;
    char path[PATH_MAX];
    int64_t error = find_subject(request->inode, path, &subject);

    if (!error && (in->valid & (FATTR_UID | FATTR_GID)))
        error =
            REMOTE(IO_CHOWN, subject,
                   .argument = {AT_SYMLINK_NOFOLLOW, in->valid & FATTR_UID ? in->uid : (uid_t)-1,
                                in->valid & FATTR_GID ? in->gid : (gid_t)-1});
    if (!error && (in->valid & FATTR_MODE))
        error = REMOTE(IO_CHMOD, subject, .argument = {in->mode & ~S_IFMT});
    if (!error && (in->valid & FATTR_SIZE))
        error = set_size(request->inode, in);
    else if (!error && (in->valid & (FATTR_ATIME | FATTR_MTIME)) && in->valid != TIMES_WRITTEN_BACK)
        error = set_times(subject, in);
    return error ?: serve_getattr(request);
}

int64_t serve_access(const struct request *request)
{
    const struct fuse_access_in *in = request->input;
    char path[PATH_MAX];

    if (request->inode->is_phantom)
        return 0;
    return inode_path(request->inode, NULL, path)
               ?: REMOTE(IO_ACCESS, by_path(path), .argument = {in->mask});
}

int64_t serve_readlink(const struct request *request)
{
    char path[PATH_MAX];

    return inode_path(request->inode, NULL, path)
               ?: REMOTE(IO_READLINK, by_path(path), .argument = {PATH_MAX - 1},
                         .output = request->output, .length = PATH_MAX - 1);
}

int64_t serve_statfs(const struct request *request)
{
    struct fuse_statfs_out *out = request->output;
    struct statfs status;
    struct subject subject;
    char path[PATH_MAX];
    int64_t result = find_subject(request->inode, path, &subject);

    if (result < 0)
        return result;
    result = REMOTE(IO_STATFS, subject, .output = &status, .length = sizeof status);
    if (result < 0)
        return result;
    out->st = (struct fuse_kstatfs){
        .blocks = status.f_blocks,
        .bfree = status.f_bfree,
        .bavail = status.f_bavail,
        .files = status.f_files,
        .ffree = status.f_ffree,
        .bsize = status.f_bsize,
        .namelen = status.f_namelen,
        .frsize = status.f_frsize,
    };
    return sizeof *out;
}
