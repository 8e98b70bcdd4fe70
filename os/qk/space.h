/*
 * A process's address space: its map, which says what memory lies behind each address, and the
 * page tables that follow from it. See portals/core/address_map.h.
 *
 * The calls that change it take page-aligned ranges of the private extent, run one at a time on a
 * core of the process's, and return 0 or a negated errno.
 */
#ifndef QK_SPACE_H
#define QK_SPACE_H

#include "os/qk/page_table.h"
#include "portals/core/address_map.h"

struct space {
    struct page_table pages;
    struct ptl_address_map *map; /* on a page of its own, which the NIC reads too */
};

/* Maps the runtime's range, the shared extent and the pool. `memory` is for the map and tables. */
void space_create(struct space *space, const struct qk_process_spec *spec, uint64_t memory,
                  bool shared_is_writable);

long space_map(struct space *space, uint64_t start, uint64_t length, unsigned rights);
long space_overlay(struct space *space, uint64_t start, uint64_t length, unsigned rights,
                   uint64_t offset);
long space_protect(struct space *space, uint64_t start, uint64_t length, unsigned rights);

/* The physical memory that neither the process nor its NIC has been able to reach. */
struct qk_pages space_untouched(const struct space *space);

/* The kernel's pointer to a process's aligned object, or NULL if that is not the process's to name.
 */
void *space_reach(const struct space *space, uint64_t address, uint64_t bytes, uint64_t alignment,
                  unsigned rights);

/* Copies the start of a range, or all of it. Returns how much, or -EFAULT. */
long space_copy(const struct space *target, uint64_t to, const struct space *source, uint64_t from,
                uint64_t bytes);

#define SPACE_OBJECT(space, address, type, rights)                                                 \
    ((type *)space_reach(space, address, sizeof(type), _Alignof(type), rights))

#endif
