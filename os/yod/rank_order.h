/* Which ranks share a node, as MPICH_RANK_REORDER_METHOD says. */
#ifndef YOD_RANK_ORDER_H
#define YOD_RANK_ORDER_H

#include <stddef.h>
#include <stdint.h>

enum rank_method {
    ORDER_WRAP,   /* one to each node in turn, and round again */
    ORDER_SMP,    /* fill a node, and then the next */
    ORDER_FOLDED, /* as wrap, but every second round runs backwards */
    ORDER_CUSTOM, /* as SMP, in the order of a file */
};

struct rank_range {
    uint32_t first, last; /* either may be the greater */
};

struct rank_order {
    enum rank_method method;
    const char *path;
    struct rank_range *ranges; /* the caller frees them */
    size_t range_count;
};

/* These return NULL, or a complaint that the caller frees. */

/* From the values of MPICH_RANK_REORDER_METHOD and MPICH_RANK_REORDER_FILE, which may be NULL. */
char *rank_order_read(struct rank_order *order, const char *method, const char *path);

/* Writes out a custom order, which must have each of the job's ranks once. */
char *rank_order_list(const struct rank_order *order, uint32_t ranks, uint32_t *list);

#endif
