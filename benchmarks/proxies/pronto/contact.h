/*
 * Keeps the upper plate's lowest nodes out of the lower plate's top, by springs. Each step, a node
 * goes to every rank whose part of that surface it may touch, which searches its own triangles.
 */
#ifndef PRONTO_CONTACT_H
#define PRONTO_CONTACT_H

#include "solid.h"

#define SPRING 0.5

struct bounds {
    double low[AXES], high[AXES];
};

/* Points, or the forces on them, in order of the rank at the other end. */
struct parcel {
    int *counts; /* in doubles */
    double (*points)[AXES];
};

struct contact {
    int capacity; /* of a parcel, in points */
    int triangle_count;
    int (*triangles)[AXES];
    struct bounds *bounds; /* of every rank's triangles */
    struct parcel own, guests;
    int *senders; /* the node of each of `own` */
    int bins[2], *first_in_bin, *next_in_bin;
    MPI_Request *requests;
    MPI_Status *statuses;

    double energy;       /* of this rank's springs */
    long touches, sends; /* so far */
};

void contact_prepare(struct contact *contact, const struct solid *solid);

/* Adds to the solid's force, in the ghosts too. Collective. */
void contact_add_forces(struct contact *contact, struct solid *solid);

#endif
