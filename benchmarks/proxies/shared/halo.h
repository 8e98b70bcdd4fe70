/* Fills a grid's ghost cells from its neighbours, with one message to each side of an axis. */
#ifndef PROXIES_HALO_H
#define PROXIES_HALO_H

#include <mpi.h>

#include "grid.h"
#include "proxy.h"

struct halo {
    const struct grid *grid;
    int variables;
    bool has_corners;
    double *outgoing[SIDES], *incoming[SIDES];
    MPI_Request requests[2 * SIDES];
};

/* For fields of this many variables. Corners come with the later axes, in halo_exchange. */
struct halo halo_create(const struct grid *grid, int variables, bool has_corners);

/* Between the two, a rank may work on any cell but the ghosts of that axis. */
void halo_start(struct halo *halo, double *field, int axis);
void halo_finish(struct halo *halo, double *field, int axis);

void halo_exchange_along(struct halo *halo, double *field, int axis);
void halo_exchange(struct halo *halo, double *field);

/* The reverse: adds what each ghost holds to the cell that it stands for. */
void halo_return(struct halo *halo, double *field);

/* Declares this many exchanges or returns a step, along every axis. */
void halo_declare(const struct halo *halo, double exchanges, struct signature *signature);

#endif
