/*
 * A process's page tables. They come from memory set aside when it was made, so changing them
 * cannot fail. Pages are large, and are split only while rights or backing differ within one.
 */
#ifndef QK_PAGE_TABLE_H
#define QK_PAGE_TABLE_H

#include "os/qk/memory.h"

struct page_table {
    uint64_t *root;
    uint64_t small_tables; /* physical: one for each large page of the private extent */
    bool stays_small;      /* in the private extent, no page is large */
    uint64_t spare;        /* physical: the next unused page, for any other table */
};

/* Makes tables that map only the kernel, in memory as qk_space_bytes reckons it. */
void page_table_create(struct page_table *table, uint64_t memory, uint64_t private_bytes);

/*
 * Maps a page-aligned range to contiguous physical memory with QK_ rights, or with none unmaps it.
 * The caller empties the TLB.
 */
void page_table_set(struct page_table *table, uint64_t start, uint64_t end, uint64_t physical,
                    unsigned rights);

#endif
