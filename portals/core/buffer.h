/* A process's memory as a NIC or a kernel sees it, and copying to and from it. */
#ifndef PORTALS_CORE_BUFFER_H
#define PORTALS_CORE_BUFFER_H

#include <p3/base.h>
#include <p3/types.h>

#define PTL_PAGE_BYTES 4096
#define PTL_SEGMENTED  0x1

/*
 * If `pages` is 0, a buffer is contiguous from the physical `address`. Otherwise `pages` is a
 * physical address, and `address` counts bytes from the start of what is there: an array of the
 * uint64_t physical addresses of pages or, if PTL_SEGMENTED is added, a chain of segments.
 */
struct ptl_buffer {
    uint64_t address;
    uint64_t pages;
};

struct ptl_segment {
    struct ptl_buffer buffer; /* never segmented itself */
    void *hold;
    uint32_t length;
    int32_t next; /* how many segments further on in their pool; 0 ends the chain */
};

/* A way into physical memory. `reach` returns NULL for a range that is not all RAM. */
struct ptl_memory {
    void *(*reach)(void *context, uint64_t physical, uint64_t length);
    void *context;
};

/* A kernel reaches memory with one addition, and where the code is inline pays for no more. */
#define PTL_ALWAYS_INLINE static inline __attribute__((__always_inline__))
#define PTL_NEVER_INLINE  __attribute__((__noinline__))

/* Moves a segmented buffer on to the segment that holds its first byte, and returns that. */
PTL_ALWAYS_INLINE const struct ptl_segment *ptl_seek(struct ptl_memory memory,
                                                     struct ptl_buffer *buffer)
{
    for (;;) {
        const struct ptl_segment *segment =
            memory.reach(memory.context, buffer->pages - PTL_SEGMENTED, sizeof *segment);

        if (!segment || buffer->address < segment->length)
            return segment;
        if (!segment->next || !segment->length)
            return NULL;
        buffer->address -= segment->length;
        buffer->pages += (uint64_t)segment->next * sizeof *segment;
    }
}

/* Finds a buffer's first bytes, and cuts `length` to what is contiguous there. NULL if it is bad.
 */
PTL_ALWAYS_INLINE void *ptl_front(struct ptl_memory memory, struct ptl_buffer *buffer,
                                  uint32_t *length)
{
    struct ptl_buffer plain = *buffer;

    if (plain.pages & PTL_SEGMENTED) {
        const struct ptl_segment *segment = ptl_seek(memory, buffer);

        if (!segment)
            return NULL;
        if (*length > segment->length - buffer->address)
            *length = segment->length - buffer->address;
        plain = segment->buffer;
        plain.address += buffer->address;
    }
    if (!plain.pages)
        return memory.reach(memory.context, plain.address, *length);

    uint32_t within = plain.address % PTL_PAGE_BYTES;
    const uint64_t *page = memory.reach(
        memory.context, plain.pages + plain.address / PTL_PAGE_BYTES * sizeof *page, sizeof *page);

    if (*length > PTL_PAGE_BYTES - within)
        *length = PTL_PAGE_BYTES - within;
    return page ? memory.reach(memory.context, *page + within, *length) : NULL;
}

/* These return false if the buffer is not all RAM. */
PTL_NEVER_INLINE bool ptl_read(struct ptl_memory memory, struct ptl_buffer buffer, void *bytes,
                               uint32_t length);
PTL_NEVER_INLINE bool ptl_write(struct ptl_memory memory, struct ptl_buffer buffer,
                                const void *bytes, uint32_t length);

#endif
