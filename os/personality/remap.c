/* mremap. Moving is copying, since no page can appear at another address than its own. */
#include "os/personality/memory.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ALL_FLAGS  (MREMAP_MAYMOVE | MREMAP_FIXED)

struct mapping {
    uint64_t start, length;
    unsigned rights, marks;
};

static uint64_t end_of(const struct mapping *mapping)
{
    return mapping->start + mapping->length;
}

/* Gives a mapping more pages, which are free, at its end. */
static long extend(const struct mapping *mapping, uint64_t length)
{
    long result = pages_map(end_of(mapping), length - mapping->length, mapping->rights);

    if (result < 0)
        return result;
    pages_mark(mapping->start, length, mapping->marks);
    return (long)mapping->start;
}

/* To a place that it does not overlap. */
static long move(const struct mapping *old, uint64_t start, uint64_t length)
{
    if (pages_map(start, length, READ_WRITE) < 0)
        return -ENOMEM;
    pages_protect(old->start, old->length, PROT_READ);
    memcpy((void *)start, (void *)old->start, lesser(old->length, length));
    if (pages_unmap(old->start, old->length) < 0) {
        pages_protect(old->start, old->length, old->rights);
        pages_unmap(start, length);
        return -ENOMEM;
    }
    pages_protect(start, length, old->rights);
    pages_mark(start, length, old->marks);
    return (long)start;
}

/*
 * Where there is no room for a second copy, a mapping slides down over itself. It goes half way
 * further than it must, so that growing in small steps does not copy it at each.
 */
static long slide(struct mapping mapping, uint64_t length)
{
    uint64_t needed = length - mapping.length - pages_free_above(end_of(&mapping));
    uint64_t room = pages_free_below(mapping.start);

    if (room < needed)
        return -ENOMEM;
    uint64_t distance = round_down((needed + room) / 2, PAGE_BYTES);

    pages_protect(mapping.start, mapping.length, READ_WRITE);
    mapping.start -= distance;
    pages_map(mapping.start, distance, READ_WRITE);
    for (uint64_t next = mapping.start; next < end_of(&mapping); next += distance)
        memcpy((void *)next, (void *)(next + distance), lesser(distance, end_of(&mapping) - next));
    pages_unmap(end_of(&mapping), distance);
    pages_protect(mapping.start, mapping.length, mapping.rights);
    return extend(&mapping, length);
}

static long grow(const struct mapping *mapping, uint64_t length, int flags)
{
    if (pages_are_free(end_of(mapping), length - mapping->length))
        return extend(mapping, length);
    if (!(flags & MREMAP_MAYMOVE))
        return -ENOMEM;
    uint64_t start = pages_find_free(length);

    return start ? move(mapping, start, length) : slide(*mapping, length);
}

static long move_to(const struct mapping *mapping, uint64_t start, uint64_t length)
{
    if (start % PAGE_BYTES != 0 || start > MAX_MAPPING_BYTES - length ||
        (start < end_of(mapping) && mapping->start < start + length))
        return -EINVAL;
    return pages_are_valid(start, length) ? move(mapping, start, length) : -ENOMEM;
}

long sys_mremap(uint64_t address, uint64_t old_length, uint64_t new_length, int flags,
                uint64_t new_address)
{
    if ((flags & ~ALL_FLAGS) || flags == MREMAP_FIXED || address % PAGE_BYTES != 0 ||
        old_length - 1 >= MAX_MAPPING_BYTES || new_length - 1 >= MAX_MAPPING_BYTES)
        return -EINVAL;
    old_length = round_up(old_length, PAGE_BYTES);
    new_length = round_up(new_length, PAGE_BYTES);
    if (!pages_are_mapped(address, old_length))
        return -EFAULT;
    if (new_length <= old_length && !(flags & MREMAP_FIXED)) {
        uint64_t spare = old_length - new_length;

        return spare && pages_unmap(address + new_length, spare) < 0 ? -ENOMEM : (long)address;
    }
    struct mapping mapping = {address, old_length, pages_rights(address), pages_marks(address)};

    if (pages_alike(address, old_length) < lesser(old_length, new_length))
        return -EFAULT; /* it is more than one mapping */
    if (new_length > old_length && (mapping.marks & PAGES_FILE))
        return -ENOMEM; /* what lies behind it is not remembered */
    return flags & MREMAP_FIXED ? move_to(&mapping, new_address, new_length)
                                : grow(&mapping, new_length, flags);
}
