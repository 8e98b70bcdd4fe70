#include "os/lib/runtime.h"
#include "os/include/processor.h"
#include "portals/user/library.h"

extern char runtime_data_start[], runtime_end[];

struct qk_node this_node;

bool runtime_start(ptl_handle_ni_t *ni)
{
    long data = (long)runtime_data_start;
    int interfaces;

    qk_call(QK_PROTECT, QK_RUNTIME_START, data - QK_RUNTIME_START, QK_READ | QK_EXECUTE, 0);
    qk_call(QK_PROTECT, data, QK_RUNTIME_END - data, QK_READ | QK_WRITE, 0);
    qk_call(QK_DESCRIBE, (long)&this_node, 0, 0, 0);
    return PtlInit(&interfaces) == PTL_OK &&
           PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, ni) == PTL_OK;
}

uint64_t runtime_now(void)
{
    return qk_scale(read_cycles(), this_node.clock.ns_per_cycle);
}

void runtime_exit(uint32_t code, uint64_t address, uint64_t pc)
{
    for (;;)
        qk_call(QK_EXIT, code, (long)address, (long)pc, 0);
}

/* The rest are the Portals library's surroundings. */

struct ptl_settings ptl_host_settings(void)
{
    return (struct ptl_settings){
        .bridge = &ptl_qk_bridge, .capacity = QK_RUNTIME_CAPACITY, .is_runtime = true};
}

/* A runtime keeps its interface and its queues for life, so nothing is ever given back. */
void *ptl_host_allocate(size_t bytes)
{
    static uint64_t used = (uint64_t)runtime_end;
    uint64_t start = round_up(used, PAGE_BYTES);

    if (bytes > QK_RUNTIME_TALLY - start)
        return NULL;
    used = start + bytes;
    return (void *)start;
}

void ptl_host_free(void *memory, size_t bytes)
{
    (void)memory, (void)bytes;
}

uint64_t ptl_host_now(void)
{
    return runtime_now();
}

void ptl_host_yield(void)
{
    qk_call(QK_YIELD, 0, 0, 0, 0);
}
