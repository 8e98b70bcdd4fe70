/* A request of os/include/io.h as a node holds it, before it is packed or after it is unpacked. */
#ifndef OS_SHIPMENT_H
#define OS_SHIPMENT_H

#include "os/include/io.h"

#include <stddef.h>

struct shipment {
    enum io_operation operation;
    int handle;
    int64_t argument[5];
    const char *paths[2]; /* each shorter than PATH_MAX, or NULL */
    const void *input;    /* the bytes of a write */
    void *output;         /* the caller has checked that it may be written */
    size_t output_bytes;
};

#endif
