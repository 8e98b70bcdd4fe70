/* What the PCT and the personality both need to stand on the bare QK. */
#ifndef OS_LIB_RUNTIME_H
#define OS_LIB_RUNTIME_H

#include "os/include/qk.h"

#include <portals3.h>

#define NS_PER_SECOND 1000000000LL

extern struct qk_node this_node;

/* Protects the runtime's own text, learns about the node and opens Portals. False if that fails. */
bool runtime_start(ptl_handle_ni_t *ni);

/* Nanoseconds since the node was switched on. */
uint64_t runtime_now(void);

_Noreturn void runtime_exit(uint32_t code, uint64_t address, uint64_t pc);

#endif
