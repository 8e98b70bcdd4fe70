/* The calls that change the working directory, or name it. */
#include "os/personality/memory.h"
#include "os/personality/paths.h"

#include <fcntl.h>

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
