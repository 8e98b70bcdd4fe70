/* The calls that name files. The working directory and the umask are kept here; yod does the rest.
 */
#include "os/personality/paths.h"
#include "os/lib/format.h"
#include "os/personality/memory.h"

#include <fcntl.h>
#include <unistd.h>

#define PERMISSIONS 0777

static char working_directory[PATH_MAX];
static unsigned creation_mask;

/* A file as yod wants it named: by an absolute path, or one relative to a handle, or a handle. */
struct name {
    int handle;
    char path[PATH_MAX];
};

void paths_start(void)
{
    format(working_directory, PATH_MAX, "%s", (const char *)job_at(JOB, JOB->directory));
    creation_mask = JOB->umask;
}

/* Of the flags, only AT_EMPTY_PATH matters here. Returns 0 or a negated errno. */
static long resolve(int directory, const char *path, int flags, struct name *name)
{
    long length = string_length(path, PATH_MAX);
    const char *prefix = "";

    if (length < 0 || (length == 0 && !(flags & AT_EMPTY_PATH)))
        return length < 0 ? length : -ENOENT;
    name->handle = IO_NO_HANDLE;
    if (path[0] != '/' && directory == AT_FDCWD) {
        prefix = working_directory;
    } else if (path[0] != '/') {
        if (!file_of(directory))
            return -EBADF;
        name->handle = file_of(directory)->handle;
        if (name->handle == IO_NO_HANDLE)
            return length ? -ENOTDIR : -EROFS;
    }
    const char *separator = strlen(prefix) > 1 ? "/" : "";
    if (strlen(prefix) + strlen(separator) + length >= PATH_MAX)
        return -ENAMETOOLONG;
    format(name->path, PATH_MAX, "%s%s%s", prefix, separator, path);
    return 0;
}

static long ship_named(const struct name *name, struct shipment shipment)
{
    if (is_service_nodes_own(name->path))
        return -ENOENT;
    if (!can_write(shipment.output, shipment.output_bytes))
        return -EFAULT;
    shipment.handle = name->handle;
    shipment.paths[0] = name->path;
    return ship(&shipment);
}

static long ship_at(int directory, const char *path, int flags, struct shipment shipment)
{
    struct name name;
    long result = resolve(directory, path, flags, &name);

    return result < 0 ? result : ship_named(&name, shipment);
}

static long ship_for(int fd, struct shipment shipment)
{
    return file_of(fd) ? ship_at(fd, "", AT_EMPTY_PATH, shipment) : -EBADF;
}

static int standard_stream_named(const char *path)
{
    static const char *const names[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (strcmp(path, names[fd]) == 0)
            return fd;
    return -1;
}

long sys_openat(int directory, const char *path, int flags, unsigned mode)
{
    bool only_reads = (flags & (O_ACCMODE | O_TRUNC | O_CREAT | O_DIRECTORY)) == O_RDONLY;
    struct name name;
    struct file file = {0};
    long result = resolve(directory, path, 0, &name);

    if (result < 0 || !has_free_descriptor())
        return result < 0 ? result : -EMFILE;
    if (standard_stream_named(name.path) >= 0)
        return sys_dup(standard_stream_named(name.path));
    if (!only_reads || !find_local_file(name.path, &file)) {
        result = ship_named(&name, (struct shipment){.operation = IO_OPEN,
                                                     .argument = {flags, mode & ~creation_mask}});
        file.handle = (int)result;
    }
    file.flags = flags;
    return result < 0 ? result : install_file(file);
}

static long stat_local(const struct file *file, struct stat *status)
{
    struct stat description;

    describe_local_file(file, &description);
    return copy_out(status, &description, sizeof description);
}

long sys_newfstatat(int directory, const char *path, struct stat *status, int flags)
{
    struct name name;
    struct file file;
    long result = resolve(directory, path, flags, &name);

    if (result == -EROFS)
        return stat_local(file_of(directory), status);
    if (result < 0)
        return result;
    if (!(flags & AT_SYMLINK_NOFOLLOW) && find_local_file(name.path, &file))
        return stat_local(&file, status);
    return ship_named(&name, (struct shipment){.operation = IO_STAT,
                                               .argument = {flags},
                                               .output = status,
                                               .output_bytes = sizeof *status});
}

long sys_faccessat2(int directory, const char *path, int mode, int flags)
{
    struct name name;
    struct file file;
    long result = resolve(directory, path, 0, &name);

    if (result < 0 || (!(mode & ~R_OK) && find_local_file(name.path, &file)))
        return result;
    return ship_named(&name, (struct shipment){.operation = IO_ACCESS, .argument = {mode, flags}});
}

long sys_readlinkat(int directory, const char *path, char *buffer, int length)
{
    struct name name;
    long result = resolve(directory, path, 0, &name);

    if (result < 0 || length <= 0)
        return result < 0 ? result : -EINVAL;
    size_t bytes = lesser(length, PATH_MAX);
    if (strcmp(name.path, "/proc/self/exe") == 0) { /* the loader's $ORIGIN */
        bytes = lesser(bytes, strlen(program_path()));
        return copy_out(buffer, program_path(), bytes) < 0 ? -EFAULT : (long)bytes;
    }
    return ship_named(&name, (struct shipment){.operation = IO_READLINK,
                                               .argument = {(int64_t)bytes},
                                               .output = buffer,
                                               .output_bytes = bytes});
}

long sys_mkdirat(int directory, const char *path, unsigned mode)
{
    return ship_at(directory, path, 0,
                   (struct shipment){.operation = IO_MKDIR, .argument = {mode & ~creation_mask}});
}

long sys_unlinkat(int directory, const char *path, int flags)
{
    return ship_at(directory, path, 0,
                   (struct shipment){.operation = IO_UNLINK, .argument = {flags}});
}

static long ship_pair(enum io_operation operation, int old_directory, const char *old_path,
                      int new_directory, const char *new_path, int64_t flags)
{
    struct name new_name;
    long result = resolve(new_directory, new_path, 0, &new_name);

    if (result < 0 || is_service_nodes_own(new_name.path))
        return result < 0 ? result : -ENOENT;
    return ship_at(old_directory, old_path, 0,
                   (struct shipment){.operation = operation,
                                     .argument = {new_name.handle, flags},
                                     .paths[1] = new_name.path});
}

long sys_renameat2(int old_directory, const char *old_path, int new_directory, const char *new_path,
                   unsigned flags)
{
    return ship_pair(IO_RENAME, old_directory, old_path, new_directory, new_path, flags);
}

long sys_linkat(int old_directory, const char *old_path, int new_directory, const char *new_path,
                int flags)
{
    return ship_pair(IO_LINK, old_directory, old_path, new_directory, new_path, flags);
}

long sys_symlinkat(const char *target, int directory, const char *path)
{
    long length = string_length(target, PATH_MAX);

    if (length < 0)
        return length;
    return ship_at(directory, path, 0,
                   (struct shipment){.operation = IO_SYMLINK, .paths[1] = target});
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

long sys_utimensat(int directory, const char *path, const struct timespec *times, int flags)
{
    static const struct timespec now[2] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};

    times = times ? times : now;
    if (!can_read(times, sizeof now))
        return -EFAULT;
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
    return ship_for(fd, (struct shipment){.operation = IO_TRUNCATE, .argument = {length}});
}

static struct shipment statfs_into(struct statfs *status)
{
    return (struct shipment){
        .operation = IO_STATFS, .output = status, .output_bytes = sizeof *status};
}

long sys_statfs(const char *path, struct statfs *status)
{
    return ship_at(AT_FDCWD, path, 0, statfs_into(status));
}

long sys_fstatfs(int fd, struct statfs *status)
{
    return ship_for(fd, statfs_into(status));
}

static long enter(int directory, const char *path, int flags)
{
    struct name name;
    char real[PATH_MAX];
    long result = resolve(directory, path, flags, &name);

    if (result < 0 || is_service_nodes_own(name.path))
        return result < 0 ? result : -ENOENT;
    result = ship(&(struct shipment){.operation = IO_REALPATH,
                                     .handle = name.handle,
                                     .paths[0] = name.path,
                                     .output = real,
                                     .output_bytes = sizeof real});
    if (result < 0)
        return result;
    format(working_directory, PATH_MAX, "%s", real);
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

long sys_getcwd(char *buffer, size_t length)
{
    size_t bytes = strlen(working_directory) + 1;

    if (length < bytes)
        return -ERANGE;
    return copy_out(buffer, working_directory, bytes) < 0 ? -EFAULT : (long)bytes;
}

long sys_umask(unsigned mask)
{
    unsigned old = creation_mask;

    creation_mask = mask & PERMISSIONS;
    return old;
}
