/* The halo of an unstructured mesh: for each neighbour, a list to gather from and one to scatter
 * to. */
#ifndef PROXIES_LINKS_H
#define PROXIES_LINKS_H

#include "proxy.h"

#define MAX_LINKS 6

struct item_list {
    int count;
    int *items;
};

/* Links come in pairs: what leaves by one arrives by the peer's link whose number differs in bit 0.
 */
struct link {
    int peer; /* may be this rank, or MPI_PROC_NULL */
    struct item_list sent, received;
    double *outgoing, *incoming;
};

struct links {
    int count;
    struct link each[MAX_LINKS];
};

/* Adds a link whose lists can hold this many items, and whose messages this many doubles. */
void links_add(struct links *links, int peer, long items, long words);

static inline void item_list_add(struct item_list *list, int item)
{
    list->items[list->count++] = item;
}

/* An item is `words` doubles of `data`. An empty list sends no message. */
void links_exchange(const struct links *links, double *data, int words);

/* Adds the messages of this many exchanges. */
void links_declare(const struct links *links, int words, double exchanges,
                   struct signature *signature);

#endif
