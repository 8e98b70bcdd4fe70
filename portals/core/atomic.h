/*
 * Atomic operations, which CNW adds to Portals 3.3. One travels and matches as a swap does, and
 * differs only in what the target stores.
 */
#ifndef PORTALS_CORE_ATOMIC_H
#define PORTALS_CORE_ATOMIC_H

#include <p3/base.h>
#include <p3/types.h>

static inline unsigned ptl_operand_count(unsigned atomic)
{
    return atomic == PTL_ATOMIC_COMPARE_SWAP ? 2 : 1;
}

static inline bool ptl_is_word_width(uint64_t bytes)
{
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

/* Whether there is such an operation, and a payload of this length is its operands. */
static inline bool ptl_suits_atomic(unsigned atomic, uint64_t length)
{
    unsigned operands = ptl_operand_count(atomic);

    return atomic == PTL_ATOMIC_SWAP ||
           (atomic <= PTL_ATOMIC_COMPARE_SWAP && length % operands == 0 &&
            ptl_is_word_width(length / operands));
}

static inline uint64_t ptl_combine(unsigned atomic, uint64_t word, uint64_t operand,
                                   uint64_t expected)
{
    switch (atomic) {
    case PTL_ATOMIC_ADD:
        return word + operand;
    case PTL_ATOMIC_AND:
        return word & operand;
    case PTL_ATOMIC_OR:
        return word | operand;
    case PTL_ATOMIC_XOR:
        return word ^ operand;
    default:
        return word == expected ? operand : word;
    }
}

#endif
