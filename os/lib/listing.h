/* A directory's entries, as getdents64 gives them. */
#ifndef OS_LIB_LISTING_H
#define OS_LIB_LISTING_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct listing {
    char *bytes;
    size_t room, length;
};

/* `next` is the offset from which the directory goes on. Returns false if the entry does not fit.
 */
static inline bool listing_add(struct listing *listing, const char *name, uint64_t number,
                               unsigned mode, int64_t next)
{
    const size_t header_bytes = offsetof(struct dirent64, d_name), unit = sizeof(uint64_t);
    size_t bytes = (header_bytes + strlen(name) + unit) / unit * unit;
    struct dirent64 header = {number, next, (unsigned short)bytes, IFTODT(mode), ""};
    char *record = listing->bytes + listing->length;

    if (bytes > listing->room - listing->length)
        return false;
    memset(record, 0, bytes);
    memcpy(record, &header, header_bytes);
    memcpy(record + header_bytes, name, strlen(name) + 1);
    listing->length += bytes;
    return true;
}

#endif
