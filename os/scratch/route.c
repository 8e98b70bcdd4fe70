/*
 * A name that the job makes directly in /tmp is its node's, with all that comes to lie below it,
 * unless yod says that the service node has that name. /tmp itself is opened at both.
 */
#include "os/scratch/route.h"

#include <errno.h>
#include <linux/limits.h>
#include <unistd.h>

static bool is_started;
static uint32_t own_nid;

/* "/NAME", if the job's directory is /tmp/NAME or below it. That needs no asking. */
static const char *home;
static size_t home_length;

/* For a handle on /tmp itself, yod's. Else 0, which is only ever a stream's. */
static int32_t twins[SCRATCH_HANDLES];

struct target {
    int handle;
    const char *path;
    enum scratch_place place;
    char located[PATH_MAX];
};

void route_start(uint32_t nid, const char *directory)
{
    is_started = true;
    own_nid = nid;
    home = directory ? after_scratch_folder(directory) : NULL;
    for (home_length = 1; home && home[home_length] && home[home_length] != '/';)
        home_length++;
}

static bool may_be_local(int64_t handle, const char *path)
{
    if (!path || path[0] != '/')
        return is_scratch_handle(handle);
    const char *rest = is_started ? after_scratch_folder(path) : NULL;

    if (!rest || !home || strncmp(rest, home, home_length) != 0)
        return rest;
    return rest[home_length] && rest[home_length] != '/';
}

static int64_t locate(struct target *target, int handle, const char *path, bool follows)
{
    int64_t place = SCRATCH_ELSEWHERE;

    target->handle = handle;
    target->path = path;
    if (may_be_local(handle, path)) {
        place = ask_scratch(&(struct shipment){.operation = IO_LOCATE,
                                               .handle = handle,
                                               .argument = {follows},
                                               .paths[0] = path,
                                               .output = target->located,
                                               .output_bytes = sizeof target->located});
        if (place >= 0 && place != SCRATCH_INSIDE && place != SCRATCH_TOP) {
            target->handle = IO_NO_HANDLE;
            target->path = target->located;
        }
    }
    target->place = place;
    return place < 0 ? place : 0;
}

static bool is_local(const struct target *target)
{
    return target->place == SCRATCH_TOP || target->place == SCRATCH_INSIDE;
}

static int64_t tell_yod(const char *path, enum io_tmp_wish wish)
{
    return ask_yod(&(struct shipment){.operation = IO_TMP_NAME,
                                      .handle = IO_NO_HANDLE,
                                      .argument = {wish, own_nid},
                                      .paths[0] = path});
}

/* A program that reports a full disk seldom says which, so yod is told, once. */
static int64_t ask_locally(const struct shipment *request)
{
    static bool has_told;
    int64_t result = ask_scratch(request);

    if (result == -ENOSPC && !has_told) {
        has_told = true;
        tell_yod(SCRATCH_FOLDER, IO_TMP_FULL);
    }
    return result;
}

static void claim_if_vacant(struct target *target)
{
    if (target->place == SCRATCH_VACANT && tell_yod(target->located, IO_TMP_CLAIM) == 0)
        target->place = SCRATCH_TOP;
}

static void release_if_vacant(const struct target *target)
{
    if (target->place == SCRATCH_TOP &&
        ask_scratch(&(struct shipment){.operation = IO_LOCATE, .paths[0] = target->located}) ==
            SCRATCH_VACANT)
        tell_yod(target->located, IO_TMP_RELEASE);
}

static int64_t open_root(const struct shipment *request)
{
    int64_t twin = ask_yod(request);
    int64_t handle = twin < 0 ? twin : ask_locally(request);

    if (handle >= 0)
        twins[handle - SCRATCH_FIRST_HANDLE] = (int32_t)twin;
    else if (twin >= 0)
        ask_yod(&(struct shipment){.operation = IO_CLOSE, .handle = (int)twin});
    return handle;
}

static int64_t seek(int64_t (*ask)(const struct shipment *), int handle, int64_t offset)
{
    return ask(
        &(struct shipment){.operation = IO_SEEK, .handle = handle, .argument = {offset, SEEK_SET}});
}

/* /tmp lists the node's entries and then the service node's, and an offset tells which it is in. */
static int64_t on_root(const struct shipment *request, int32_t *twin)
{
    struct shipment remote = *request;
    int64_t offset = request->argument[0];
    bool is_ours = !offset || (offset >= SCRATCH_FIRST_OFFSET && offset <= SCRATCH_LAST_OFFSET);

    remote.handle = *twin;
    switch (request->operation) {
    case IO_LIST:
        return ask_scratch(request) ?: ask_yod(&remote);
    case IO_SEEK:
        if (request->argument[1] != SEEK_SET)
            return ask_yod(&remote);
        seek(ask_scratch, request->handle, is_ours ? offset : SCRATCH_LAST_OFFSET);
        return seek(ask_yod, remote.handle, is_ours ? 0 : offset) < 0 ? -EINVAL : offset;
    case IO_CLOSE:
        *twin = 0;
        ask_scratch(request);
        return ask_yod(&remote);
    case IO_STATFS:
        return ask_scratch(request);
    default:
        return ask_yod(&remote);
    }
}

/* A FIFO cannot be made here, so its name is left to the service node. */
static bool makes_name(const struct shipment *request)
{
    return request->operation == IO_MKDIR || request->operation == IO_SYMLINK ||
           (request->operation == IO_OPEN && (request->argument[0] & O_CREAT));
}

static int64_t on_path(struct shipment *request, struct target *target)
{
    enum io_operation operation = request->operation;

    if (target->place == SCRATCH_ROOT && operation == IO_OPEN)
        return (request->argument[0] & O_TMPFILE) == O_TMPFILE ? ask_locally(request)
                                                               : open_root(request);
    if (makes_name(request))
        claim_if_vacant(target);
    if (!is_local(target) && !(target->place == SCRATCH_ROOT && operation == IO_STATFS))
        return ask_yod(request);
    int64_t result = ask_locally(request);

    if (result < 0 ? makes_name(request) : operation == IO_UNLINK)
        release_if_vacant(target);
    return result;
}

/* A file of the service node's stays there, whatever new name it is given. */
static int64_t on_two_paths(struct shipment request, struct target *old)
{
    struct target new;
    int64_t result = locate(&new, (int)request.argument[0], request.paths[1], false);

    if (result < 0)
        return result;
    request.argument[0] = new.handle;
    request.paths[1] = new.path;
    if (is_local(old))
        claim_if_vacant(&new);
    if (is_local(old) != is_local(&new))
        return -EXDEV;
    if (!is_local(old))
        return ask_yod(&request);
    result = ask_locally(&request);
    release_if_vacant(result < 0 ? &new : old);
    return result;
}

static bool has_two_paths(const struct shipment *request)
{
    return request->operation == IO_RENAME || request->operation == IO_LINK;
}

/* Apart from `route`, so that other calls do without its stack. */
__attribute__((noinline)) static int64_t route_named(struct shipment request)
{
    struct target target;
    int64_t error = locate(&target, request.handle, request.paths[0], follows_last_link(&request));

    if (error)
        return error;
    request.handle = target.handle;
    request.paths[0] = target.path;
    return has_two_paths(&request) ? on_two_paths(request, &target) : on_path(&request, &target);
}

int64_t route(const struct shipment *request)
{
    const char *path = request->paths[0];

    if (!may_be_local(request->handle, path) &&
        !(has_two_paths(request) && may_be_local(request->argument[0], request->paths[1])))
        return ask_yod(request);
    if (path && (path[0] || request->operation == IO_OPEN || has_two_paths(request)))
        return route_named(*request);
    int32_t *twin = &twins[request->handle - SCRATCH_FIRST_HANDLE];

    return *twin ? on_root(request, twin) : ask_locally(request);
}
