/* Operands that choose entries of a table. An entry begins with its name, and the last has none. */
#ifndef BENCHMARKS_CHOICE_H
#define BENCHMARKS_CHOICE_H

#include <stdbool.h>
#include <stddef.h>

#define CHOICE_ALL (~0U)

/* Removes the operands that name entries. Returns a bit for each, or CHOICE_ALL if there is none.
 */
#define CHOICE_TAKE(operands, table) choice_take(operands, table, sizeof *(table))
unsigned choice_take(char **operands, const void *table, size_t entry_bytes);

/* Ends the program if any operand is left. Every rank must call it. */
void choice_finish(char **operands);

static inline bool choice_has(unsigned chosen, ptrdiff_t index)
{
    return chosen & (1U << index);
}

#endif
