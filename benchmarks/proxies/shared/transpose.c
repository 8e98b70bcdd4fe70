#include "transpose.h"

#include <string.h>

#include "numbers.h"

void transpose_prepare(struct transpose *transpose)
{
    MPI_Comm_rank(transpose->comm, &transpose->rank);
    MPI_Comm_size(transpose->comm, &transpose->ranks);
    transpose->block_words = (long)transpose->layers * transpose->words;
    for (int form = 0; form < 2; form++)
        transpose->block_words *= (transpose->forms[form].cut_length - 1) / transpose->ranks + 1;
    transpose->outgoing = NEW(double, transpose->block_words * transpose->ranks);
    if (transpose->ranks > 1)
        transpose->incoming = NEW(double, transpose->block_words * transpose->ranks);
    else
        transpose->incoming = transpose->outgoing;
}

/* The items of one message: the sender's share of one index, by the receiver's of the other. */
struct patch {
    long start;
    int rows, columns;
    long row_stride, column_stride, layer_stride;
};

static struct patch patch_for(const struct transpose *transpose, int form, int peer, bool is_sent)
{
    const struct form *own = &transpose->forms[form];
    const int whole_length = transpose->forms[!form].cut_length;
    const int mine = share_size(own->cut_length, transpose->ranks, transpose->rank);
    const int theirs = share_size(whole_length, transpose->ranks, peer);
    const long start = share_start(whole_length, transpose->ranks, peer) * own->whole_stride;
    if (is_sent)
        return (struct patch){
            start, mine, theirs, own->cut_stride, own->whole_stride, own->layer_stride};
    return (struct patch){start,           theirs,           mine, own->whole_stride,
                          own->cut_stride, own->layer_stride};
}

static long item_of(const struct patch *patch, int layer, int row, int column)
{
    return patch->start + layer * patch->layer_stride + row * patch->row_stride +
           column * patch->column_stride;
}

void transpose_run(const struct transpose *transpose, int form, const double *from, double *to)
{
    const int words = transpose->words;
    for (int peer = 0; peer < transpose->ranks; peer++) {
        const struct patch patch = patch_for(transpose, form, peer, true);
        double *buffer = transpose->outgoing + peer * transpose->block_words;
        for (int layer = 0; layer < transpose->layers; layer++)
            for (int row = 0; row < patch.rows; row++)
                for (int column = 0; column < patch.columns; column++, buffer += words)
                    memcpy(buffer, from + item_of(&patch, layer, row, column),
                           words * sizeof *from);
    }
    if (transpose->ranks > 1)
        MPI_Alltoall(transpose->outgoing, (int)transpose->block_words, MPI_DOUBLE,
                     transpose->incoming, (int)transpose->block_words, MPI_DOUBLE, transpose->comm);
    for (int peer = 0; peer < transpose->ranks; peer++) {
        const struct patch patch = patch_for(transpose, !form, peer, false);
        const double *buffer = transpose->incoming + peer * transpose->block_words;
        for (int layer = 0; layer < transpose->layers; layer++)
            for (int row = 0; row < patch.rows; row++)
                for (int column = 0; column < patch.columns; column++, buffer += words)
                    memcpy(to + item_of(&patch, layer, row, column), buffer, words * sizeof *to);
    }
}

void transpose_declare(const struct transpose *transpose, double runs, struct signature *signature)
{
    if (transpose->ranks == 1)
        return;
    signature->collectives += runs;
    signature_note_message(signature, transpose->block_words * sizeof(double));
}
