/* The calls that open, make, remove or change a named file. */
#include "os/personality/paths.h"
#include "os/lib/format.h"
#include "os/personality/memory.h"
#include "os/personality/shm.h"

#include <fcntl.h>

#define LARGE_FILE 0100000 /* Linux's O_LARGEFILE, which it adds to every open */

static unsigned creation_mask;

void paths_start(void)
{
    format(working_directory, PATH_MAX, "%s", (const char *)job_at(JOB, JOB->directory));
    creation_mask = JOB->umask;
}

static long open_own(struct file file, int flags)
{
    if (S_ISLNK(file.mode))
        return -ELOOP;
    if ((flags & O_DIRECTORY) && !S_ISDIR(file.mode))
        return -ENOTDIR;
    file.flags = flags;
    return fill_local_file(&file) ?: install_file(file);
}

/* A stream, or a file of the rank's own, has no server that could open it afresh. */
static long open_as_duplicate(struct file *file, int flags)
{
    if ((flags & O_DIRECTORY) && !S_ISDIR(file->mode))
        return -ENOTDIR;
    return (flags & O_CREAT) && (flags & O_EXCL) ? -EEXIST : duplicate(file, 0, flags & O_CLOEXEC);
}

long sys_openat(int directory, const char *path, int flags, unsigned mode)
{
    bool only_reads = (flags & (O_ACCMODE | O_TRUNC | O_CREAT)) == O_RDONLY;
    struct name name;
    struct file file;
    long result = resolve(directory, path, flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0, &name);

    if (result < 0 || !free_descriptors())
        return result < 0 ? result : -EMFILE;
    if (name.file && !name.path[0] && name.file->handle < IO_STREAMS)
        return open_as_duplicate(name.file, flags);
    flags |= flags & O_PATH ? 0 : LARGE_FILE;
    if (name_in_pool(&name))
        return shm_open_file(name_in_pool(&name), flags, mode & ~creation_mask);
    if (only_reads && is_own(&name, true, &file))
        return open_own(file, flags);
    result = ship_named(
        &name, (struct shipment){.operation = IO_OPEN, .argument = {flags, mode & ~creation_mask}});
    return result < 0 ? result : install_file(shipped_file((int)result, flags));
}

static long make(int directory, const char *path, struct shipment shipment)
{
    long result = ship_at(directory, path, AT_SYMLINK_NOFOLLOW, shipment);
    struct stat status;

    return result == -EROFS && examine(directory, path, 0, &status) == 0 ? -EEXIST : result;
}

long sys_mkdirat(int directory, const char *path, unsigned mode)
{
    return make(directory, path,
                (struct shipment){.operation = IO_MKDIR, .argument = {mode & ~creation_mask}});
}

long sys_mknodat(int directory, const char *path, unsigned mode, unsigned device)
{
    return make(
        directory, path,
        (struct shipment){.operation = IO_MKNOD, .argument = {mode & ~creation_mask, device}});
}

long sys_symlinkat(const char *target, int directory, const char *path)
{
    long length = string_length(target, PATH_MAX);
    char copy[PATH_MAX] = ""; /* the original may go while the call waits its turn */

    if (length < 0)
        return length;
    memcpy(copy, target, length);
    return make(directory, path, (struct shipment){.operation = IO_SYMLINK, .paths[1] = copy});
}

long sys_unlinkat(int directory, const char *path, int flags)
{
    struct name name;
    long result = resolve(directory, path, AT_SYMLINK_NOFOLLOW, &name);

    if (result == 0 && !flags && name_in_pool(&name))
        return shm_unlink_file(name_in_pool(&name));
    return result
               ?: ship_named(&name, (struct shipment){.operation = IO_UNLINK, .argument = {flags}});
}

static long ship_pair(enum io_operation operation, int old_directory, const char *old_path,
                      int old_flags, int new_directory, const char *new_path, int64_t flags)
{
    struct name new_name;
    long result = resolve(new_directory, new_path, AT_SYMLINK_NOFOLLOW, &new_name)
                      ?: check_shippable(&new_name);

    if (result < 0)
        return result;
    hold_file(new_name.file);
    result = ship_at(old_directory, old_path, old_flags,
                     (struct shipment){.operation = operation,
                                       .argument = {handle_of(&new_name), flags},
                                       .paths[1] = new_name.path});
    release_file(new_name.file);
    return result;
}

long sys_renameat2(int old_directory, const char *old_path, int new_directory, const char *new_path,
                   unsigned flags)
{
    return ship_pair(IO_RENAME, old_directory, old_path, AT_SYMLINK_NOFOLLOW, new_directory,
                     new_path, flags);
}

long sys_linkat(int old_directory, const char *old_path, int new_directory, const char *new_path,
                int flags)
{
    int old_flags = (flags & AT_EMPTY_PATH) | (flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW);

    return ship_pair(IO_LINK, old_directory, old_path, old_flags, new_directory, new_path, flags);
}

long sys_fchmodat(int directory, const char *path, unsigned mode)
{
    return ship_at(directory, path, 0,
                   (struct shipment){.operation = IO_CHMOD, .argument = {mode}});
}

long sys_fchmod(int fd, unsigned mode)
{
    return ship_for(fd, (struct shipment){.operation = IO_CHMOD, .argument = {mode}});
}

long sys_fchownat(int directory, const char *path, uid_t user, gid_t group, int flags)
{
    return ship_at(directory, path, flags,
                   (struct shipment){.operation = IO_CHOWN, .argument = {flags, user, group}});
}

long sys_fchown(int fd, uid_t user, gid_t group)
{
    return ship_for(fd, (struct shipment){.operation = IO_CHOWN, .argument = {0, user, group}});
}

long sys_utimensat(int directory, const char *path, const struct timespec *times, int flags)
{
    static const struct timespec now[2] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};

    if (times && !can_read(times, sizeof now))
        return -EFAULT;
    times = times ? times : now;
    struct shipment shipment = {
        .operation = IO_SET_TIMES,
        .argument = {flags, times[0].tv_sec, times[0].tv_nsec, times[1].tv_sec, times[1].tv_nsec},
    };
    return path ? ship_at(directory, path, flags, shipment) : ship_for(directory, shipment);
}

long sys_truncate(const char *path, int64_t length)
{
    struct name name;
    long result = resolve(AT_FDCWD, path, 0, &name);

    if (result == 0 && name_in_pool(&name))
        return shm_truncate_named(name_in_pool(&name), length);
    return result
               ?: ship_named(&name,
                             (struct shipment){.operation = IO_TRUNCATE, .argument = {length}});
}

long sys_ftruncate(int fd, int64_t length)
{
    if (file_of(fd) && file_of(fd)->handle == IO_NO_HANDLE)
        return file_of(fd)->in_pool ? shm_truncate(file_of(fd), length, false) : -EINVAL;
    return ship_for(fd, (struct shipment){.operation = IO_TRUNCATE, .argument = {length}});
}

long sys_sync(void)
{
    return ship(&(struct shipment){
        .operation = IO_SYNC_ALL, .handle = IO_NO_HANDLE, .argument = {true}, .paths[0] = "/"});
}

long sys_syncfs(int fd)
{
    return ship_for(fd, (struct shipment){.operation = IO_SYNC_ALL});
}

/* Programs take this from a file system that has none, and carry on. */
long sys_no_attributes(void)
{
    return -EOPNOTSUPP;
}

long sys_umask(unsigned mask)
{
    unsigned old = creation_mask;

    creation_mask = mask & ACCESSPERMS;
    return old;
}
