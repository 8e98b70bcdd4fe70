#include "os/yod/call.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/yod/operations.h"
#include "os/yod/support.h"

#define HEADER_BYTES offsetof(struct io_request, payload)

enum operands {
    ON_HANDLE,
    ON_PATH,
    ON_PATH_OR_HANDLE, /* the handle, if the path is empty */
    ON_PATH_AND_TEXT,
    ON_TWO_PATHS, /* the second's handle is the first argument */
};

static const struct operation {
    int64_t (*perform)(struct call *call);
    enum operands operands;
} operations[] = {
    [IO_OPEN] = {path_open, ON_PATH_OR_HANDLE},
    [IO_CLOSE] = {file_close, ON_HANDLE},
    [IO_READ] = {file_read, ON_HANDLE},
    [IO_WRITE] = {file_write, ON_HANDLE},
    [IO_SEEK] = {file_seek, ON_HANDLE},
    [IO_STAT] = {path_stat, ON_PATH_OR_HANDLE},
    [IO_STATFS] = {path_statfs, ON_PATH_OR_HANDLE},
    [IO_ACCESS] = {path_access, ON_PATH},
    [IO_LIST] = {file_list, ON_HANDLE},
    [IO_READLINK] = {path_readlink, ON_PATH},
    [IO_REALPATH] = {path_realpath, ON_PATH_OR_HANDLE},
    [IO_MKDIR] = {path_mkdir, ON_PATH},
    [IO_UNLINK] = {path_unlink, ON_PATH},
    [IO_RENAME] = {path_rename, ON_TWO_PATHS},
    [IO_LINK] = {path_link, ON_TWO_PATHS},
    [IO_SYMLINK] = {path_symlink, ON_PATH_AND_TEXT},
    [IO_TRUNCATE] = {path_truncate, ON_PATH_OR_HANDLE},
    [IO_CHMOD] = {path_chmod, ON_PATH_OR_HANDLE},
    [IO_SET_TIMES] = {path_set_times, ON_PATH_OR_HANDLE},
    [IO_SYNC] = {file_sync, ON_HANDLE},
    [IO_SET_FLAGS] = {file_set_flags, ON_HANDLE},
    [IO_LOCK] = {file_lock, ON_HANDLE},
    [IO_FLUSH] = {file_flush, ON_HANDLE},
    [IO_FLOCK] = {file_flock, ON_HANDLE},
    [IO_POLL] = {file_poll, ON_HANDLE},
    [IO_NAME] = {path_of_handle, ON_HANDLE},
    [IO_ALLOCATE] = {file_allocate, ON_HANDLE},
    [IO_ADVISE] = {file_advise, ON_HANDLE},
    [IO_CHOWN] = {path_chown, ON_PATH_OR_HANDLE},
    [IO_MKNOD] = {path_mknod, ON_PATH},
    [IO_SYNC_ALL] = {path_sync_all, ON_PATH_OR_HANDLE},
    [IO_TMP_NAME] = {tmp_name, ON_PATH},
};

/* The string that begins at `start`, or NULL unless its NUL arrived too. */
static const char *string_at(const struct call *call, const char *start)
{
    const char *end = (const char *)&call->request + call->request_bytes;
    return memchr(start, '\0', (size_t)(end - start)) ? start : NULL;
}

/* Finds the descriptor that `path` is relative to. Returns 0 or a negated errno. */
static int find_directory(const struct call *call, int64_t handle, const char *path, int *directory)
{
    *directory = AT_FDCWD;
    if (path[0] == '/')
        return 0;
    if (path[0] == '\0')
        return -ENOENT;
    if (handle == IO_NO_HANDLE)
        return 0;
    const struct handle *base = handles_find(call->handles, handle);
    if (!base)
        return -EBADF;
    if (base->kind != HANDLE_FILE)
        return -ENOTDIR;
    *directory = base->fd;
    return 0;
}

static int check_operands(struct call *call, enum operands operands)
{
    call->handle = handles_find(call->handles, call->request.handle);
    if (operands == ON_HANDLE)
        return call->handle ? 0 : -EBADF;
    call->path = string_at(call, call->request.payload);
    if (!call->path)
        return -EINVAL;
    if (operands == ON_PATH_OR_HANDLE && !*call->path)
        return call->handle ? 0 : -EBADF;
    if (operands == ON_PATH_AND_TEXT || operands == ON_TWO_PATHS) {
        call->second_path = string_at(call, call->path + strlen(call->path) + 1);
        if (!call->second_path)
            return -EINVAL;
    }
    bool links_handle = call->request.operation == IO_LINK && !*call->path;
    int error = links_handle
                    ? (call->handle ? 0 : -EBADF)
                    : find_directory(call, call->request.handle, call->path, &call->directory);
    if (error || operands != ON_TWO_PATHS)
        return error;
    return find_directory(call, call->request.argument[0], call->second_path,
                          &call->second_directory);
}

static int check(struct call *call)
{
    if (call->request_bytes < HEADER_BYTES || call->request_bytes > sizeof call->request)
        return -EINVAL;
    uint32_t number = call->request.operation;
    if (number >= COUNT_OF(operations) || !operations[number].perform)
        return -ENOSYS;
    return check_operands(call, operations[number].operands);
}

size_t call_bytes_to_fetch(const struct call *call)
{
    int64_t length = call->request.argument[0];
    bool is_write = call->request_bytes >= HEADER_BYTES && call->request.operation == IO_WRITE;
    return is_write && length > IO_PAYLOAD_MAX && length <= IO_TRANSFER_MAX ? (size_t)length : 0;
}

static bool is_on_handle(const struct call *call)
{
    return !call->path || !*call->path;
}

/* Streams are yod's own, and pipes can be polled. */
static bool may_block(const struct call *call)
{
    uint32_t operation = call->request.operation;
    if (!is_on_handle(call))
        return true;
    if (call->handle->kind == HANDLE_STREAM || operation == IO_SET_FLAGS || operation == IO_POLL)
        return false;
    return call->handle->kind == HANDLE_FILE || (operation != IO_READ && operation != IO_WRITE);
}

static void run_away(void *context)
{
    struct call *call = context;
    call->result = operations[call->request.operation].perform(call);
}

/* Returns what goes in `pinned`. */
static int32_t pin(const struct call *call, int64_t number)
{
    handles_find(call->handles, number)->users++;
    return (int32_t)number;
}

/* A handle that is being closed is the rank's no longer, and its number may be given out again. */
static void send_away(struct call *call)
{
    const struct io_request *request = &call->request;
    call->pinned[0] = call->pinned[1] = IO_NO_HANDLE;
    if (request->operation != IO_CLOSE && (is_on_handle(call) || call->directory != AT_FDCWD))
        call->pinned[0] = pin(call, request->handle);
    if (operations[request->operation].operands == ON_TWO_PATHS &&
        call->second_directory != AT_FDCWD)
        call->pinned[1] = pin(call, request->argument[0]);
    if (is_on_handle(call))
        call->held = *call->handle;
    if (request->operation == IO_CLOSE)
        *call->handle = (struct handle){HANDLE_CLOSED};
    call->handle = is_on_handle(call) ? &call->held : NULL;
    call->is_away = true;
    call->errand = (struct errand){.run = run_away, .context = call};
    workers_send(call->workers, &call->errand);
}

static int64_t take_back(struct call *call)
{
    if (!workers_collect(call->workers, &call->errand, call->waits))
        return CALL_WAITS;
    call->is_away = false;
    for (size_t i = 0; i < COUNT_OF(call->pinned); i++)
        if (call->pinned[i] != IO_NO_HANDLE)
            handles_find(call->handles, call->pinned[i])->users--;
    if (call->result == CALL_WAITS)
        wait_until(call->waits, call->retry_at);
    if (call->opened.kind == HANDLE_CLOSED)
        return call->result;
    return handles_add(call->handles, call->opened);
}

int64_t call_perform(struct call *call)
{
    if (call->is_away)
        return take_back(call);
    if (call->retry_at && now() < call->retry_at) {
        wait_until(call->waits, call->retry_at);
        return CALL_WAITS;
    }
    int error = check(call);
    if (error)
        return error;
    if (!may_block(call))
        return operations[call->request.operation].perform(call);
    if (is_on_handle(call) && call->handle->users > 0)
        return CALL_WAITS; /* for its turn, which the end of another call brings */
    send_away(call);
    return take_back(call);
}

void call_finish(struct call *call)
{
    if (call->request.operation == IO_CLOSE)
        free(call->held.name);
    free(call->output);
}

/* yod's own descriptor that a transfer may have to wait for, or -1. */
static int awaited_descriptor(const struct call *call, const struct handle *handle)
{
    if (handle->kind != HANDLE_STREAM)
        return handle->kind == HANDLE_PIPE && !handle->is_random ? handle->fd : -1;
    if (call->request.operation == IO_READ)
        return handle->stream == IO_STDIN && call->rank == 0 ? STDIN_FILENO : -1;
    return handle->stream == IO_STDOUT || handle->stream == IO_STDERR ? (int)handle->stream : -1;
}

/* Output always polls as ready, since a write to it waits at most for its reader. */
static bool depends_on_polling(const struct call *call, const struct handle *handle)
{
    if (!call->request.argument[0]) /* it only asks whether the handle is open */
        return false;
    if (handle->kind == HANDLE_STREAM)
        return handle->stream == IO_STDIN && call->rank == 0;
    return awaited_descriptor(call, handle) >= 0;
}

enum dependence call_dependence(const struct call *call)
{
    uint32_t operation = call->request.operation;
    const struct handle *handle = handles_find(call->handles, call->request.handle);
    if (handle && operation == IO_POLL)
        return depends_on_polling(call, handle) ? DEPENDS_ON_READINESS : DEPENDS_ON_NOTHING;
    bool is_transfer = handle && (operation == IO_READ || operation == IO_WRITE);
    if (!is_transfer || handle->kind == HANDLE_FILE)
        return DEPENDS_ON_WAITING;
    int fd = awaited_descriptor(call, handle);
    if (fd < 0)
        return DEPENDS_ON_NOTHING;
    if (operation == IO_READ && (call->request.argument[2] & IO_READ_AHEAD))
        return DEPENDS_ON_READING_AHEAD;
    if (operation == IO_READ && isatty(fd))
        return DEPENDS_ON_TERMINAL;
    return handle->nonblocking ? DEPENDS_ON_READINESS : DEPENDS_ON_WAITING;
}

void *call_reserve(struct call *call, size_t capacity)
{
    call->output = resize(call->output, capacity + 1, 1);
    return call->output;
}

int64_t call_output(struct call *call, const void *bytes, size_t length)
{
    memcpy(call_reserve(call, length), bytes, length);
    call->output_bytes = length;
    return 0;
}
