/* A request of os/include/io.h as a node holds it, before it is packed or after it is unpacked. */
#ifndef OS_SHIPMENT_H
#define OS_SHIPMENT_H

#include "os/include/io.h"

#include <linux/limits.h>
#include <stddef.h>
#include <string.h>

struct shipment {
    enum io_operation operation;
    int handle;
    int64_t argument[5];
    const char *paths[2]; /* each shorter than PATH_MAX, or NULL */
    const void *input;    /* the bytes of a write */
    void *output;         /* the caller has checked that it may be written */
    size_t output_bytes;
};

/* Adds a path, with its NUL, to so many bytes of payload. Returns how many there are then. */
static inline size_t append_path(char *payload, size_t used, const char *path)
{
    size_t length = strlen(path) < PATH_MAX ? strlen(path) : PATH_MAX - 1;

    memcpy(payload + used, path, length);
    payload[used + length] = '\0';
    return used + length + 1;
}

#endif
