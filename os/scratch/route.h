/* Sends each file call to whoever has the file: the node's /tmp, or yod. */
#ifndef OS_SCRATCH_ROUTE_H
#define OS_SCRATCH_ROUTE_H

#include "os/scratch/scratch.h"

/* Until this is called, everything goes to yod. The job's directory, if given, saves asking. */
void route_start(uint32_t nid, const char *directory);

int64_t route(const struct shipment *request);

/* The caller of `route` supplies these. */
int64_t ask_yod(const struct shipment *request);
int64_t ask_scratch(const struct shipment *request);

#endif
