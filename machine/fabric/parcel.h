/* Packets on their way, and two ways of keeping them in order. */
#ifndef MACHINE_FABRIC_PARCEL_H
#define MACHINE_FABRIC_PARCEL_H

#include "portals/firmware/wire.h"

#define NEVER INT64_MAX

/* A copy of a packet, allocated only as long as that is. */
struct parcel {
    int64_t time;    /* of the next thing to happen to it */
    int64_t tail;    /* when its last byte gets to where its first is going */
    uint64_t serial; /* of two with the same time, the lower goes first */
    struct parcel *next;
    uint32_t router; /* where its first byte is at `time` */
    uint32_t size;   /* of the packet, whatever its header says once it is damaged */
    bool has_left_routers;
    bool is_doomed; /* to be damaged, when the network has no more need of its header */
    _Alignas(8) uint8_t bytes[];
};

struct parcel *parcel_make(const struct wire_packet *packet, size_t size);

static inline const struct wire_packet *parcel_packet(const struct parcel *parcel)
{
    return (const struct wire_packet *)parcel->bytes;
}

/* First in, first out. */
struct parcel_queue {
    struct parcel *first, *last;
};

void queue_add(struct parcel_queue *queue, struct parcel *parcel);
void queue_drop_first(struct parcel_queue *queue); /* and frees it */

/* Earliest out first: `parcels[0]`. */
struct parcel_heap {
    struct parcel **parcels;
    size_t count, room;
};

void heap_add(struct parcel_heap *heap, struct parcel *parcel);
struct parcel *heap_take(struct parcel_heap *heap);

#endif
