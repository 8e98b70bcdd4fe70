/* Shipping a file call to yod or the PCT, and sleeping until it answers. See os/include/io.h. */
#ifndef PERSONALITY_SHIP_H
#define PERSONALITY_SHIP_H

#include "os/include/shipment.h"
#include "os/personality/personality.h"

bool ship_start(ptl_handle_ni_t ni);

size_t longest_transfer(int handle);

/* These return the result. They give up the lock meanwhile, so any state may have changed. */
long ship(const struct shipment *shipment);
long ship_write(int handle, const void *bytes, size_t length, int64_t offset);

/* scratch.c */
bool scratch_connect(ptl_handle_ni_t ni);

#endif
