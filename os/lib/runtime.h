/* What the PCT and the personality both need to stand on the bare QK. */
#ifndef OS_LIB_RUNTIME_H
#define OS_LIB_RUNTIME_H

#include "os/include/qk.h"

#include <portals3.h>

#define NS_PER_SECOND 1000000000LL

extern struct qk_node this_node;

/* Protects the runtime's own text, learns about the node and opens Portals. False if that fails. */
bool runtime_start(ptl_handle_ni_t *ni);

/* One step of SplitMix64: words that differ little give words that look unrelated. */
static inline uint64_t scramble(uint64_t word)
{
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

/* Nanoseconds since the node was switched on. */
uint64_t runtime_now(void);

_Noreturn void runtime_exit(uint32_t code, uint64_t address, uint64_t pc);

#endif
