/* File calls, one at a time, for yod or the node's /tmp. */
#ifndef MACHINE_LINUX_FILES_REMOTE_H
#define MACHINE_LINUX_FILES_REMOTE_H

#include "os/include/io.h"

#include <stddef.h>

/* What a call is about: an absolute path or, if that is empty, an open handle. */
struct subject {
    int32_t handle;
    const char *path;
};

struct remote_call {
    enum io_operation operation;
    struct subject subject;
    const char *second_path;
    int64_t argument[5];
    const void *input; /* the bytes of a write */
    void *output;
    size_t length; /* of either */
};

static inline struct subject by_path(const char *path)
{
    return (struct subject){IO_NO_HANDLE, path};
}

static inline struct subject by_handle(int32_t handle)
{
    return (struct subject){handle, ""};
}

/* Takes the lane of that number. Returns this node's nid. */
uint32_t remote_open(uint32_t yod, uint32_t number);

/* Returns the call's result, which is a negated errno on failure. */
int64_t remote_perform(const struct remote_call *call);

/* REMOTE(operation, subject, other fields by name) */
#define REMOTE(...) remote_perform(&(struct remote_call){.operation = __VA_ARGS__})

#endif
