/*
 * The piecewise parabolic method along one line of cells: a Lagrangian step, then a remap to the
 * fixed grid (Colella and Woodward, 1984). It does not steepen contacts.
 */
#ifndef PROXIES_PPM_H
#define PROXIES_PPM_H

#include "gas.h"

#define PPM_GHOSTS  6
#define PPM_COURANT 0.5

struct ppm;

struct ppm *ppm_create(int longest_line);

/* Where a line's conserved variables lie. It runs along `axis`. */
struct line {
    double *first;
    long cell_stride, variable_stride;
    int cells, axis;
    bool is_ring; /* the whole of a periodic line, which then needs no ghosts */
};

void ppm_advance(struct ppm *ppm, struct line line, double time_step);

#endif
