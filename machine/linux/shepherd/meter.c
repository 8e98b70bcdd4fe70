#include "machine/linux/shepherd/meter.h"

#include "machine/linux/support.h"

#include <linux/bpf.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int calls_by_core = -1; /* a BPF map */

static int bpf(enum bpf_cmd command, union bpf_attr *request)
{
    return (int)must(syscall(SYS_bpf, command, request, sizeof *request), "count system calls");
}

/* The node has no tracefs, whose making would slow every boot, and a raw tracepoint needs none. */
void meters_start(void)
{
    static union bpf_attr map, load, attach; /* all that is not set must be zero */

    map.map_type = BPF_MAP_TYPE_PERCPU_ARRAY;
    map.key_size = sizeof(uint32_t);
    map.value_size = sizeof(uint64_t);
    map.max_entries = 1;
    calls_by_core = bpf(BPF_MAP_CREATE, &map);

    /* if ((count = lookup(map, &zero))) ++*count; */
    const struct bpf_insn program[] = {
        {BPF_ST | BPF_MEM | BPF_W, BPF_REG_10, .off = -4},
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_2, BPF_REG_10, .off = 0},
        {BPF_ALU64 | BPF_ADD, BPF_REG_2, .imm = -4},
        {BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, .imm = calls_by_core},
        {0},
        {BPF_JMP | BPF_CALL, .imm = BPF_FUNC_map_lookup_elem},
        {BPF_JMP | BPF_JEQ, BPF_REG_0, .off = 2},
        {BPF_ALU64 | BPF_MOV, BPF_REG_1, .imm = 1},
        {BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_0, BPF_REG_1, .imm = BPF_ADD},
        {BPF_ALU64 | BPF_MOV, BPF_REG_0, .imm = 0},
        {.code = BPF_JMP | BPF_EXIT},
    };

    load.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
    load.insn_cnt = sizeof program / sizeof *program;
    load.insns = (uint64_t)program;
    load.license = (uint64_t)"Dual MIT/GPL";
    attach.raw_tracepoint.name = (uint64_t)"sys_enter";
    attach.raw_tracepoint.prog_fd = bpf(BPF_PROG_LOAD, &load);
    bpf(BPF_RAW_TRACEPOINT_OPEN, &attach);
}

static uint64_t calls_on(const struct load_rank_stats *stats)
{
    static uint64_t counts[CPU_SETSIZE];
    static union bpf_attr lookup;
    const uint32_t key = 0;
    uint64_t sum = 0;

    lookup.map_fd = calls_by_core;
    lookup.key = (uint64_t)&key;
    lookup.value = (uint64_t)counts;
    bpf(BPF_MAP_LOOKUP_ELEM, &lookup);
    for (uint32_t i = 0; i < stats->core_count; i++)
        sum += counts[stats->first_core + i];
    return sum;
}

/* A row is a label, a count for each core and a description. A row of one count is the node's. */
static uint64_t interrupts_in_row(char *row, const struct load_rank_stats *stats)
{
    char *next = strchr(row, ':');
    uint64_t sum = 0;

    if (!next || strstr(row, "ERR:") || strstr(row, "MIS:") || strstr(row, "TLB:"))
        return 0; /* the last are counted again as function calls */
    next++;
    for (uint32_t core = 0; core < stats->first_core + stats->core_count; core++) {
        uint64_t count = strtoull(next, &next, 10);

        sum += core >= stats->first_core ? count : 0;
    }
    return sum;
}

static uint64_t interrupts_on(const struct load_rank_stats *stats)
{
    FILE *file = fopen("/proc/interrupts", "re");
    char *row = NULL;
    size_t room = 0;
    uint64_t sum = 0;

    if (!file)
        return must(-1, "open /proc/interrupts");
    while (getline(&row, &room, file) > 0)
        sum += interrupts_in_row(row, stats);
    free(row);
    (void)fclose(file);
    return sum;
}

void meter_begin(struct load_rank_stats *stats)
{
    if (calls_by_core < 0)
        return;
    stats->interrupts = interrupts_on(stats);
    stats->system_calls = calls_on(stats);
}

void meter_end(struct load_rank_stats *stats, const struct rusage *usage)
{
    if (calls_by_core < 0)
        return;
    stats->system_calls = calls_on(stats) - stats->system_calls;
    stats->interrupts = interrupts_on(stats) - stats->interrupts;
    stats->page_faults = usage->ru_minflt + usage->ru_majflt;
    stats->kernel_entries = stats->interrupts + stats->system_calls + stats->page_faults;
}
