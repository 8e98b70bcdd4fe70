/* Shipping a file call to yod, and sleeping until it answers. See os/include/io.h. */
#ifndef PERSONALITY_SHIP_H
#define PERSONALITY_SHIP_H

#include "os/include/io.h"
#include "os/personality/personality.h"

struct shipment {
    enum io_operation operation;
    int handle;
    int64_t argument[5];
    const char *paths[2]; /* each shorter than PATH_MAX */
    void *output;         /* the caller has checked that it may be written */
    size_t output_bytes;
};

bool ship_start(ptl_handle_ni_t ni);

/* These return yod's result. They give up the lock meanwhile, so any state may have changed. */
long ship(const struct shipment *shipment);
long ship_write(int handle, const void *bytes, size_t length, int64_t offset);

#endif
