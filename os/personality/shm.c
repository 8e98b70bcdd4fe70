/* /dev/shm: the pool's files, as Linux's calls see them. */
#include "os/personality/shm.h"

#include <fcntl.h>
#include <linux/magic.h>

const char *shm_name_in(const char *path)
{
    if (!RANK_START->pool_bytes || strncmp(path, SHM_FOLDER "/", sizeof SHM_FOLDER) != 0)
        return NULL;
    for (const char *next = path + sizeof SHM_FOLDER; *next; next++)
        if (*next == '/')
            return NULL;
    return path + sizeof SHM_FOLDER;
}

static long read_pooled(struct file *file, void *buffer, size_t length, int64_t offset)
{
    const struct pool_file *pooled = file->in_pool;
    uint64_t start = offset == IO_STREAM ? file->position : (uint64_t)offset;

    pool_lock();
    length = start < pooled->size ? lesser(length, pooled->size - start) : 0;
    memcpy(buffer, pooled->bytes + start, length);
    pool_unlock();
    if (offset == IO_STREAM)
        file->position += length;
    return (long)length;
}

static long write_pooled(struct file *file, const void *buffer, size_t length, int64_t offset)
{
    struct pool_file *pooled = file->in_pool;
    uint64_t start = offset == IO_STREAM ? file->position : (uint64_t)offset;

    pool_lock();
    start = file->flags & O_APPEND ? pooled->size : start;
    long result = length && start + length > pooled->size ? pool_resize(pooled, start + length) : 0;

    if (result == 0)
        memcpy(pooled->bytes + start, buffer, length);
    pool_unlock();
    if (result == 0 && offset == IO_STREAM)
        file->position = start + length;
    return result ?: (long)length;
}

static long close_pooled(const struct file *file)
{
    pool_lock();
    pool_release(file->in_pool);
    pool_unlock();
    return 0;
}

static struct file described(struct pool_file *pooled, int flags)
{
    static const struct file_kind kind = {read_pooled, write_pooled, poll_local, close_pooled};

    return (struct file){
        .flags = flags,
        .kind = &kind,
        .handle = IO_NO_HANDLE,
        .mode = S_IFREG | pooled->mode,
        .number = (uint64_t)pooled,
        .path = SHM_FOLDER,
        .in_pool = pooled,
    };
}

void shm_look_up(const char *name, struct file *file)
{
    pool_lock();
    struct pool_file *pooled = pool_find(name);

    if (pooled)
        *file = described(pooled, O_RDONLY);
    pool_unlock();
}

static long find_or_create(const char *name, int flags, unsigned mode, struct pool_file **pooled)
{
    if (strlen(name) > NAME_MAX)
        return -ENAMETOOLONG;
    *pooled = pool_find(name);
    if (*pooled && (flags & O_CREAT) && (flags & O_EXCL))
        return -EEXIST;
    if (!*pooled && !(flags & O_CREAT))
        return -ENOENT;
    if (flags & O_DIRECTORY)
        return -ENOTDIR;
    *pooled = *pooled ?: pool_create(name, mode & ALLPERMS);
    if (!*pooled)
        return -ENOSPC;
    return flags & O_TRUNC ? pool_resize(*pooled, 0) : 0;
}

long shm_open_file(const char *name, int flags, unsigned mode)
{
    struct pool_file *pooled;

    pool_lock();
    long result = find_or_create(name, flags, mode, &pooled);

    if (result == 0)
        pooled->references++;
    pool_unlock();
    return result ?: install_file(described(pooled, flags));
}

long shm_unlink_file(const char *name)
{
    pool_lock();
    struct pool_file *pooled = pool_find(name);

    if (pooled) {
        pooled->name[0] = '\0';
        pool_release(pooled);
    }
    pool_unlock();
    return pooled ? 0 : -ENOENT;
}

long shm_truncate(const struct file *file, int64_t size, bool only_grows)
{
    if (size < 0 || (file->flags & O_ACCMODE) == O_RDONLY)
        return -EINVAL;
    pool_lock();
    bool is_done = only_grows && (uint64_t)size <= file->in_pool->size;
    long result = is_done ? 0 : pool_resize(file->in_pool, size);

    pool_unlock();
    return result;
}

long shm_truncate_named(const char *name, int64_t size)
{
    pool_lock();
    struct pool_file *pooled = pool_find(name);
    long result = size < 0 ? -EINVAL : pooled ? pool_resize(pooled, size) : -ENOENT;

    pool_unlock();
    return result;
}

/* False if there is a file of that number, and the listing has no room for it. */
bool shm_list_one(struct listing *listing, uint64_t number, int64_t next)
{
    pool_lock();
    const struct pool_file *pooled = pool_file_numbered(number);
    bool fits = !pooled || !pooled->name[0] ||
                listing_add(listing, pooled->name, (uint64_t)pooled, S_IFREG, next);

    pool_unlock();
    return fits;
}

void shm_describe_folder(struct statfs *status)
{
    status->f_type = TMPFS_MAGIC;
    status->f_blocks = RANK_START->pool_bytes / PAGE_BYTES;
    pool_lock();
    status->f_bfree = status->f_bavail = pool_free_bytes() / PAGE_BYTES;
    pool_unlock();
}
