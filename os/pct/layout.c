/* Which cores, memory and noise each of a job's ranks gets on this node. */
#include "os/include/lot.h"
#include "os/include/rank.h"
#include "os/pct/pct.h"

#define LEAST_HEAP_BYTES (8UL << 20)

_Static_assert(JOB_NOISE_SOURCES == QK_NOISE_SOURCES, "a job's noise is the QK's");

struct agent_refusal too_little_memory(uint64_t needed)
{
    return (struct agent_refusal){LOAD_NO_MEMORY, needed, memory_node_bytes()};
}

static struct qk_noise noise_for(const struct job_image *job, unsigned source, uint32_t rank)
{
    const struct job_noise *noise = &job->noise[source];
    uint64_t lot = scramble(job->seed + scramble((uint64_t)rank * JOB_NOISE_SOURCES + source));

    if (!noise->period_ns || rank < noise->first || rank > noise->last ||
        (rank - noise->first) % noise->step != 0)
        return (struct qk_noise){0};
    return (struct qk_noise){noise->period_ns, noise->duration_ns,
                             noise->is_aligned ? noise->period_ns : lot % noise->period_ns};
}

static uint64_t extent_for(const struct job_image *job, uint64_t heap_bytes)
{
    uint64_t bytes = QK_RUNTIME_END + job->program_bytes + job->stack_bytes + heap_bytes;

    return round_up(bytes + bytes / PAGE_BYTES,
                    LARGE_PAGE_BYTES); /* a byte of state for each page */
}

static struct agent_refusal check_cores(const struct job_image *job, uint64_t needed)
{
    if (needed == 0 || needed > this_node.cores)
        return (struct agent_refusal){LOAD_NO_CORES, needed, this_node.cores};
    if (needed == this_node.cores && this_node.has_soft_nic && (job->flags & JOB_ACCELERATED))
        return (struct agent_refusal){LOAD_NO_NIC_CORE, needed, this_node.cores};
    return (struct agent_refusal){0};
}

/*
 * Unless the job names a heap, its ranks get equal shares, as large as can be, of what the image
 * and the tables leave. Each share is near its rank's core, unless some rank would then have too
 * little.
 */
struct agent_refusal lay_out(const struct agent_job *job, struct qk_region image,
                             struct qk_process_spec specs[QK_MAX_CORES])
{
    const struct job_image *asked = job->image;
    const uint32_t *numbers = job_at(asked, asked->ranks.offset);
    uint32_t count = job->node->ranks;
    struct agent_refusal refusal = check_cores(asked, (uint64_t)count * asked->depth);

    if (refusal.reason)
        return refusal;
    uint32_t first_core = job_first_core(asked, job->node, this_node.cores, 0);
    uint64_t least = extent_for(asked, asked->heap_bytes + LEAST_HEAP_BYTES);
    bool has_scratch = scratch_prepare(asked, count);
    uint64_t pool_bytes = round_up(asked->pool_bytes, LARGE_PAGE_BYTES);
    struct qk_region pool = memory_take(pool_bytes);
    uint64_t table_bytes = qk_kernel_bytes(memory_largest_share(count), image.bytes + pool.bytes);
    struct qk_region tables = memory_take(count * table_bytes);
    uint64_t near_share = memory_largest_near_share(first_core, count, asked->depth);
    bool is_near = near_share >= least;
    uint64_t share = is_near ? near_share : memory_largest_share(count);

    if (!has_scratch || pool.bytes < pool_bytes || !tables.bytes || share < least)
        return too_little_memory(image.bytes + round_up(count * table_bytes, LARGE_PAGE_BYTES) +
                                 scratch_wanted(asked) + pool_bytes + count * least);
    if (!is_near)
        print("job %u's ranks cannot all have memory that is near their cores", job->id);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t rank = numbers[job->node->first_slot + i];
        uint32_t core = job_first_core(asked, job->node, this_node.cores, i);
        uint64_t bytes = asked->heap_bytes ? least : share;

        specs[i] = (struct qk_process_spec){
            .core = core,
            .core_count = asked->depth,
            .place = i,
            .uid = asked->uid,
            .jid = job->id,
            .accelerated = (asked->flags & JOB_ACCELERATED) != 0,
            .small_pages = (asked->flags & JOB_SMALL_PAGES) != 0,
            .noise = {noise_for(asked, 0, rank), noise_for(asked, 1, rank)},
            .private_extent = is_near ? memory_take_near(core, bytes) : memory_take(bytes),
            .shared_extent = image,
            .pool_extent = pool,
            .kernel_memory = tables.start + i * table_bytes,
        };
    }
    return (struct agent_refusal){0};
}
