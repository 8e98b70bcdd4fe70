/* The one place where yod sleeps. Each part does what it can, then says here what it waits for. */
#ifndef YOD_WAITS_H
#define YOD_WAITS_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

typedef int64_t milliseconds;

#define SECOND ((milliseconds)1000)
#define NEVER  INT64_MAX

#define NANOSECONDS_PER_MILLISECOND UINT64_C(1000000)
#define NANOSECONDS_PER_SECOND      UINT64_C(1000000000)

struct waits {
    struct pollfd *descriptors;
    size_t count;
    milliseconds deadline; /* starts as NEVER */
};

/* By the monotonic clock. */
milliseconds now(void);

uint64_t nanoseconds_by(clockid_t clock);

void wait_for_descriptor(struct waits *waits, int fd, short events);
void wait_until(struct waits *waits, milliseconds deadline);

/* Sleeps until any one of the things awaited happens, and forgets them all. */
void waits_sleep(struct waits *waits);

/* Whether `fd` has one of poll's `events`, or has failed, within `patience`. */
bool descriptor_ready(int fd, short events, milliseconds patience);

#endif
