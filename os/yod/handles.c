#include "os/yod/handles.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/yod/support.h"

void handles_open(struct handles *handles)
{
    handles->table = allocate(IO_STREAMS, sizeof *handles->table);
    handles->count = IO_STREAMS;
    for (enum io_stream stream = 0; stream < IO_STREAMS; stream++)
        handles->table[stream] = (struct handle){.kind = HANDLE_STREAM, .stream = stream};
}

void handles_close(struct handles *handles)
{
    for (int32_t number = 0; number < handles->count; number++) {
        handle_close(&handles->table[number]);
        free(handles->table[number].name);
    }
    free(handles->table);
    *handles = (struct handles){0};
}

int32_t handles_add(struct handles *handles, struct handle handle)
{
    int32_t number = IO_STREAMS;
    while (number < handles->count && handles->table[number].kind != HANDLE_CLOSED)
        number++;
    if (number == handles->count)
        handles->table = resize(handles->table, (size_t)++handles->count, sizeof handle);
    else
        free(handles->table[number].name);
    handles->table[number] = handle;
    return number;
}

struct handle *handles_find(const struct handles *handles, int64_t number)
{
    if (number < 0 || number >= handles->count || handles->table[number].kind == HANDLE_CLOSED)
        return NULL;
    return &handles->table[number];
}

int handle_close(struct handle *handle)
{
    bool has_descriptor = handle->kind == HANDLE_FILE || handle->kind == HANDLE_PIPE;
    handle->kind = HANDLE_CLOSED;
    return has_descriptor && close(handle->fd) < 0 ? -errno : 0;
}
