/*
 * This rank's mappings of the pool's files. The bytes are there already, at the same address in
 * every rank, so a mapping only keeps its file alive and in place. Two of one file overlap.
 */
#include "os/personality/shm.h"

#include <sys/mman.h>

#define MOST_MAPPINGS 2048

static struct mapping {
    struct pool_file *file;
    uint64_t start, end;
} mappings[MOST_MAPPINGS];
static uint32_t mapping_count;

long shm_map(const struct file *file, uint64_t length, int flags, uint64_t offset)
{
    struct pool_file *pooled = file->in_pool;

    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT))
        return -EINVAL;
    if (mapping_count == MOST_MAPPINGS)
        return -ENOMEM;
    pool_lock();
    uint64_t start = (uint64_t)pooled->bytes + offset;
    bool is_there = offset + length <= round_up(pooled->size, PAGE_BYTES);

    if (is_there) {
        pooled->references += !pooled->mapped_bytes;
        pooled->mapped_bytes += length;
        mappings[mapping_count++] = (struct mapping){pooled, start, start + length};
    }
    pool_unlock();
    return is_there ? (long)start : -ENXIO;
}

/* The lowest of those that overlap a range, or NULL. */
static struct mapping *first_in(uint64_t start, uint64_t end)
{
    struct mapping *first = NULL;

    for (struct mapping *each = mappings; each < mappings + mapping_count; each++)
        if (each->start < end && each->end > start && (!first || each->start < first->start))
            first = each;
    return first;
}

/* Takes a range out of a mapping that holds it. False if there is no room for the two halves. */
static bool cut(struct mapping *mapping, uint64_t start, uint64_t end)
{
    struct mapping whole = *mapping;

    if (whole.start < start && end < whole.end && mapping_count == MOST_MAPPINGS)
        return false;
    *mapping = mappings[--mapping_count];
    if (whole.start < start)
        mappings[mapping_count++] = (struct mapping){whole.file, whole.start, start};
    if (end < whole.end)
        mappings[mapping_count++] = (struct mapping){whole.file, end, whole.end};
    pool_lock();
    whole.file->mapped_bytes -= end - start;
    if (!whole.file->mapped_bytes)
        pool_release(whole.file);
    pool_unlock();
    return true;
}

/* Each page leaves one mapping. */
long shm_unmap(uint64_t address, uint64_t length)
{
    uint64_t end = address + length;

    for (struct mapping *next; address < end && (next = first_in(address, end));) {
        uint64_t start = address > next->start ? address : next->start;

        address = lesser(end, next->end);
        if (!cut(next, start, address))
            return -ENOMEM;
    }
    return 0;
}
