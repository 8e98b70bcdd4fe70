/* The routers and their links. Routes are fixed: along x, then y, then z, each the shorter way. */
#ifndef MACHINE_FABRIC_TORUS_H
#define MACHINE_FABRIC_TORUS_H

#include "machine/fabric/model.h"
#include "machine/fabric/parcel.h"

/* One direction of a connection. It carries one packet at a time. */
struct link {
    int64_t latency_ns;
    uint64_t mb_per_s; /* 0 for no limit */
    int64_t free_ps;   /* when it has sent all that it was given */
};

/*
 * Takes a parcel across: it waits its turn, and its head goes on before its tail has come. The
 * NICs' acknowledgements, which stand for a real link's own flow control, wait for nothing.
 */
void link_carry(struct link *link, struct parcel *parcel);

struct torus {
    const struct model *model;
    struct link *links;
};

uint64_t torus_routers(const struct model *model);

/* Ends the program with a message if there is no memory for it. */
void torus_make(struct torus *torus, const struct model *model);

/* Moves a parcel one hop towards the router of a node that is not at its own. */
void torus_hop(struct torus *torus, struct parcel *parcel, uint32_t target);

#endif
