/* Who sends to whom, and when. */
#ifndef NETPIPE_PATTERNS_H
#define NETPIPE_PATTERNS_H

#include <stdbool.h>

#include "transport.h"

struct pattern {
    const char *name;
    void (*run)(const struct transport *transport, long bytes, long turns); /* on both ranks */
    int legs;       /* messages in a turn that follow one another; the time given is for one */
    int directions; /* messages that travel at once, and count towards the bandwidth */
    bool one_way;   /* only rank 1 receives data */
};

#define PATTERNS 3

extern const struct pattern patterns[PATTERNS];

#endif
