/* The counter of finished reads and writes. */
#include <time.h>

#include "provider.h"

#define MILLISECONDS_PER_SECOND     1000
#define NANOSECONDS_PER_MILLISECOND 1000000

static struct fid_cntr the_counter;
static uint64_t finished;

void counter_increment(void)
{
    finished++;
}

static uint64_t read_value(struct fid_cntr *)
{
    static uint64_t last_read;
    if (finished == last_read && transfer_busy())
        network_idle();
    last_read = finished;
    network_progress();
    return finished;
}

/* A failed transfer ends the process, so there are none to count. */
static uint64_t read_errors(struct fid_cntr *)
{
    return 0;
}

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * MILLISECONDS_PER_SECOND + now.tv_nsec / NANOSECONDS_PER_MILLISECOND;
}

/* A negative time-out never expires. */
static int wait_for(struct fid_cntr *counter, uint64_t threshold, int timeout)
{
    int64_t deadline = milliseconds() + timeout;
    while (read_value(counter) < threshold) {
        if (timeout >= 0 && milliseconds() >= deadline)
            return -FI_ETIMEDOUT;
    }
    return 0;
}

static int close_counter(struct fid *)
{
    the_counter = (struct fid_cntr){0};
    return 0;
}

static struct fi_ops base_operations = CLOSE_ONLY(close_counter);

static struct fi_ops_cntr operations = {
    .size = sizeof operations,
    .read = read_value,
    .readerr = read_errors,
    .add = UNSUPPORTED,
    .set = UNSUPPORTED,
    .wait = wait_for,
    .adderr = UNSUPPORTED,
    .seterr = UNSUPPORTED,
};

int counter_open(struct fid_domain *, struct fi_cntr_attr *, struct fid_cntr **counter,
                 void *context)
{
    if (the_counter.ops)
        return -FI_EBUSY;
    finished = 0;
    the_counter = (struct fid_cntr){{FI_CLASS_CNTR, context, &base_operations}, &operations};
    *counter = &the_counter;
    return 0;
}
