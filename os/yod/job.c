#include "os/yod/job.h"

#include <inttypes.h>
#include <p3/system.h>
#include <portals3.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/yod/image.h"
#include "os/yod/preload.h"

/* Beyond this, a map is a file: one copy on a node, where a variable is on every rank's stack. */
#define MOST_RANKS_IN_VARIABLE 1024

/* Complains of what no kernel could fit. The nodes themselves make the exact reckoning. */
static char *check_fit(const struct job *job, uint32_t part, uint64_t memory_bytes)
{
    const struct program *program = &job->programs[part];
    uint64_t ranks = job->options->parts[part].ranks_per_node, needed;
    if (__builtin_mul_overflow(ranks, program->writable_bytes, &needed))
        needed = INT64_MAX;
    needed += program->file_bytes;
    if (needed <= memory_bytes)
        return NULL;
    return text_of("too little memory: the job needs more than %" PRIu64
                   " MiB on a node, which has %" PRIu64 " MiB (see -memory)",
                   needed / MIB, memory_bytes / MIB);
}

void job_gather(struct job *job, struct options *options)
{
    char *complaint = NULL;
    *job = (struct job){.options = options};
    for (uint32_t i = 0; !complaint && i < options->part_count; i++) {
        job->environments[i] = environment_for_part(options, &options->parts[i], environ);
        preload_iobuf(&job->environments[i]);
        preload_collectives(&job->environments[i]);
        if (options->witness)
            preload_library(&job->environments[i], "lib", "libcnw-witness.so");
        preload_thread_spreader(&job->environments[i], options->target, options->parts[i].depth);
        preload_mpi_for_python(&job->environments[i], options->parts[i].command[0]);
        job->programs[i] = program_gather(options->parts[i].command[0], &job->environments[i]);
        if (options->memory_bytes)
            complaint = check_fit(job, i, options->memory_bytes);
    }
    if (!complaint)
        complaint = rank_order_read(&job->order,
                                    environment_get(job->environments, "MPICH_RANK_REORDER_METHOD"),
                                    environment_get(job->environments, "MPICH_RANK_REORDER_FILE"));
    if (complaint)
        give_up("%s", complaint);
    job->order.path = text_of("%s", job->order.path); /* the environment will move */
}

static void add_map(struct job *job, const char *variable, const char *path,
                    const struct buffer *map)
{
    bool is_file = job->placement.ranks > MOST_RANKS_IN_VARIABLE;
    for (uint32_t i = 0; i < job->placement.part_count; i++) {
        environment_impose(&job->environments[i], variable, is_file ? path : map->bytes);
        if (is_file)
            program_add_text(&job->programs[i], path, map->bytes, map->length + 1);
    }
}

/* Every rank is told the Portals id of every other. */
static void build_images(struct job *job, bool oversubscribed)
{
    const struct placement *placement = &job->placement;
    struct buffer nids = {0}, pids = {0};
    for (uint32_t rank = 0; rank < placement->ranks; rank++) {
        const char *separator = rank ? ":" : "";
        buffer_print(&nids, "%s%u", separator, nid_of_rank(placement, rank));
        buffer_print(&pids, "%s%u", separator, NIC_RANK_PID(placement->seats[rank].place));
    }
    add_map(job, "PTL_NIDMAP", "/etc/cnw-nid-map", &nids);
    add_map(job, "PTL_PIDMAP", "/etc/cnw-pid-map", &pids);
    for (uint32_t i = 0; i < placement->part_count; i++) {
        environment_finish(&job->environments[i], job->options, &job->options->parts[i],
                           placement->ranks, oversubscribed);
        job->images[i] =
            image_build(job->options, placement, i, &job->programs[i], &job->environments[i]);
    }
    buffer_free(&nids);
    buffer_free(&pids);
}

/* Otherwise a quiet run would pass for a noisy one. */
static char *check_noise(const struct job_noise *noise, uint32_t ranks)
{
    if (noise->first < ranks)
        return NULL;
    return text_of("-noise begins at rank %u, and the job's last is %u", noise->first, ranks - 1);
}

char *job_pack(struct job *job, const struct lease *lease)
{
    job->options->exact_clock = lease->exact_clock;
    char *complaint =
        placement_make(&job->placement, job->options, &job->order, lease->counts, lease->nids);
    complaint = complaint ?: check_noise(job->options->noise, job->placement.ranks);
    for (uint32_t part = 0, node = 0; !complaint && part < job->placement.part_count; part++)
        for (uint32_t end = node + lease->counts[part]; !complaint && node < end; node++)
            complaint = check_fit(job, part, lease->memory_bytes[node]);
    if (complaint)
        return complaint;
    build_images(job, lease->oversubscribed);
    for (uint32_t i = 0; i < job->placement.part_count; i++)
        if (job->images[i]->size > PTL_MAX_TRANS_SZ)
            return text_of("%s, its libraries and the job's maps take more than %lu MiB",
                           job->options->parts[i].command[0], PTL_MAX_TRANS_SZ / MIB);
    return NULL;
}

void job_free(struct job *job)
{
    for (uint32_t i = 0; i < job->options->part_count; i++) {
        free(job->environments[i].strings);
        program_free(&job->programs[i]);
        free(job->images[i]);
    }
    placement_free(&job->placement);
    free(job->order.ranges);
    free((char *)job->order.path);
}
