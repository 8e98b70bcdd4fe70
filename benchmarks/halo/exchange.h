/*
 * Wallcraft's halo exchange on a periodic grid of ranks. Along one axis and then the other, a rank
 * copies its edges to a buffer, and sends N words one way and 2N the other.
 */
#ifndef BENCHMARKS_EXCHANGE_H
#define BENCHMARKS_EXCHANGE_H

#include <stddef.h>
#include <stdint.h>

#include "common/protocols.h"

#define AXES 2
/* Exchanges use two sets of buffers in turn, so that a neighbour who is ahead spoils nothing. */
#define BUFFER_SETS 2

typedef uint32_t halo_word;

struct exchange {
    int extents[AXES];
    long most_words;
    char *memory;
    const struct protocol *protocol;
    struct trade trades[BUFFER_SETS][AXES];
    long done, seeded_at; /* counts of exchanges */
    uint32_t round;
};

/* The memory that an exchange needs. */
size_t exchange_bytes(long most_words);

void exchange_open(struct exchange *exchange, const struct protocol *protocol, long words);
void exchange_close(struct exchange *exchange);

/* One exchange. Its context is a struct exchange. */
void exchange_once(void *context);

/* Gives this rank new edges. What a rank receives is what it next sends, so they travel on.
 * Collective. */
void exchange_seed(struct exchange *exchange);

/* Whether this rank holds the edges that every exchange since then must have brought it. */
bool exchange_is_right(struct exchange *exchange);

#endif
