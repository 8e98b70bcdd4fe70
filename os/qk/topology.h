/* Which cores to use, and which memory is near each, as the firmware and the processor say. */
#ifndef QK_TOPOLOGY_H
#define QK_TOPOLOGY_H

#include "os/include/qk.h"

struct topology {
    uint32_t cores; /* the caller's is first */
    uint32_t apic_ids[QK_MAX_CORES];
    uint32_t domains[QK_MAX_CORES];
    bool needs_wide_ids;
};

/* Also tells memory.c of the domains, and the console of any core that is left idle. */
const struct topology *topology_read(void);

#endif
