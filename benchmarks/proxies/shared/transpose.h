/* Turns an array that is cut along one index into one that is cut along another, by MPI_Alltoall.
 */
#ifndef PROXIES_TRANSPOSE_H
#define PROXIES_TRANSPOSE_H

#include <mpi.h>

#include "proxy.h"

/* One of the array's two forms. A rank has its share of one index, and all of the other. */
struct form {
    int cut_length;                              /* of that index, over all ranks */
    long cut_stride, whole_stride, layer_stride; /* in doubles */
};

/* Its items are runs of `words` doubles, and `layers` arrays travel together. */
struct transpose {
    MPI_Comm comm;
    struct form forms[2];
    int layers, words;

    int rank, ranks;
    long block_words; /* of the fullest message, to which the others are padded */
    double *outgoing, *incoming;
};

/* Sets the members after `words`. */
void transpose_prepare(struct transpose *transpose);

/* From the form of that number to the other. The two arrays may be one. Collective. */
void transpose_run(const struct transpose *transpose, int form, const double *from, double *to);

void transpose_declare(const struct transpose *transpose, double runs, struct signature *signature);

#endif
