/* Starting and finishing, and what a program can ask about the job. */
#include "portals/shmem/library.h"

#include <catamount/cnos_mpi_os.h>
#include <stdlib.h>

struct sma_library sma;

static void join_job(struct call call)
{
    cnos_nidpid_map_t *ids;
    int pe = cnos_get_rank(), pes = cnos_get_nidpid_map(&ids);

    if (pe < 0 || pe >= pes || PtlNIJoin(&sma.ni) != PTL_OK)
        sma_fail(call.name, "there is no job or no Portals interface: start the program with yod");
    if (pes > MOST_PES)
        sma_fail(call.name, "the job has %d PEs, and the limit is %d", pes, MOST_PES);
    sma.pe = pe;
    sma.pes = pes;
    sma.ids = ids;

    ptl_process_id_t own;
    sma_require(call.name, PtlGetId(sma.ni, &own), "read this process's address");
    if (own.pid != ids[pe].pid)
        sma_fail(call.name, "the program has opened Portals with a pid of its own, %u", own.pid);
}

static void open_control(struct call call)
{
    size_t bytes = sizeof *sma.control + sma.pes * sizeof *sma.control->inboxes;

    sma.control = sma_allocate(call.name, 1, bytes);
    sma_expose(call, sma.control, bytes, "the library's flags");
}

static bool all_have(struct call call, uint64_t value)
{
    return sma_agree(call, (struct intent){.purpose = FOR_START, .arguments = {value}});
}

static void start(struct call call)
{
    if (sma.is_running)
        return;
    join_job(call);
    sma_open_operations(call);
    sma_open_contexts(call);
    sma_open_signals(call);
    sma_open_heap(call);
    open_control(call);
    uint32_t program = sma_expose_program(call);

    if (cnos_barrier() != 0)
        sma_fail(call.name, "cannot meet the other PEs");
    sma.is_running = true;
    if (!all_have(call, shmemx_heap_size()))
        sma_fail(call.name, "SHMEM_SYMMETRIC_SIZE differs among the PEs: this one has %zu bytes",
                 shmemx_heap_size());
    sma.is_one_program = all_have(call, program);
    sma_watch_exit();
    sma_announce(call.name);
}

/* Other libraries' destructors may still read the heap. */
void sma_finish(struct call call, bool is_exiting)
{
    if (!sma.is_running || sma_is_ending())
        return;
    sma_quiet_every_context(call);
    sma_meet(call, (struct intent){.purpose = FOR_END});
    sma_await(~(ticket_t)0);
    sma.is_running = false;
    sma_close_regions(call);
    sma_close_operations(call);
    sma_require(call.name, PtlNILeave(sma.ni, SMA_PORTAL, SMA_PORTAL), "leave the interface");
    sma_close_heap(is_exiting);
    sma_close_locks();
    sma_close_signals();
    sma_close_contexts();
    free(sma.control);
    free(sma.ids);
}

void shmem_init(void)
{
    start(CALL);
}

void start_pes(int npes)
{
    start(CALL);
}

int shmem_init_thread(int requested, int *provided)
{
    start(CALL);
    shmem_query_thread(provided);
    return 0;
}

void shmem_query_thread(int *provided)
{
    *provided = SHMEM_THREAD_MULTIPLE;
}

void shmem_finalize(void)
{
    sma_finish(CALL, false);
}

int shmem_my_pe(void)
{
    return sma.pes ? sma.pe : cnos_get_rank();
}

int shmem_n_pes(void)
{
    return sma.pes ? sma.pes : cnos_get_size();
}

int _my_pe(void) ALIAS_OF(shmem_my_pe);
int _num_pes(void) ALIAS_OF(shmem_n_pes);

int shmem_pe_accessible(int pe)
{
    sma_check_running(CALL);
    return pe == sma.pe || (sma.is_one_program && pe >= 0 && pe < sma.pes);
}

int shmem_addr_accessible(const void *addr, int pe)
{
    sma_check_running(CALL);
    return sma_is_reachable(addr, pe);
}

void *shmem_ptr(const void *dest, int pe)
{
    sma_check_running(CALL);
    return pe == sma.pe && sma_is_reachable(dest, pe) ? (void *)dest : NULL;
}

void shmem_info_get_version(int *major, int *minor)
{
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

void shmem_info_get_name(char *name)
{
    memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}
