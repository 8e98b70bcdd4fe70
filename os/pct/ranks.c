/* A job's ranks on this node: their memory and cores, their start, their signals and their end. */
#include "os/include/rank.h"
#include "os/pct/pct.h"

#include <p3/system.h>
#include <string.h>

#define LEAST_HEAP_BYTES (8UL << 20)

extern const char embedded_start[], embedded_end[]; /* the personality */

static struct qk_region image;
static ptl_handle_eq_t notice_queue;
static struct qk_notice notices[QK_MAX_CORES];

/* By core: the start-up block of the rank that lives there, if one does. */
static struct rank_start *starts[QK_MAX_CORES];
static uint32_t rank_numbers[QK_MAX_CORES];

static struct agent_refusal too_little_memory(uint64_t needed)
{
    memory_free_all();
    return (struct agent_refusal){LOAD_NO_MEMORY, needed, memory_free_bytes()};
}

/*
 * Zeroing hides the last job's bytes in the tail. It also tells an emulator, which does not see
 * DMA, to forget any code that it has translated from these pages.
 */
static struct agent_refusal reserve(uint64_t bytes, void **memory)
{
    image = memory_take(bytes);
    if (!image.bytes)
        return too_little_memory(bytes);
    *memory = memset(memory_view(image.start), 0, image.bytes);
    return (struct agent_refusal){0};
}

static bool create_rank(const struct agent_job *job, const struct qk_process_spec *spec,
                        uint32_t rank)
{
    if (qk_call(QK_CREATE, (long)spec, 0, 0, 0) < 0)
        return false;
    char *memory = memory_view(spec->private_extent.start);

    memcpy(memory + QK_RUNTIME_IMAGE, embedded_start, embedded_end - embedded_start);
    rank_numbers[spec->core] = rank;
    starts[spec->core] = (struct rank_start *)(memory + QK_RUNTIME_START);
    *starts[spec->core] = (struct rank_start){
        .rank = rank,
        .core = spec->core,
        .yod = job->yod,
        .memory_bytes = spec->private_extent.bytes,
        .clock = this_node.clock,
    };
    return true;
}

/* The ranks share out equally all that the image and the QK's tables leave. */
static struct agent_refusal prepare(const struct agent_job *job)
{
    const uint32_t *ranks = job_at(job->image, job->image->ranks.offset);
    uint32_t count = job->node->ranks;

    if (count == 0 || count > this_node.cores)
        return (struct agent_refusal){LOAD_NO_CORES, count, this_node.cores};
    uint64_t least = round_up(QK_RUNTIME_END + job->image->program_bytes + job->image->stack_bytes +
                                  LEAST_HEAP_BYTES,
                              LARGE_PAGE_BYTES);
    uint64_t table_bytes = qk_kernel_bytes(memory_largest_share(count), image.bytes);
    struct qk_region tables = memory_take(count * table_bytes);
    uint64_t share = memory_largest_share(count);

    if (!tables.bytes || share < least)
        return too_little_memory(image.bytes + round_up(count * table_bytes, LARGE_PAGE_BYTES) +
                                 count * least);
    for (uint32_t i = 0; i < count; i++) {
        struct qk_process_spec spec = {
            .core = this_node.cores - count + i,
            .place = i,
            .uid = job->image->uid,
            .jid = job->id,
            .accelerated = (job->image->flags & JOB_ACCELERATED) != 0,
            .private_extent = memory_take(share),
            .shared_extent = image,
            .kernel_memory = tables.start + i * table_bytes,
        };

        if (!create_rank(job, &spec, ranks[job->node->first_slot + i])) {
            print("the QK would not make a process on core %u", spec.core);
            return (struct agent_refusal){.reason = LOAD_FAILED};
        }
    }
    return (struct agent_refusal){0};
}

/* Core 0 comes last, since a rank there takes the core from the PCT. */
static void call_for_each_rank(long call, long argument)
{
    for (int core = QK_MAX_CORES - 1; core >= 0; core--)
        if (starts[core])
            qk_call(call, core, argument, 0, 0);
}

static void start(const struct agent_job *job, uint64_t epoch_ns)
{
    uint64_t now = runtime_now();

    (void)job;
    for (int core = 0; core < QK_MAX_CORES; core++) {
        if (starts[core]) {
            starts[core]->boot_time_ns = epoch_ns - now;
            starts[core]->start_ns = now;
        }
    }
    call_for_each_rank(QK_START, 0);
}

static void send_signal(uint32_t number)
{
    if (number == SIGKILL)
        call_for_each_rank(QK_KILL, 0);
    else if (number >= 1 && number <= MAX_SIGNAL)
        call_for_each_rank(QK_POST, (long)signal_bit((int)number));
}

static struct load_rank_end interpret(const struct qk_notice *notice)
{
    struct load_rank_end end = {.address = notice->address, .pc = notice->pc};

    if (notice->ending == QK_KILLED)
        end.signal = SIGKILL;
    else if (notice->ending == QK_FAULTED)
        end.signal = signal_of_exception(notice->code);
    else if (notice->code & (RANK_SIGNALLED | RANK_FAULTED))
        end.signal = (uint8_t)notice->code;
    else
        end.status = (uint8_t)notice->code;
    end.faulted = notice->ending == QK_FAULTED || (notice->code & RANK_FAULTED);
    return end;
}

void ranks_handle_notice(const ptl_event_t *event)
{
    size_t core = event->offset / sizeof *notices;
    struct load_rank_end end = interpret(&notices[core]);

    end.rank = rank_numbers[core];
    starts[core] = NULL;
    agent_rank_ended(&end);
}

static void end(void)
{
    ptl_event_t event;

    call_for_each_rank(QK_KILL, 0);
    for (int core = 0; core < QK_MAX_CORES; core++)
        while (starts[core] && PtlEQWait(notice_queue, &event) == PTL_OK)
            ranks_handle_notice(&event);
    memory_free_all();
}

const struct agent_kernel ranks_kernel = {
    .reserve = reserve,
    .prepare = prepare,
    .start = start,
    .signal = send_signal,
    .end = end,
    .now_ns = runtime_now,
};

int ranks_listen(ptl_handle_ni_t ni, ptl_handle_eq_t *queue)
{
    const ptl_process_id_t the_qk = {this_node.nid, NIC_KERNEL_PID};
    ptl_handle_me_t me;
    int result = PtlEQAlloc(ni, QK_MAX_CORES, PTL_EQ_HANDLER_NONE, &notice_queue);
    ptl_md_t md = {
        .start = notices,
        .length = sizeof notices,
        .threshold = PTL_MD_THRESH_INF,
        .options = PTL_MD_OP_PUT | PTL_MD_MANAGE_REMOTE | PTL_MD_EVENT_START_DISABLE,
        .eq_handle = notice_queue,
    };

    *queue = notice_queue;
    if (result == PTL_OK)
        result = PtlMEAttach(ni, QK_NOTICE_PORTAL, the_qk, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me);
    return result == PTL_OK ? PtlMDAttach(me, md, PTL_RETAIN, NULL) : result;
}
