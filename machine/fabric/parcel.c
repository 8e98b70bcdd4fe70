#include "machine/fabric/parcel.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

static void *have(void *memory)
{
    if (!memory)
        err(EXIT_FAILURE, "cannot hold a packet");
    return memory;
}

struct parcel *parcel_make(const struct wire_packet *packet, size_t size)
{
    static uint64_t made;
    struct parcel *parcel = have(malloc(sizeof *parcel + size));

    *parcel = (struct parcel){.serial = made++, .size = size};
    memcpy(parcel->bytes, packet, size);
    return parcel;
}

void queue_add(struct parcel_queue *queue, struct parcel *parcel)
{
    parcel->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = parcel;
    queue->last = parcel;
}

void queue_drop_first(struct parcel_queue *queue)
{
    struct parcel *parcel = queue->first;

    queue->first = parcel->next;
    free(parcel);
}

static bool is_before(const struct parcel *a, const struct parcel *b)
{
    return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

void heap_add(struct parcel_heap *heap, struct parcel *parcel)
{
    if (heap->count == heap->room) {
        heap->room = heap->room ? 2 * heap->room : WIRE_WINDOW;
        heap->parcels = have(reallocarray(heap->parcels, heap->room, sizeof *heap->parcels));
    }
    size_t place = heap->count++;

    for (; place > 0 && is_before(parcel, heap->parcels[(place - 1) / 2]); place = (place - 1) / 2)
        heap->parcels[place] = heap->parcels[(place - 1) / 2];
    heap->parcels[place] = parcel;
}

struct parcel *heap_take(struct parcel_heap *heap)
{
    struct parcel **parcels = heap->parcels;
    struct parcel *first = parcels[0];
    struct parcel *moved = parcels[--heap->count];
    size_t place = 0;

    for (size_t child; (child = 2 * place + 1) < heap->count; place = child) {
        child += child + 1 < heap->count && is_before(parcels[child + 1], parcels[child]);
        if (!is_before(parcels[child], moved))
            break;
        parcels[place] = parcels[child];
    }
    parcels[place] = moved;
    return first;
}
