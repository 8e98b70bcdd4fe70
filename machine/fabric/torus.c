#include "machine/fabric/torus.h"

#include <err.h>
#include <stdlib.h>
#include <sys/param.h>

#define PS_PER_NS        1000
#define PS_PER_US        1000000 /* and a megabyte a second is a byte a microsecond */
#define LINKS_PER_ROUTER (2 * AXES)

void link_carry(struct link *link, struct parcel *parcel)
{
    const struct wire_packet *packet = parcel_packet(parcel);
    bool takes_room = packet->header.kind == WIRE_MESSAGE || packet->header.kind == WIRE_DATA;

    if (takes_room && link->mb_per_s) {
        int64_t start_ps = MAX(parcel->time * PS_PER_NS, link->free_ps);

        link->free_ps = start_ps + (int64_t)(wire_size(packet) * PS_PER_US / link->mb_per_s);
        parcel->time = start_ps / PS_PER_NS;
        parcel->tail = MAX(parcel->tail, link->free_ps / PS_PER_NS);
    }
    parcel->time += link->latency_ns;
    parcel->tail += link->latency_ns;
}

uint64_t torus_routers(const struct model *model)
{
    return model->extent[0] * model->extent[1] * model->extent[2];
}

void torus_make(struct torus *torus, const struct model *model)
{
    torus->model = model;
    torus->links = calloc(torus_routers(model) * LINKS_PER_ROUTER, sizeof *torus->links);
    if (!torus->links)
        err(EXIT_FAILURE, "cannot make a torus of %lu routers", torus_routers(model));
}

/* Returns +1 or -1. Halfway round a ring, it is forwards. */
static int direction(uint64_t from, uint64_t to, uint64_t extent, bool wraps)
{
    if (!wraps)
        return to > from ? 1 : -1;
    return 2 * ((to + extent - from) % extent) <= extent ? 1 : -1;
}

void torus_hop(struct torus *torus, struct parcel *parcel, uint32_t target)
{
    const struct model *model = torus->model;
    uint64_t stride = 1;

    for (int axis = 0; axis < AXES; stride *= model->extent[axis++]) {
        uint64_t extent = model->extent[axis];
        uint64_t from = parcel->router / stride % extent;
        uint64_t to = target / stride % extent;

        if (from == to)
            continue;
        int step = direction(from, to, extent, model->wraps[axis]);
        struct link *link =
            &torus->links[parcel->router * LINKS_PER_ROUTER + 2 * axis + (step < 0)];

        link->latency_ns = (int64_t)model->hop_ns;
        link->mb_per_s = model->link_mb_per_s;
        link_carry(link, parcel);
        parcel->router += ((from + extent + step) % extent - from) * stride;
        return;
    }
}
