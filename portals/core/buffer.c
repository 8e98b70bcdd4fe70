/* Copying to and from a buffer of any shape. */
#include "portals/core/short.h"

/* A kernel's memcpy may go a byte at a time. */
static void copy_piece(void *to, const void *from, uint32_t length)
{
    if (length <= PTL_INLINE_BYTES)
        ptl_copy_short(to, from, length);
    else
        __builtin_memcpy(to, from, length);
}

bool ptl_read(struct ptl_memory memory, struct ptl_buffer buffer, void *bytes, uint32_t length)
{
    for (uint32_t done = 0, piece; done < length; done += piece, buffer.address += piece) {
        piece = length - done;
        const void *front = ptl_front(memory, &buffer, &piece);

        if (!front)
            return false;
        copy_piece((uint8_t *)bytes + done, front, piece);
    }
    return true;
}

bool ptl_write(struct ptl_memory memory, struct ptl_buffer buffer, const void *bytes,
               uint32_t length)
{
    for (uint32_t done = 0, piece; done < length; done += piece, buffer.address += piece) {
        piece = length - done;
        void *front = ptl_front(memory, &buffer, &piece);

        if (!front)
            return false;
        copy_piece(front, (const uint8_t *)bytes + done, piece);
    }
    return true;
}
