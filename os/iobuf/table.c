/*
 * A lookup takes no lock but the file's own. Files are never freed, only used again, so one that
 * another thread has closed meanwhile can still be locked, and is then found to be out of date.
 */
#include "os/iobuf/table.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Files that are to be seen at once, or that are not files. */
#define UNBUFFERED_FLAGS (O_DSYNC | O_DIRECT | O_PATH)
static const char *const unbuffered_folders[] = {"/dev/fd/", "/dev/std", "/proc/", "/sys/"};

static const struct params *params;
static struct file *_Atomic files[TABLE_SIZE];
static atomic_int limit; /* above every listed descriptor */
static atomic_bool has_loss;

static pthread_mutex_t spares_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static struct file *spares;

static struct file *file_at(int fd)
{
    return fd >= 0 && fd < TABLE_SIZE ? files[fd] : NULL;
}

static struct file *lock_listed(int fd)
{
    for (struct file *file; (file = file_at(fd)); pthread_mutex_unlock(&file->lock)) {
        if (pthread_mutex_lock(&file->lock) != 0)
            return FILE_IN_USE;
        if (files[fd] == file) {
            file->fd = fd;
            return file;
        }
    }
    return NULL;
}

static bool needs_iobuf(const struct file *file)
{
    return file && (file->manner != UNBUFFERED || file->error);
}

struct file *table_lock(int fd)
{
    return needs_iobuf(file_at(fd)) ? lock_listed(fd) : NULL;
}

void table_unlock(struct file *file)
{
    pthread_mutex_unlock(&file->lock);
}

/* Another thread may wait for standard input for ever, and has then nothing in its buffer. */
static bool is_being_read(struct file *file)
{
    if (!file || file->manner != CONSUMED)
        return false;
    return pthread_mutex_trylock(&file->lock) != 0 || pthread_mutex_unlock(&file->lock) != 0;
}

void table_apply(int fd, file_action *action)
{
    struct file *file = is_being_read(file_at(fd)) ? NULL : table_lock(fd);
    if (!file || file == FILE_IN_USE)
        return;
    int error = errno;
    action(file);
    table_unlock(file);
    errno = error;
}

int table_flush(int fd, file_action *action)
{
    struct file *file = table_lock(fd);
    if (!file || file == FILE_IN_USE)
        return 0;
    action(file);
    int error = -file->error;
    table_unlock(file);
    return error;
}

void table_apply_to_all(file_action *action)
{
    for (int fd = 0; fd < limit; fd++)
        table_apply(fd, action);
}

void table_apply_to_written(file_action *action)
{
    for (int fd = 0; fd < limit; fd++) {
        const struct file *file = files[fd];
        if (file && file->writable)
            table_apply(fd, action);
    }
}

static bool is_inode(const struct file *file, dev_t device, ino_t inode)
{
    return file && file->inode && file->inode == inode && file->device == device;
}

bool table_apply_to_inode(dev_t device, ino_t inode, file_action *action)
{
    bool found = false;
    for (int fd = 0; fd < limit; fd++) {
        const struct file *file = files[fd];
        if (is_inode(file, device, inode) && file->manner != UNBUFFERED) {
            table_apply(fd, action);
            found = true;
        }
    }
    return found;
}

static bool buffers_any_file(void)
{
    for (int fd = 0; fd < limit; fd++) {
        const struct file *file = files[fd];
        if (file && file->inode && file->manner != UNBUFFERED)
            return true;
    }
    return false;
}

void table_apply_to_path(int directory, const char *path, file_action *action)
{
    struct stat status;
    int error = errno;
    if (buffers_any_file() && syscall(SYS_newfstatat, directory, path, &status, 0) == 0)
        table_apply_to_inode(status.st_dev, status.st_ino, action);
    errno = error;
}

static struct file *new_file(const char *name, int flags)
{
    struct file *file = NULL;
    char *copy = strdup(name);
    if (!copy)
        return NULL;
    if (pthread_mutex_lock(&spares_lock) == 0) {
        if ((file = spares))
            spares = file->next_spare;
        pthread_mutex_unlock(&spares_lock);
    }
    if (!file && (file = calloc(1, sizeof *file)))
        file->lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    if (!file) {
        free(copy);
        return NULL;
    }
    file->name = copy;
    file->readable = (flags & O_ACCMODE) == O_RDONLY || (flags & O_ACCMODE) == O_RDWR;
    file->writable = (flags & O_ACCMODE) == O_WRONLY || (flags & O_ACCMODE) == O_RDWR;
    return file;
}

static void list(int fd, struct file *file)
{
    file->references++;
    files[fd] = file;
    for (int seen = limit; seen <= fd && !atomic_compare_exchange_weak(&limit, &seen, fd + 1);)
        continue;
}

static void summarize(struct file *file)
{
    if (file->settings && file->settings->verbose)
        say("%s: %" PRIu64 " reads of %" PRIu64 " bytes took %" PRIu64 " calls; %" PRIu64
            " writes of %" PRIu64 " bytes took %" PRIu64 " calls",
            file->name, file->reads.calls, file->reads.bytes, file->reads.transfers,
            file->writes.calls, file->writes.bytes, file->writes.transfers);
    file->settings = NULL;
}

static void retire(struct file *file)
{
    summarize(file);
    has_loss |= file->error != 0;
    free(file->name);
    free(file->memory);
    free(file->stretches);
    memset(&file->references, 0, sizeof *file - offsetof(struct file, references));
    if (pthread_mutex_lock(&spares_lock) == 0) {
        file->next_spare = spares;
        spares = file;
        pthread_mutex_unlock(&spares_lock);
    }
}

int table_forget(int fd)
{
    struct file *file = lock_listed(fd);
    if (!file || file == FILE_IN_USE)
        return 0;
    int saved = errno;
    if (file->manner == CONSUMED)
        file_settle(file);
    file_flush(file);
    int error = -file->error;
    files[fd] = NULL;
    if (--file->references == 0)
        retire(file);
    pthread_mutex_unlock(&file->lock);
    errno = saved;
    return error;
}

void table_duplicate(int fd, int copy)
{
    struct file *file = copy >= 0 ? lock_listed(fd) : NULL;
    if (!file || file == FILE_IN_USE)
        return;
    if (copy < TABLE_SIZE)
        list(copy, file);
    else
        file_stop_buffering(file);
    table_unlock(file);
}

/* Two opens of a file would not see each other's buffers, which matters if either writes. */
static bool has_rival(const struct stat *status, bool writes)
{
    bool found = false;
    for (int fd = 0; fd < limit; fd++) {
        const struct file *file = files[fd];
        if (is_inode(file, status->st_dev, status->st_ino) && (writes || file->writable)) {
            table_apply(fd, file_stop_buffering);
            found = true;
        }
    }
    return found;
}

static bool is_in_unbuffered_folder(const char *path)
{
    for (size_t i = 0; i < sizeof unbuffered_folders / sizeof *unbuffered_folders; i++)
        if (strncmp(path, unbuffered_folders[i], strlen(unbuffered_folders[i])) == 0)
            return true;
    return false;
}

/* The descriptor was closed by a bare system call. Its number is another file's now. */
static void drop_stale(int fd)
{
    struct file *file = lock_listed(fd);
    if (!file || file == FILE_IN_USE)
        return;
    file->fd = -1;
    if (file->references == 1)
        file_stop_buffering(file);
    files[fd] = NULL;
    if (--file->references == 0)
        retire(file);
    pthread_mutex_unlock(&file->lock);
}

static void adopt(int fd, const char *path, int flags, bool may_buffer)
{
    struct stat status;
    drop_stale(fd);
    if (syscall(SYS_fstat, fd, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    bool writes = (flags & O_ACCMODE) != O_RDONLY;
    bool is_alone = !has_rival(&status, writes);
    struct file *file = fd < TABLE_SIZE ? new_file(path, flags) : NULL;
    if (!file)
        return;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    if (may_buffer && is_alone && !(flags & UNBUFFERED_FLAGS) && !is_in_unbuffered_folder(path) &&
        (writes || status.st_size > 0) && (file->settings = params_for_file(params, path)))
        file_start_buffering(file, writes && (flags & O_APPEND) ? APPENDED : PLACED,
                             status.st_size);
    list(fd, file);
}

void table_adopt(int fd, const char *path, int flags, bool may_buffer)
{
    int error = errno;
    if (params && fd >= 0)
        adopt(fd, path, flags, may_buffer);
    errno = error;
}

void table_start(const struct params *chosen)
{
    params = chosen;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const struct settings *settings = params_for_stream(params, fd);
        if (!settings || isatty(fd) || errno == EBADF)
            continue;
        struct file *file = new_file(stream_name(fd), fd == STDIN_FILENO ? O_RDONLY : O_WRONLY);
        if (!file)
            continue;
        file->settings = settings;
        file_start_buffering(file, fd == STDIN_FILENO ? CONSUMED : APPENDED, 0);
        list(fd, file);
    }
}

/*
 * A signal handler may exit from within a call on the file, whose buffers are then written as they
 * stand. A reader that holds its lock may never give it up, and has nothing to write.
 */
static void finish(int fd)
{
    struct file *file = files[fd];
    if (!file)
        return;
    int busy =
        file->writable ? pthread_mutex_lock(&file->lock) : pthread_mutex_trylock(&file->lock);
    if (busy && !file->writable)
        return;
    if (files[fd] == file) {
        file->fd = fd;
        if (file->manner == PLACED)
            file->kernel_position = file->position; /* nobody will look */
        file_stop_buffering(file);
        has_loss |= file->error != 0;
        summarize(file);
    }
    if (!busy)
        pthread_mutex_unlock(&file->lock);
}

bool table_finish(void)
{
    params = NULL;
    for (int fd = limit - 1; fd >= 0; fd--)
        finish(fd);
    return !has_loss;
}

void table_restart(void)
{
    spares_lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    has_loss = false;
    for (int fd = 0; fd < limit; fd++) {
        struct file *file = files[fd];
        if (!file)
            continue;
        file->lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
        file->manner = UNBUFFERED;
        file->settings = NULL;
        file->error = 0;
    }
}
