/* Byte-range locks and flock's. As at yod, they belong to the open file, and never wait. */
#include "os/scratch/server.h"

#define END_OF_FILE INT64_MAX

struct lock {
    struct lock *next;
    const struct open *owner;
    bool is_flock; /* the two kinds know nothing of each other */
    short type;
    int64_t first, last;
};

static bool overlap(const struct lock *a, const struct lock *b)
{
    return a->is_flock == b->is_flock && a->first <= b->last && b->first <= a->last;
}

static const struct lock *find_conflict(const struct lock *wanted)
{
    for (const struct lock *held = wanted->owner->node->locks; held; held = held->next)
        if (held->owner != wanted->owner && overlap(held, wanted) && wanted->type != F_UNLCK &&
            (held->type == F_WRLCK || wanted->type == F_WRLCK))
            return held;
    return NULL;
}

/* Takes a range out of its owner's locks. Only a lock that is cut in two can make this fail. */
static int cut(const struct lock *range)
{
    for (struct lock **link = &range->owner->node->locks, *held; (held = *link);) {
        bool is_cut = held->owner == range->owner && overlap(held, range);

        if (is_cut && held->first >= range->first && held->last <= range->last) {
            *link = held->next;
            give_cell(held);
            continue;
        }
        if (is_cut && held->first < range->first && held->last > range->last) {
            struct lock *rest = take_cell();

            if (!rest)
                return -ENOLCK;
            *rest = *held;
            rest->first = range->last + 1;
            held->next = rest;
        }
        if (is_cut && held->first < range->first)
            held->last = range->first - 1;
        else if (is_cut)
            held->first = range->last + 1;
        link = &held->next;
    }
    return 0;
}

static int set(const struct lock *wanted)
{
    struct node *node = wanted->owner->node;

    if (wanted->type == F_UNLCK)
        return cut(wanted);
    if (find_conflict(wanted))
        return -EAGAIN;
    struct lock *lock = take_cell();

    if (!lock || cut(wanted) < 0) {
        give_cell(lock);
        return -ENOLCK;
    }
    *lock = *wanted;
    lock->next = node->locks;
    node->locks = lock;
    return 0;
}

void locks_release(const struct open *owner)
{
    cut(&(struct lock){.owner = owner, .last = END_OF_FILE});
    cut(&(struct lock){.owner = owner, .last = END_OF_FILE, .is_flock = true});
}

static int find_range(struct lock *lock, int64_t whence, int64_t start, int64_t length)
{
    const int64_t origins[] = {
        [SEEK_CUR] = lock->owner->position, [SEEK_END] = lock->owner->node->status.st_size};

    if (whence < SEEK_SET || whence > SEEK_END)
        return -EINVAL;
    if (__builtin_add_overflow(origins[whence], start, &start) ||
        (length > 0 && start > END_OF_FILE - (length - 1)))
        return -EOVERFLOW;
    if (start < 0 || (length < 0 && start + length < 0))
        return -EINVAL;
    lock->first = length < 0 ? start + length : start;
    lock->last = length == 0 ? END_OF_FILE : length < 0 ? start - 1 : start + (length - 1);
    return 0;
}

static int64_t test(struct call *call, const struct lock *wanted)
{
    const struct lock *held = find_conflict(wanted);
    struct flock answer;

    memset(&answer, 0, sizeof answer);
    answer.l_type = (short)(held ? held->type : F_UNLCK);
    answer.l_whence = (short)(held ? SEEK_SET : call->argument[2]);
    answer.l_start = held ? held->first : call->argument[3];
    answer.l_len = call->argument[4];
    if (held) {
        answer.l_len = held->last == END_OF_FILE ? 0 : held->last - held->first + 1;
        answer.l_pid = -1;
    }
    return give_output(call, &answer, sizeof answer);
}

int64_t scratch_lock(struct call *call)
{
    const int64_t *argument = call->argument;
    int64_t command = argument[0], type = argument[1];
    struct lock wanted = {.owner = call->open, .type = (short)type};
    int error = find_range(&wanted, argument[2], argument[3], argument[4]);

    if (error || (command != F_GETLK && command != F_SETLK) || type < F_RDLCK || type > F_UNLCK)
        return error ?: -EINVAL;
    if (command == F_GETLK)
        return test(call, &wanted);
    if (type != F_UNLCK && !is_open_to(call->open, type == F_RDLCK ? R_OK : W_OK))
        return -EBADF;
    return set(&wanted);
}

int64_t scratch_flock(struct call *call)
{
    int64_t wish = call->argument[0];
    short type = (short)(wish == LOCK_SH ? F_RDLCK : wish == LOCK_EX ? F_WRLCK : F_UNLCK);

    if (type == F_UNLCK && wish != LOCK_UN)
        return -EINVAL;
    return set(
        &(struct lock){.owner = call->open, .is_flock = true, .type = type, .last = END_OF_FILE});
}
