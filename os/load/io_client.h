/* The client's side of the I/O protocol, for the personality and a Linux node's helpers. */
#ifndef OS_LOAD_IO_CLIENT_H
#define OS_LOAD_IO_CLIENT_H

#include "os/include/io.h"

#include <portals3.h>
#include <stdbool.h>

/* One lane. Its events have it as their user pointer, and are never more than IO_LANE_EVENTS. */
#define IO_LANE_EVENTS 4

struct io_lane {
    struct io_request request; /* the caller fills this in */
    int64_t result;            /* of the last request, once io_handle has said that it is over */
    ptl_handle_ni_t ni;
    ptl_handle_eq_t eq;
    ptl_process_id_t yod;
    uint64_t number;
    ptl_handle_md_t request_md, reply_md, data_md;
    ptl_handle_me_t reply_anchor, data_anchor;
};

/* The memory that a request brings or fills, beyond the lane's own. */
struct io_buffers {
    const void *input; /* the bytes of a write that do not fit in the payload */
    uint64_t input_bytes;
    void *output;
    uint64_t output_bytes;
};

/* Returns a Portals result. */
int io_open(struct io_lane *lane, ptl_handle_ni_t ni, ptl_handle_eq_t eq, ptl_nid_t yod,
            uint64_t number);

/* Unlinks a descriptor, if there is one, as soon as no bytes are moving. */
void withdraw(ptl_handle_md_t *md);

/* Sends the lane's request, with that much payload. Returns 0, or -EFAULT for a bad buffer. */
int io_send(struct io_lane *lane, uint32_t payload_bytes, const struct io_buffers *buffers);

/* Takes one of the lane's events. Returns true if its request is over. */
bool io_handle(struct io_lane *lane, const ptl_event_t *event);

#endif
