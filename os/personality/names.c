/* From the path that a program gives to the name of a file, through the rank's own links. */
#include "os/lib/format.h"
#include "os/personality/identity.h"
#include "os/personality/memory.h"
#include "os/personality/paths.h"
#include "os/scratch/scratch.h"

#include <fcntl.h>

char working_directory[PATH_MAX];
static struct file *working_file; /* NULL until the rank moves, and in a folder of its own */

void change_directory(const char *real_path, struct file *directory)
{
    struct file *left = working_file;

    format(working_directory, PATH_MAX, "%s", real_path);
    working_file = directory;
    release_file(left);
}

static size_t first_name_length(const char *path)
{
    size_t length = 0;

    while (path[length] && path[length] != '/')
        length++;
    return length;
}

static bool have_same_first_name(const char *left, const char *right)
{
    size_t length = first_name_length(left);

    return length == first_name_length(right) && strncmp(left, right, length) == 0;
}

/* The length of a real path without its last name. That of the root is 0. */
static size_t parent_length(const char *path, size_t length)
{
    while (length > 0 && path[--length] != '/')
        continue;
    return length;
}

/* Joins a path to a real one, which may be the name's own. Leading dots are worked out here. */
static long join(struct name *name, const char *folder, const char *path)
{
    size_t kept = folder[1] ? strlen(folder) : 0;

    for (size_t length; path[0] == '.' || path[0] == '/'; path += length ?: 1) {
        length = first_name_length(path);
        if (length == 2 && path[1] == '.')
            kept = parent_length(folder, kept);
        else if (length > 1)
            break;
        if (length && !path[length]) { /* rmdir and the like must still see a dot */
            path += length - 1;
            break;
        }
    }
    if (kept + 1 + strlen(path) >= PATH_MAX)
        return -ENAMETOOLONG;
    if (folder != name->path)
        memcpy(name->path, folder, kept);
    format(name->path + kept, PATH_MAX - kept, "%s%s", *path || !kept ? "/" : "", path);
    return 0;
}

/* Where a name in the rank's own folders leads, if that is another path. */
static const char *leads_to(const char *path)
{
    char own[sizeof "/proc/4294967295"];

    format(own, sizeof own, "/proc/%lu", sys_getpid());
    return strcmp(path, own) == 0 ? "/proc/self" : local_link_target(path);
}

/* Takes a path one name at a time, for as long as it stays in /proc, /sys or /dev. */
static long walk_local(struct name *name, bool follows)
{
    static char copy[PATH_MAX];
    const char *rest = memcpy(copy, name->path, strlen(name->path) + 1);
    char *path = name->path;

    for (path[0] = '\0'; *rest;) {
        size_t used = strlen(path), length = first_name_length(++rest);

        if (length == 2 && rest[0] == '.' && rest[1] == '.')
            path[parent_length(path, used)] = '\0';
        else if (length > 1 || (length == 1 && rest[0] != '.'))
            format(path + used, lesser(1 + length + 1, PATH_MAX - used), "/%s", rest);
        rest += length;
        if (!*rest && !follows)
            break;
        if (leads_to(path))
            format(path, PATH_MAX, "%s", leads_to(path));
        name->file = file_of(descriptor_named(path));
        if (name->file) {
            format(path, PATH_MAX, "%s", !*rest ? "" : rest[1] ? rest + 1 : ".");
            return 0;
        }
        if (*path && !is_in_local_folder(path))
            return join(name, path, rest);
    }
    return *path ? 0 : join(name, "/", "");
}

/* Whether a path from the working directory must go by its absolute form to find the node's own. */
static bool needs_absolute(const char *absolute)
{
    if (is_in_local_folder(working_directory) || is_in_local_folder(absolute) ||
        find_job_file(absolute))
        return true;
    const char *there = after_scratch_folder(absolute);
    const char *here = after_scratch_folder(working_directory);

    if (!there || (working_file && is_scratch_handle(working_file->handle)))
        return false;
    return !here || !*here || !*there || !have_same_first_name(here + 1, there + 1);
}

/* Any other stays relative, since another directory may have taken this one's name. */
static long start_at_working_directory(struct name *name, const char *path)
{
    long result = join(name, working_directory, path);

    if (result == 0 && !needs_absolute(name->path)) {
        name->file = working_file;
        format(name->path, PATH_MAX, "%s", *path ? path : ".");
    }
    return result;
}

long resolve(int directory, const char *path, int flags, struct name *name)
{
    long length = string_length(path, PATH_MAX), result = 0;

    if (length < 0 || (length == 0 && !(flags & AT_EMPTY_PATH)))
        return length < 0 ? length : -ENOENT;
    bool is_relative_to_file = path[0] != '/' && directory != AT_FDCWD;

    name->file = is_relative_to_file ? file_of(directory) : NULL;
    if (is_relative_to_file && !name->file)
        return -EBADF;
    if (name->file && length && name->file->handle == IO_NO_HANDLE) {
        result = S_ISDIR(name->file->mode) ? join(name, name->file->path, path) : -ENOTDIR;
        name->file = NULL;
    } else if (name->file || path[0] == '/') {
        memcpy(name->path, path, length + 1);
    } else {
        result = start_at_working_directory(name, path);
    }
    if (result < 0 || !is_in_local_folder(name->path) || find_job_file(name->path))
        return result;
    return walk_local(name, !(flags & AT_SYMLINK_NOFOLLOW));
}
