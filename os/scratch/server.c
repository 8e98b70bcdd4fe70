/* A request's way to its operation. */
#include "os/scratch/server.h"
#include "os/lib/format.h"

#define NS_PER_SECOND 1000000000

struct timespec scratch_now;

void scratch_start(void *memory, uint64_t bytes, uint32_t uid, uint32_t gid)
{
    store_start(memory, bytes);
    tree_start(uid, gid);
    opens_start();
}

int64_t give_output(struct call *call, const void *bytes, size_t length)
{
    size_t room = call->request->output_bytes;

    call->output_bytes = length < room ? length : room;
    if (call->output_bytes)
        memcpy(call->request->output, bytes, call->output_bytes);
    return 0;
}

/* Memory has nowhere to be written back to, or read ahead from. */
static int64_t is_already_so(struct call *call)
{
    (void)call;
    return 0;
}

static int find(const struct call *call, int64_t handle, const char *path, bool follows,
                struct place *place)
{
    const struct open *base = open_numbered(call->client, handle);

    if (!base && path[0] != '/')
        return -EBADF;
    return walk(base ? base->node : NULL, path, follows, place);
}

static int64_t locate(struct call *call)
{
    const struct shipment *request = call->request;
    struct place *place = &call->place;
    int result = find(call, request->handle, request->paths[0], call->argument[0], place);
    char path[sizeof SCRATCH_FOLDER + sizeof place->name];

    if (result == LEADS_ELSEWHERE)
        return give_output(call, walk_remainder(), strlen(walk_remainder()) + 1);
    if (result < 0)
        return result;
    if (place->node == &scratch_root) {
        give_output(call, SCRATCH_FOLDER, sizeof SCRATCH_FOLDER);
        return SCRATCH_ROOT;
    }
    if (place->directory != &scratch_root)
        return SCRATCH_INSIDE;
    give_output(call, path, format(path, sizeof path, SCRATCH_FOLDER "/%s", place->name) + 1);
    return place->node ? SCRATCH_TOP : SCRATCH_VACANT;
}

enum operands {
    UNCHECKED,
    ON_HANDLE,
    ON_FILE, /* that exists: a path, or the handle if that is empty */
    ON_NAME, /* that may be vacant */
    ON_FILE_AND_NAME,
};

static const struct {
    scratch_operation *perform;
    enum operands operands;
} operations[] = {
    [IO_OPEN] = {scratch_open, ON_NAME},           [IO_CLOSE] = {scratch_close, ON_HANDLE},
    [IO_READ] = {scratch_read, ON_HANDLE},         [IO_WRITE] = {scratch_write, ON_HANDLE},
    [IO_SEEK] = {scratch_seek, ON_HANDLE},         [IO_STAT] = {scratch_stat, ON_FILE},
    [IO_STATFS] = {scratch_statfs, ON_FILE},       [IO_ACCESS] = {scratch_access, ON_FILE},
    [IO_LIST] = {scratch_list, ON_HANDLE},         [IO_READLINK] = {scratch_readlink, ON_FILE},
    [IO_REALPATH] = {scratch_realpath, ON_FILE},   [IO_MKDIR] = {scratch_mkdir, ON_NAME},
    [IO_UNLINK] = {scratch_unlink, ON_FILE},       [IO_RENAME] = {scratch_rename, ON_FILE_AND_NAME},
    [IO_LINK] = {scratch_link, ON_FILE_AND_NAME},  [IO_SYMLINK] = {scratch_symlink, ON_NAME},
    [IO_TRUNCATE] = {scratch_truncate, ON_FILE},   [IO_CHMOD] = {scratch_chmod, ON_FILE},
    [IO_SET_TIMES] = {scratch_set_times, ON_FILE}, [IO_SYNC] = {is_already_so, ON_HANDLE},
    [IO_FLUSH] = {is_already_so, ON_HANDLE},       [IO_SET_FLAGS] = {scratch_set_flags, ON_HANDLE},
    [IO_LOCK] = {scratch_lock, ON_HANDLE},         [IO_FLOCK] = {scratch_flock, ON_HANDLE},
    [IO_POLL] = {scratch_poll, ON_HANDLE},         [IO_NAME] = {scratch_name, ON_HANDLE},
    [IO_ALLOCATE] = {scratch_allocate, ON_HANDLE}, [IO_ADVISE] = {is_already_so, ON_HANDLE},
    [IO_CHOWN] = {scratch_chown, ON_FILE},         [IO_MKNOD] = {scratch_mknod, ON_NAME},
    [IO_SYNC_ALL] = {is_already_so, ON_FILE},      [IO_LOCATE] = {locate, UNCHECKED},
};

/* A path leads elsewhere only if another rank has changed it since it was located. */
static int check_operands(struct call *call, enum operands operands)
{
    const struct shipment *request = call->request;

    if (operands == UNCHECKED || operands == ON_HANDLE)
        return operands == UNCHECKED || call->open ? 0 : -EBADF;
    int error =
        find(call, request->handle, request->paths[0], follows_last_link(request), &call->place);

    if (!error && operands != ON_NAME && !call->place.node)
        return -ENOENT;
    if (!error && operands == ON_FILE_AND_NAME)
        error = find(call, call->argument[0], request->paths[1], false, &call->second_place);
    return error == LEADS_ELSEWHERE ? -ENOENT : error;
}

int64_t scratch_perform(uint32_t client, uint64_t epoch_ns, struct shipment *request)
{
    struct call call = {.request = request, .argument = request->argument, .client = client};
    size_t number = request->operation;
    int64_t result = -ENOSYS;

    scratch_now.tv_sec = (time_t)(epoch_ns / NS_PER_SECOND);
    scratch_now.tv_nsec = (long)(epoch_ns % NS_PER_SECOND);
    call.open = open_numbered(client, request->handle);
    for (int i = 0; i < 2; i++)
        request->paths[i] = request->paths[i] ?: "";
    if (number < sizeof operations / sizeof *operations && operations[number].perform)
        result =
            check_operands(&call, operations[number].operands) ?: operations[number].perform(&call);
    request->output_bytes = call.output_bytes;
    return result;
}
