/* The calls that name files. What is not about one of the rank's own is shipped. */
#include "os/personality/paths.h"
#include "os/lib/format.h"
#include "os/personality/memory.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <unistd.h>

#define LARGE_FILE 0100000 /* Linux's O_LARGEFILE, which it adds to every open */
#define STAT_FLAGS (AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT)

static unsigned creation_mask;

void paths_start(void)
{
    format(working_directory, PATH_MAX, "%s", (const char *)job_at(JOB, JOB->directory));
    creation_mask = JOB->umask;
}

/* A job's file may be a link on the service node, so it counts only for a call that `follows`. */
static bool is_own(const struct name *name, bool follows, struct file *file)
{
    if (!name->file)
        return find_local_file(name->path, file) && (follows || !file->in_image);
    *file = *name->file;
    return file->handle == IO_NO_HANDLE && !name->path[0];
}

static int handle_of(const struct name *name)
{
    return name->file ? name->file->handle : IO_NO_HANDLE;
}

static long check_shippable(const struct name *name)
{
    struct file file;

    if (name->file && name->file->handle == IO_NO_HANDLE)
        return name->path[0] ? -ENOTDIR : -EROFS;
    if (is_service_nodes_own(name->path))
        return find_local_file(name->path, &file) ? -EROFS : -ENOENT;
    return 0;
}

static long ship_named(const struct name *name, struct shipment shipment)
{
    shipment.handle = handle_of(name);
    shipment.paths[0] = name->path;
    struct file *base = hold_file(name->file);
    long result = check_shippable(name) ?: ship(&shipment);

    release_file(base);
    return result;
}

static long ship_at(int directory, const char *path, int flags, struct shipment shipment)
{
    struct name name;

    return resolve(directory, path, flags, &name) ?: ship_named(&name, shipment);
}

static long ship_for(int fd, struct shipment shipment)
{
    bool is_open = file_of(fd) && !(file_of(fd)->flags & O_PATH);

    return is_open ? ship_at(fd, "", AT_EMPTY_PATH, shipment) : -EBADF;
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
    if (only_reads && is_own(&name, true, &file))
        return open_own(file, flags);
    result = ship_named(
        &name, (struct shipment){.operation = IO_OPEN, .argument = {flags, mode & ~creation_mask}});
    return result < 0 ? result : install_file(shipped_file((int)result, flags));
}

static long examine(int directory, const char *path, int flags, struct stat *status)
{
    struct name name;
    struct file file;
    long result = flags & ~STAT_FLAGS ? -EINVAL : resolve(directory, path, flags, &name);

    if (result < 0)
        return result;
    if (!is_own(&name, !(flags & AT_SYMLINK_NOFOLLOW), &file))
        return ship_named(&name, (struct shipment){.operation = IO_STAT,
                                                   .argument = {flags},
                                                   .output = status,
                                                   .output_bytes = sizeof *status});
    describe_local_file(&file, status);
    return 0;
}

long sys_newfstatat(int directory, const char *path, struct stat *status, int flags)
{
    struct stat found;

    return examine(directory, path, flags, &found) ?: copy_out(status, &found, sizeof found);
}

static struct statx_timestamp timestamp_of(struct timespec time)
{
    return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec};
}

/* A device's number has 12 bits of its major in the midst of the 20 of its minor. */
static uint32_t major_of(dev_t device)
{
    return device >> 8 & 0xfff;
}

static uint32_t minor_of(dev_t device)
{
    return (device & 0xff) | (device >> 12 & 0xfff00);
}

/* It gives what stat gives, whatever is wanted, and its mask says so. */
long sys_statx(int directory, const char *path, int flags, unsigned wanted, struct statx *status)
{
    struct stat found = {0};
    long result = examine(directory, path, flags & ~AT_STATX_SYNC_TYPE, &found);

    if (result < 0 || (wanted & STATX__RESERVED))
        return result ?: -EINVAL;
    struct statx answer = {
        .stx_mask = STATX_BASIC_STATS,
        .stx_blksize = found.st_blksize,
        .stx_nlink = found.st_nlink,
        .stx_uid = found.st_uid,
        .stx_gid = found.st_gid,
        .stx_mode = found.st_mode,
        .stx_ino = found.st_ino,
        .stx_size = found.st_size,
        .stx_blocks = found.st_blocks,
        .stx_atime = timestamp_of(found.st_atim),
        .stx_ctime = timestamp_of(found.st_ctim),
        .stx_mtime = timestamp_of(found.st_mtim),
        .stx_rdev_major = major_of(found.st_rdev),
        .stx_rdev_minor = minor_of(found.st_rdev),
        .stx_dev_major = major_of(found.st_dev),
        .stx_dev_minor = minor_of(found.st_dev),
    };
    return copy_out(status, &answer, sizeof answer);
}

long sys_faccessat2(int directory, const char *path, int mode, int flags)
{
    struct name name;
    struct file file;
    long result = resolve(directory, path, flags & AT_SYMLINK_NOFOLLOW, &name);

    if (result < 0)
        return result;
    if (is_own(&name, !(mode & ~R_OK), &file))
        return mode & ~(file.mode >> 6) ? -EACCES : 0; /* by its owner's rights */
    if (name.file && !name.path[0])                    /* by the rights that it was opened with */
        return (mode & W_OK) && (name.file->flags & O_ACCMODE) == O_RDONLY ? -EACCES : 0;
    return ship_named(&name, (struct shipment){.operation = IO_ACCESS, .argument = {mode, flags}});
}

static long give_target(const char *target, char *buffer, size_t room)
{
    room = lesser(room, strlen(target));
    memcpy(buffer, target, room);
    return (long)room;
}

/* What /proc/self/fd says of an open file. */
static long name_open_file(const struct file *file, char *buffer, size_t room)
{
    char text[sizeof "pipe:[18446744073709551615]"];

    if (file->handle >= IO_STREAMS)
        return ship(&(struct shipment){.operation = IO_NAME,
                                       .handle = file->handle,
                                       .argument = {(int64_t)room},
                                       .output = buffer,
                                       .output_bytes = room});
    if (file->handle == IO_NO_HANDLE && !file->pipe)
        return give_target(file->path ?: "anon_inode:[eventfd]", buffer, room);
    format(text, sizeof text, "pipe:[%lu]", file->pipe ? file->number : file->handle + 1UL);
    return give_target(text, buffer, room);
}

long sys_readlinkat(int directory, const char *path, char *buffer, int length)
{
    size_t room = lesser(length, PATH_MAX);
    struct name name;
    struct file file;
    long result = length > 0 ? resolve(directory, path, AT_SYMLINK_NOFOLLOW, &name) : -EINVAL;

    if (result < 0 || !can_write(buffer, room))
        return result ?: -EFAULT;
    if (!is_own(&name, false, &file))
        return ship_named(&name, (struct shipment){.operation = IO_READLINK,
                                                   .argument = {(int64_t)room},
                                                   .output = buffer,
                                                   .output_bytes = room});
    if (descriptor_named(name.path) >= 0)
        return name_open_file(file_of(descriptor_named(name.path)), buffer, room);
    return S_ISLNK(file.mode) ? give_target(local_link_target(name.path), buffer, room) : -EINVAL;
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
    return ship_at(directory, path, AT_SYMLINK_NOFOLLOW,
                   (struct shipment){.operation = IO_UNLINK, .argument = {flags}});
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
    return ship_at(AT_FDCWD, path, 0,
                   (struct shipment){.operation = IO_TRUNCATE, .argument = {length}});
}

long sys_ftruncate(int fd, int64_t length)
{
    if (file_of(fd) && file_of(fd)->handle == IO_NO_HANDLE)
        return -EINVAL;
    return ship_for(fd, (struct shipment){.operation = IO_TRUNCATE, .argument = {length}});
}

static long examine_file_system(int directory, const char *path, int flags, struct statfs *status)
{
    struct statfs found = {
        .f_type = PROC_SUPER_MAGIC, .f_bsize = PAGE_BYTES, .f_namelen = NAME_MAX};
    long result = ship_at(
        directory, path, flags,
        (struct shipment){.operation = IO_STATFS, .output = &found, .output_bytes = sizeof found});

    /* That error means a file of the rank's own. */
    return result < 0 && result != -EROFS ? result : copy_out(status, &found, sizeof found);
}

long sys_statfs(const char *path, struct statfs *status)
{
    return examine_file_system(AT_FDCWD, path, 0, status);
}

long sys_fstatfs(int fd, struct statfs *status)
{
    return file_of(fd) ? examine_file_system(fd, "", AT_EMPTY_PATH, status) : -EBADF;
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

static long enter_shipped(const struct name *name)
{
    const int flags = O_PATH | O_DIRECTORY;
    char real[PATH_MAX];
    long result = ship_named(name, (struct shipment){.operation = IO_OPEN, .argument = {flags}});

    if (result < 0)
        return result;
    struct file *directory = hold_file(store_file(shipped_file((int)result, flags)));

    result = ship(&(struct shipment){.operation = IO_REALPATH,
                                     .handle = directory->handle,
                                     .paths[0] = "",
                                     .output = real,
                                     .output_bytes = sizeof real});
    if (result < 0) {
        release_file(directory);
        return result;
    }
    change_directory(real, directory);
    return 0;
}

static long enter(int directory, const char *path, int flags)
{
    struct name name;
    struct file file;
    long result = resolve(directory, path, flags, &name);

    if (result < 0 || !is_own(&name, true, &file))
        return result ?: enter_shipped(&name);
    if (!S_ISDIR(file.mode))
        return -ENOTDIR;
    change_directory(file.path, NULL);
    return 0;
}

long sys_chdir(const char *path)
{
    return enter(AT_FDCWD, path, 0);
}

long sys_fchdir(int fd)
{
    return file_of(fd) ? enter(fd, "", AT_EMPTY_PATH) : -EBADF;
}

/* The directory may have been renamed or removed. One that cannot be entered keeps its name. */
long sys_getcwd(char *buffer, size_t length)
{
    char real[PATH_MAX];
    long result = ship_at(
        AT_FDCWD, ".", 0,
        (struct shipment){.operation = IO_REALPATH, .output = real, .output_bytes = sizeof real});
    const char *path = result < 0 ? working_directory : real;
    size_t bytes = strlen(path) + 1;

    if (result == -ENOENT && !is_in_local_folder(working_directory))
        return result;
    if (length < bytes)
        return -ERANGE;
    return copy_out(buffer, path, bytes) < 0 ? -EFAULT : (long)bytes;
}

long sys_umask(unsigned mask)
{
    unsigned old = creation_mask;

    creation_mask = mask & ACCESSPERMS;
    return old;
}
