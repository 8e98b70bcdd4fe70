/*
 * Waiting for files to be ready. A change to one of the rank's own wakes every thread that waits,
 * and each looks again. yod tells of no change, so its files are asked about at intervals.
 */
#include "os/personality/files.h"
#include "os/personality/memory.h"
#include "os/personality/signals.h"
#include "os/personality/timing.h"

#include <fcntl.h>

#define FIRST_INTERVAL_NS 250000
#define LAST_INTERVAL_NS  16000000
#define NS_PER_MS         1000000
#define NS_PER_US         1000
#define ALWAYS_WATCHED    (POLLERR | POLLHUP | POLLNVAL)
#define SETS              3 /* of select: to read, to write, and exceptions */

static bool is_watching[QK_MAX_THREADS];

void announce_readiness(void)
{
    FOR_EACH_THREAD (thread) {
        if (is_watching[thread->number]) {
            is_watching[thread->number] = false;
            thread_wake(thread);
        }
    }
}

static bool has_news(void)
{
    return !is_watching[this_thread()->number];
}

long await_readiness(const struct file *file, int events)
{
    long result = 0;

    while (!result && !(file->kind->poll(file, events) & (events | ALWAYS_WATCHED))) {
        is_watching[this_thread()->number] = true;
        result = file->flags & O_NONBLOCK ? -EAGAIN : sleep_unless(has_news, NO_DEADLINE);
        is_watching[this_thread()->number] = false;
    }
    return result;
}

/* One call of poll or select. */
struct survey {
    long (*look)(struct survey *); /* returns how many are ready, or a negated errno */
    bool has_shipped;              /* whether it met a file of yod's */
    unsigned count;
    struct pollfd *watches;
    fd_set wanted[SETS], found[SETS];
};

static short events_of(struct survey *survey, int fd, int events)
{
    const struct file *file = file_of(fd);

    if (!file || (file->flags & O_PATH))
        return POLLNVAL;
    survey->has_shipped |= file->handle != IO_NO_HANDLE;
    return (short)(file->kind->poll(file, events) & (events | ALWAYS_WATCHED));
}

/* It watches from before it looks, since asking yod lets other threads run. */
static long look_until(struct survey *survey, uint64_t deadline)
{
    uint64_t interval = FIRST_INTERVAL_NS;
    long result;

    for (;; interval = lesser(2 * interval, LAST_INTERVAL_NS)) {
        is_watching[this_thread()->number] = true;
        result = survey->look(survey);
        if (result != 0)
            break;
        uint64_t now = runtime_now();

        result = sleep_unless(has_news,
                              survey->has_shipped ? lesser(deadline, now + interval) : deadline);
        if (result == -EINTR || now >= deadline)
            break;
    }
    is_watching[this_thread()->number] = false;
    return result == -ETIMEDOUT ? 0 : result;
}

/* As with sigsuspend, the old mask comes back after a handler that the new one lets in. */
static long look_masked(struct survey *survey, uint64_t deadline, const uint64_t *mask,
                        size_t mask_bytes)
{
    struct thread *thread = this_thread();

    if (!mask)
        return look_until(survey, deadline);
    if (mask_bytes != sizeof *mask || !can_read(mask, sizeof *mask))
        return mask_bytes != sizeof *mask ? -EINVAL : -EFAULT;
    thread->blocked_before_suspend = thread->blocked;
    set_blocked(*mask);
    long result = look_until(survey, deadline);

    thread->is_suspended = result == -EINTR;
    if (!thread->is_suspended)
        set_blocked(thread->blocked_before_suspend);
    return result;
}

static struct timespec time_until(uint64_t deadline)
{
    return timespec_of(deadline - lesser(deadline, runtime_now()));
}

/* Leaves the time that remains in `time`, which may be NULL for no limit. */
static long look_for(struct survey *survey, struct timespec *time, const uint64_t *mask,
                     size_t mask_bytes)
{
    uint64_t deadline = NO_DEADLINE;
    long result = time ? deadline_of(CLOCK_MONOTONIC, false, time, &deadline) : 0;

    if (result < 0)
        return result;
    result = look_masked(survey, deadline, mask, mask_bytes);
    if (time && can_write(time, sizeof *time))
        *time = time_until(deadline);
    return result;
}

static long look_at_watches(struct survey *survey)
{
    long ready = 0;

    if (survey->count > MAX_DESCRIPTORS)
        return -EINVAL;
    if (!can_write(survey->watches, survey->count * sizeof *survey->watches))
        return -EFAULT;
    for (struct pollfd *watch = survey->watches; watch < survey->watches + survey->count; watch++) {
        if (!can_read(watch, sizeof *watch)) /* any longer: asking yod lets other threads run */
            return -EFAULT;
        short events = (short)(watch->fd < 0 ? 0 : events_of(survey, watch->fd, watch->events));

        if (copy_out(&watch->revents, &events, sizeof events) < 0)
            return -EFAULT;
        ready += events != 0;
    }
    return ready;
}

long sys_poll(struct pollfd *watches, unsigned count, int milliseconds)
{
    struct survey survey = {look_at_watches, .count = count, .watches = watches};

    return look_until(&survey, milliseconds < 0
                                   ? NO_DEADLINE
                                   : runtime_now() + (uint64_t)milliseconds * NS_PER_MS);
}

long sys_ppoll(struct pollfd *watches, unsigned count, struct timespec *time, const uint64_t *mask,
               size_t mask_bytes)
{
    struct survey survey = {look_at_watches, .count = count, .watches = watches};

    return look_for(&survey, time, mask, mask_bytes);
}

static long look_at_sets(struct survey *survey)
{
    static const int asked[SETS] = {POLLIN, POLLOUT, POLLPRI};
    static const int counted[SETS] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    long ready = 0;

    for (int fd = 0; fd < (int)survey->count; fd++) {
        int events = 0;

        for (int set = 0; set < SETS; set++)
            events |= FD_ISSET(fd, &survey->wanted[set]) ? asked[set] : 0;
        events = events ? events_of(survey, fd, events) : 0;
        if (events & POLLNVAL)
            return -EBADF;
        for (int set = 0; set < SETS; set++) {
            if (FD_ISSET(fd, &survey->wanted[set]) && (events & counted[set])) {
                FD_SET(fd, &survey->found[set]);
                ready++;
            }
        }
    }
    return ready;
}

static size_t set_bytes(const struct survey *survey)
{
    return round_up(survey->count, NFDBITS) / NFDBITS * sizeof(fd_mask);
}

static long take_sets(struct survey *survey, int count, fd_set *const sets[SETS])
{
    if (count < 0)
        return -EINVAL;
    *survey = (struct survey){look_at_sets, .count = lesser(count, MAX_DESCRIPTORS)};
    for (int set = 0; set < SETS; set++) {
        if (sets[set] && !can_write(sets[set], set_bytes(survey)))
            return -EFAULT;
        if (sets[set])
            memcpy(&survey->wanted[set], sets[set], set_bytes(survey));
    }
    return 0;
}

static long give_sets(const struct survey *survey, fd_set *const sets[SETS], long result)
{
    for (int set = 0; set < SETS && result >= 0; set++)
        if (sets[set] && copy_out(sets[set], &survey->found[set], set_bytes(survey)) < 0)
            return -EFAULT;
    return result;
}

long sys_select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *time)
{
    const uint64_t most_seconds = INT32_MAX;
    fd_set *const sets[SETS] = {reads, writes, errors};
    uint64_t deadline = NO_DEADLINE;
    struct survey survey;

    if (time && !can_read(time, sizeof *time))
        return -EFAULT;
    if (time && (time->tv_sec < 0 || time->tv_usec < 0))
        return -EINVAL;
    if (time)
        deadline = runtime_now() + lesser(time->tv_sec, most_seconds) * NS_PER_SECOND +
                   lesser(time->tv_usec, most_seconds * NS_PER_MS) * NS_PER_US;
    long result = take_sets(&survey, count, sets) ?: look_until(&survey, deadline);
    struct timespec left = time_until(deadline);

    if (time)
        copy_out(time, &(struct timeval){left.tv_sec, left.tv_nsec / NS_PER_US}, sizeof *time);
    return give_sets(&survey, sets, result);
}

long sys_pselect6(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timespec *time,
                  const uint64_t mask_and_bytes[2])
{
    fd_set *const sets[SETS] = {reads, writes, errors};
    uint64_t mask[2] = {0};
    struct survey survey;

    if (mask_and_bytes && !can_read(mask_and_bytes, sizeof mask))
        return -EFAULT;
    if (mask_and_bytes)
        memcpy(mask, mask_and_bytes, sizeof mask);
    long result = take_sets(&survey, count, sets)
                      ?: look_for(&survey, time, (const uint64_t *)mask[0], mask[1]);

    return give_sets(&survey, sets, result);
}
