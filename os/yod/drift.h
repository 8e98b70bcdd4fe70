/*
 * Checks a node's clock against the host's, by the wall clock. Messages take unknown times, but
 * none arrives before it is sent. So one interval that a node reports must contain the time from
 * yod's LOAD_START to its LOAD_END, and another must lie within the time from LOAD_START until
 * LOAD_IDLE came. A loaded host only loosens those bounds, and cannot cause a false alarm.
 */
#ifndef YOD_DRIFT_H
#define YOD_DRIFT_H

#include <stdint.h>

#include "os/include/load.h"

/* By drift_now, just before yod sent each message. */
struct drift {
    uint64_t start_ns;
    uint64_t end_ns;
};

uint64_t drift_now(void);

/* Judges a LOAD_IDLE that had come by `idle_ns`. Returns NULL, or a complaint to be freed. */
char *drift_check(const struct drift *drift, uint64_t idle_ns, uint32_t nid,
                  const struct load_idle *idle);

#endif
