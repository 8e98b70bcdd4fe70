/*
 * Linked into netpipe, this makes its messages a byte too short or too long, through MPI's
 * profiling interface and the linker's --wrap. The benchmark's own check must then fail.
 */
#include <mpi.h>
#include <portals3.h>
#include <stdlib.h>
#include <string.h>

__typeof__(PtlPutRegion) real_put __asm__("__real_PtlPutRegion");
__typeof__(PtlPutRegion) spoiled_put __asm__("__wrap_PtlPutRegion");
__typeof__(PtlGetRegion) real_get __asm__("__real_PtlGetRegion");
__typeof__(PtlGetRegion) spoiled_get __asm__("__wrap_PtlGetRegion");

/* The first message is left whole, so that a check of what the warm-up delivered would pass. */
static ptl_size_t spoiled(ptl_size_t length)
{
    static int messages;
    const char *sabotage = getenv("SABOTAGE");
    if (!sabotage || !length || !messages++)
        return length;
    return strcmp(sabotage, "long") == 0 ? length + 1 : length - 1;
}

int spoiled_put(ptl_handle_md_t md, ptl_size_t offset, ptl_size_t length, ptl_ack_req_t ack,
                ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                ptl_match_bits_t bits, ptl_size_t remote_offset, ptl_hdr_data_t data)
{
    return real_put(md, offset, spoiled(length), ack, target, portal, access, bits, remote_offset,
                    data);
}

int spoiled_get(ptl_handle_md_t md, ptl_size_t offset, ptl_size_t length, ptl_process_id_t target,
                ptl_pt_index_t portal, ptl_ac_index_t access, ptl_match_bits_t bits,
                ptl_size_t remote_offset)
{
    return real_get(md, offset, spoiled(length), target, portal, access, bits, remote_offset);
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    return PMPI_Send(buf, (int)spoiled(count), datatype, dest, tag, comm);
}
