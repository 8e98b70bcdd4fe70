/* The calls that ask about a named file, or its file system. */
#include "os/lib/format.h"
#include "os/personality/memory.h"
#include "os/personality/paths.h"
#include "os/personality/shm.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <unistd.h>

#define STAT_FLAGS (AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT)

long examine(int directory, const char *path, int flags, struct stat *status)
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

static long examine_file_system(int directory, const char *path, int flags, struct statfs *status)
{
    struct statfs found = {
        .f_type = PROC_SUPER_MAGIC, .f_bsize = PAGE_BYTES, .f_namelen = NAME_MAX};
    struct shipment request = {
        .operation = IO_STATFS, .output = &found, .output_bytes = sizeof found};
    struct name name;
    struct file file;
    long result = resolve(directory, path, flags, &name);

    if (result < 0)
        return result;
    if (is_own(&name, false, &file) && strcmp(file.path ?: "", SHM_FOLDER) == 0)
        shm_describe_folder(&found);
    else
        result = ship_named(&name, request);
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
