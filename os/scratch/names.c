/* The operations on paths. Each finds its path walked, and its file there unless it makes one. */
#include "os/scratch/server.h"

#include <linux/fs.h>

#define NS_PER_SECOND 1000000000

static bool is_directory(const struct node *node)
{
    return S_ISDIR(node->status.st_mode);
}

int64_t scratch_stat(struct call *call)
{
    return give_output(call, &call->place.node->status, sizeof(struct stat));
}

int64_t scratch_statfs(struct call *call)
{
    struct statfs status;

    store_describe(&status);
    return give_output(call, &status, sizeof status);
}

int64_t scratch_access(struct call *call)
{
    if (call->argument[0] & ~(R_OK | W_OK | X_OK))
        return -EINVAL;
    return is_allowed(call->place.node, (int)call->argument[0]) ? 0 : -EACCES;
}

int64_t scratch_readlink(struct call *call)
{
    const struct shipment *request = call->request;

    if (!S_ISLNK(call->place.node->status.st_mode))
        return -EINVAL;
    call->output_bytes = contents_read(call->place.node, request->output, request->output_bytes, 0);
    return (int64_t)call->output_bytes;
}

int64_t scratch_realpath(struct call *call)
{
    char path[PATH_MAX];

    if (!is_directory(call->place.node))
        return -ENOTDIR;
    int64_t length = is_allowed(call->place.node, X_OK) ? path_of(call->place.node, path) : -EACCES;

    return length < 0 ? length : give_output(call, path, length + 1) + length + 1;
}

/* Whether a place is free for a new name. */
static int check_vacant(const struct place *place, mode_t mode)
{
    if (place->node)
        return -EEXIST;
    if (place->must_be_directory && !S_ISDIR(mode))
        return -ENOENT;
    return is_allowed(place->directory, W_OK) ? 0 : -EACCES;
}

int make_named(struct place *place, mode_t mode)
{
    int error = check_vacant(place, mode);
    struct node *node = error ? NULL : node_make(mode);

    if (!node)
        return error ?: -ENOSPC;
    error = name_add(place, node);
    if (error)
        node_free_if_unused(node);
    else
        place->node = node;
    return error;
}

int64_t scratch_mkdir(struct call *call)
{
    return make_named(&call->place, S_IFDIR | (call->argument[0] & (ACCESSPERMS | S_ISVTX)));
}

int64_t scratch_mknod(struct call *call)
{
    return call->place.node ? -EEXIST : -EPERM;
}

static void remove_file(struct entry *entry)
{
    struct node *node = entry->node;

    name_remove(entry);
    node_free_if_unused(node);
}

int64_t scratch_symlink(struct call *call)
{
    const char *target = call->request->paths[1];
    int error = *target ? make_named(&call->place, S_IFLNK | ACCESSPERMS) : -ENOENT;

    if (error || contents_write(call->place.node, target, strlen(target), 0) > 0)
        return error;
    remove_file(call->place.node->name);
    return -ENOSPC;
}

/* Whether a place's name may be taken from its file. */
static int check_removable(const struct place *place, bool as_directory)
{
    if (!place->entry)
        return as_directory ? -EINVAL : -EISDIR;
    if (!is_allowed(place->directory, W_OK))
        return -EACCES;
    if (is_directory(place->node) != as_directory)
        return as_directory ? -ENOTDIR : -EISDIR;
    return place->node->entries ? -ENOTEMPTY : 0;
}

int64_t scratch_unlink(struct call *call)
{
    int64_t flags = call->argument[0];
    int error = flags & ~AT_REMOVEDIR ? -EINVAL : check_removable(&call->place, flags != 0);

    if (!error)
        remove_file(call->place.entry);
    return error;
}

static bool is_within(const struct node *directory, const struct node *other)
{
    while (directory && directory != other)
        directory = parent_of(directory);
    return directory;
}

static int check_rename(const struct place *old, const struct place *new, int64_t flags)
{
    if (flags & ~RENAME_NOREPLACE)
        return -EINVAL;
    if (!old->directory || !new->directory)
        return -EBUSY;
    if (new->node && flags)
        return -EEXIST;
    if (new->must_be_directory && !is_directory(old->node))
        return -ENOTDIR;
    if (is_within(new->directory, old->node))
        return -EINVAL;
    if (is_within(old->directory, new->node))
        return -ENOTEMPTY;
    if (!is_allowed(old->directory, W_OK) || !is_allowed(new->directory, W_OK))
        return -EACCES;
    return new->node &&new->node != old->node ? check_removable(new, is_directory(old->node)) : 0;
}

int64_t scratch_rename(struct call *call)
{
    const struct place *old = &call->place, *new = &call->second_place;
    int error = check_rename(old, new, call->argument[1]);

    if (error || old->node == new->node)
        return error;
    if (new->entry)
        remove_file(new->entry);
    name_remove(old->entry);
    return name_add(new, old->node); /* which has the old name's cell, and so cannot fail */
}

int64_t scratch_link(struct call *call)
{
    struct node *node = call->place.node;
    int error = check_vacant(&call->second_place, S_IFREG);

    if (error || is_directory(node))
        return error ?: -EPERM;
    if (!node->status.st_nlink && !node->is_linkable)
        return -ENOENT;
    return name_add(&call->second_place, node);
}

int64_t scratch_truncate(struct call *call)
{
    struct node *node = call->place.node;
    bool is_named = *call->request->paths[0];
    int64_t size = call->argument[0];

    if (size < 0 || (!is_named && !is_open_to(call->open, W_OK)))
        return -EINVAL;
    if (!S_ISREG(node->status.st_mode))
        return -EISDIR;
    if (is_named && !is_allowed(node, W_OK))
        return -EACCES;
    if (size > MAX_FILE_BYTES)
        return -EFBIG;
    contents_resize(node, size);
    note_change(node);
    return 0;
}

int64_t scratch_chmod(struct call *call)
{
    struct stat *status = &call->place.node->status;

    if (S_ISLNK(status->st_mode))
        return -EOPNOTSUPP;
    status->st_mode = (status->st_mode & S_IFMT) | (call->argument[0] & ALLPERMS);
    status->st_ctim = scratch_now;
    return 0;
}

int64_t scratch_chown(struct call *call)
{
    const struct stat *user = &scratch_root.status;
    struct stat *status = &call->place.node->status;
    uid_t uid = (uid_t)call->argument[1] == (uid_t)-1 ? status->st_uid : call->argument[1];
    gid_t gid = (gid_t)call->argument[2] == (gid_t)-1 ? status->st_gid : call->argument[2];

    if (user->st_uid != 0 && (uid != user->st_uid || gid != user->st_gid))
        return -EPERM;
    status->st_uid = uid;
    status->st_gid = gid;
    status->st_ctim = scratch_now;
    return 0;
}

static bool is_time(int64_t nanoseconds)
{
    return (nanoseconds >= 0 && nanoseconds < NS_PER_SECOND) || nanoseconds == UTIME_NOW ||
           nanoseconds == UTIME_OMIT;
}

static void set_time(struct timespec *time, int64_t seconds, int64_t nanoseconds)
{
    if (nanoseconds != UTIME_OMIT)
        *time = nanoseconds == UTIME_NOW ? scratch_now : (struct timespec){seconds, nanoseconds};
}

int64_t scratch_set_times(struct call *call)
{
    struct stat *status = &call->place.node->status;
    const int64_t *argument = call->argument;

    if (!is_time(argument[2]) || !is_time(argument[4]))
        return -EINVAL;
    set_time(&status->st_atim, argument[1], argument[2]);
    set_time(&status->st_mtim, argument[3], argument[4]);
    status->st_ctim = scratch_now;
    return 0;
}
