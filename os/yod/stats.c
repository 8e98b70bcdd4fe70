#include "os/yod/stats.h"

#include <inttypes.h>
#include <stdlib.h>

#include "os/yod/support.h"

void stats_print(FILE *stream, const struct load_rank_stats *stats, uint32_t ranks)
{
    fprintf(stream, "yod: %6s %6s %6s %8s %11s %13s %12s %15s\n", "rank", "node", "cores",
            "page_kb", "interrupts", "system_calls", "page_faults", "kernel_entries");
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const struct load_rank_stats *own = &stats[rank];
        if (own->core_count == 0)
            continue;
        char *cores = own->core_count == 1 ? text_of("%u", own->first_core)
                                           : text_of("%u-%u", own->first_core,
                                                     own->first_core + own->core_count - 1);
        fprintf(stream,
                "yod: %6u %6u %6s %8" PRIu64 " %11" PRIu64 " %13" PRIu64 " %12" PRIu64 " %15" PRIu64
                "\n",
                rank, own->nid, cores, own->page_bytes / (uint64_t)KIB, own->interrupts,
                own->system_calls, own->page_faults, own->kernel_entries);
        free(cores);
    }
}
