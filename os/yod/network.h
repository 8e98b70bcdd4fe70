/* yod's one Portals interface and event queue. Each descriptor has a listener for its events. */
#ifndef YOD_NETWORK_H
#define YOD_NETWORK_H

#include <portals3.h>

#include "os/yod/waits.h"

/* Hears the end of each operation, whether it succeeded or not. */
struct listener {
    void (*hear)(void *context, const ptl_event_t *event);
    void *context;
};

struct network {
    ptl_handle_ni_t interface;
    ptl_handle_eq_t events;
    ptl_nid_t nid;
};

/* Joins the fabric, with room for `event_count` unread events, or gives up. */
void network_open(struct network *network, const char *fabric, size_t event_count);
void network_close(struct network *network);

/* Opens memory to anyone's puts or gets for good, at offsets that they choose. */
void network_expose(struct network *network, ptl_pt_index_t portal, ptl_match_bits_t bits,
                    void *start, size_t length, unsigned options, struct listener *listener);

/* A descriptor for yod's own puts and gets, or PTL_INVALID_HANDLE while all are in use. */
ptl_handle_md_t network_bind(struct network *network, void *start, size_t length,
                             struct listener *listener);

/* Hands up to `most` events to their listeners. False if any were lost. */
bool network_deliver(struct network *network, int most);

/* Call this last before sleeping. It lets the exact clock go on. */
void network_wait(struct network *network, struct waits *waits);

#endif
