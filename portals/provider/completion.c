/* The completion queue: a ring that grows, in which errors keep their place among successes. */
#include <stdlib.h>

#include "provider.h"

#define FIRST_CAPACITY 64

#define REPORTED_FLAGS (FI_MSG | FI_TAGGED | FI_RMA | FI_SEND | FI_READ | FI_WRITE)

static struct fid_cq the_queue;

static struct ring {
    struct fi_cq_err_entry *entries;
    size_t capacity; /* a power of two */
    size_t first;
    size_t count;
} ring;

static struct fi_cq_err_entry *entry_at(size_t index)
{
    return &ring.entries[(ring.first + index) & (ring.capacity - 1)];
}

static void grow(void)
{
    struct ring grown = {.capacity = MAX(2 * ring.capacity, FIRST_CAPACITY), .count = ring.count};
    grown.entries = allocate(grown.capacity * sizeof *grown.entries);
    for (size_t i = 0; i < ring.count; i++)
        grown.entries[i] = *entry_at(i);
    free(ring.entries);
    ring = grown;
}

void completion_add(const struct fi_cq_err_entry *entry)
{
    if (ring.count == ring.capacity)
        grow();
    *entry_at(ring.count++) = *entry;
}

/* Reports the success of a send, read or write, if it asked for that. */
void complete(struct completion completion)
{
    if (completion.flags & FI_COMPLETION)
        completion_add(&(struct fi_cq_err_entry){.op_context = completion.context,
                                                 .flags = completion.flags & REPORTED_FLAGS});
}

bool completion_ready(void)
{
    return ring.count > 0;
}

static const struct fi_cq_err_entry *take(void)
{
    const struct fi_cq_err_entry *entry = entry_at(0);
    ring.first++;
    ring.count--;
    return entry;
}

static ssize_t read_entries(struct fid_cq *, void *buffer, size_t limit)
{
    static bool was_empty;
    if (was_empty && ring.count == 0)
        network_poll_again();
    else
        network_progress();
    was_empty = ring.count == 0;
    if (was_empty)
        return -FI_EAGAIN;
    if (entry_at(0)->err)
        return -FI_EAVAIL;

    struct fi_cq_tagged_entry *results = buffer;
    size_t count = 0;
    while (count < limit && ring.count > 0 && !entry_at(0)->err) {
        const struct fi_cq_err_entry *entry = take();
        results[count++] = (struct fi_cq_tagged_entry){
            entry->op_context, entry->flags, entry->len, entry->buf, entry->data, entry->tag,
        };
    }
    return (ssize_t)count;
}

static ssize_t read_error(struct fid_cq *, struct fi_cq_err_entry *result, uint64_t)
{
    if (ring.count == 0 || !entry_at(0)->err)
        return -FI_EAGAIN;
    *result = *take();
    return 1;
}

static const char *describe_error(struct fid_cq *, int error, const void *, char *, size_t)
{
    return fi_strerror(error);
}

static int close_queue(struct fid *)
{
    free(ring.entries);
    ring = (struct ring){0};
    the_queue = (struct fid_cq){0};
    return 0;
}

static struct fi_ops base_operations = CLOSE_ONLY(close_queue);

static struct fi_ops_cq operations = {
    .size = sizeof operations,
    .read = read_entries,
    .readfrom = UNSUPPORTED,
    .readerr = read_error,
    .sread = UNSUPPORTED,
    .sreadfrom = UNSUPPORTED,
    .signal = UNSUPPORTED,
    .strerror = describe_error,
};

int completion_queue_open(struct fid_domain *, struct fi_cq_attr *attributes, struct fid_cq **queue,
                          void *context)
{
    if (attributes->format != FI_CQ_FORMAT_TAGGED || attributes->wait_obj != FI_WAIT_NONE)
        return -FI_ENOSYS;
    if (the_queue.ops)
        return -FI_EBUSY;
    the_queue = (struct fid_cq){{FI_CLASS_CQ, context, &base_operations}, &operations};
    *queue = &the_queue;
    return 0;
}
