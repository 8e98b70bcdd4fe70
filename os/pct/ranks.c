/* A job's ranks on this node: their start, their signals and their end. */
#include "os/include/rank.h"
#include "os/pct/pct.h"

#include <p3/system.h>
#include <string.h>

extern const char embedded_start[], embedded_end[]; /* the personality */

static struct qk_region image;
static bool is_over; /* the job has ended, and its memory has yet to be cleared */
static ptl_handle_eq_t notice_queue;
static struct qk_notice notices[QK_MAX_CORES];

/* By its first core. */
static struct rank {
    struct rank_start *start; /* in its own memory; NULL if no rank is here */
    uint32_t number, place, core_count;
    struct qk_counters before; /* of its cores, as it started */
} ranks[QK_MAX_CORES];

static struct agent_refusal reserve(uint64_t bytes, void **memory)
{
    image = memory_take(bytes);
    if (!image.bytes)
        return too_little_memory(bytes);
    *memory = memory_view(image.start);
    return (struct agent_refusal){0};
}

static bool create_rank(const struct agent_job *job, const struct qk_process_spec *spec,
                        uint32_t rank)
{
    if (qk_call(QK_CREATE, (long)spec, 0, 0, 0) < 0)
        return false;
    char *memory = memory_view(spec->private_extent.start);

    memcpy(memory + QK_RUNTIME_IMAGE, embedded_start, embedded_end - embedded_start);
    ranks[spec->core] = (struct rank){.start = (struct rank_start *)(memory + QK_RUNTIME_START),
                                      .number = rank,
                                      .place = spec->place,
                                      .core_count = spec->core_count};
    *ranks[spec->core].start = (struct rank_start){
        .rank = rank,
        .core = spec->core,
        .core_count = spec->core_count,
        .yod = job->yod,
        .memory_bytes = spec->private_extent.bytes,
        .pool_bytes = spec->pool_extent.bytes,
        .page_bytes = spec->small_pages ? PAGE_BYTES : LARGE_PAGE_BYTES,
        .clock = this_node.clock,
    };
    return true;
}

static struct agent_refusal prepare(const struct agent_job *job)
{
    static struct qk_process_spec specs[QK_MAX_CORES];
    const uint32_t *numbers = job_at(job->image, job->image->ranks.offset);
    struct agent_refusal refusal = lay_out(job, image, specs);

    for (uint32_t i = 0; !refusal.reason && i < job->node->ranks; i++) {
        if (!create_rank(job, &specs[i], numbers[job->node->first_slot + i])) {
            print("the QK would not make a process on core %u", specs[i].core);
            refusal.reason = LOAD_FAILED;
        }
    }
    return refusal;
}

/* The sum over a rank's cores. */
static struct qk_counters counters_of(size_t first_core)
{
    struct qk_counters sum = {0};

    for (size_t core = first_core; core < first_core + ranks[first_core].core_count; core++) {
        struct qk_counters own = {0};

        qk_call(QK_COUNTERS, (long)core, (long)&own, 0, 0);
        sum.nic_interrupts += own.nic_interrupts;
        sum.timer_interrupts += own.timer_interrupts;
        sum.wake_interrupts += own.wake_interrupts;
        sum.calls += own.calls;
        sum.exceptions += own.exceptions;
        sum.page_faults += own.page_faults;
    }
    return sum;
}

static uint64_t interrupts_in(const struct qk_counters *counters)
{
    return counters->nic_interrupts + counters->timer_interrupts + counters->wake_interrupts;
}

/* On core 0 the PCT's own few calls are counted too, since they take the rank's time. */
static struct load_rank_stats stats_of(size_t core)
{
    const struct rank *rank = &ranks[core];
    const struct rank_tally *tally =
        (const void *)((const char *)rank->start + (QK_RUNTIME_TALLY - QK_RUNTIME_START));
    struct qk_counters after = counters_of(core);
    struct load_rank_stats stats = {
        .nid = this_node.nid,
        .first_core = core,
        .core_count = rank->core_count,
        .page_bytes = rank->start->page_bytes,
        .interrupts = interrupts_in(&after) - interrupts_in(&rank->before),
        .system_calls = tally->system_calls + after.calls - rank->before.calls,
        .page_faults = after.page_faults - rank->before.page_faults,
    };

    stats.kernel_entries =
        stats.interrupts + stats.system_calls + after.exceptions - rank->before.exceptions;
    return stats;
}

/* Core 0 comes last, since a rank there takes the core from the PCT. */
static void call_for_each_rank(long call, long argument)
{
    for (int core = QK_MAX_CORES - 1; core >= 0; core--)
        if (ranks[core].start)
            qk_call(call, core, argument, 0, 0);
}

static void start(uint64_t epoch_ns)
{
    uint64_t now = runtime_now();

    for (int core = 0; core < QK_MAX_CORES; core++) {
        if (ranks[core].start) {
            ranks[core].start->boot_time_ns = epoch_ns - now;
            ranks[core].start->start_ns = now;
            ranks[core].before = counters_of(core);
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
    end.dumped = notice->ending == QK_EXITED && (notice->code & RANK_DUMPED);
    end.core_error = notice->ending == QK_EXITED ? notice->code >> RANK_CORE_ERROR_SHIFT : 0;
    return end;
}

void ranks_handle_notice(const ptl_event_t *event)
{
    size_t core = event->offset / sizeof *notices;
    struct load_rank_end end = interpret(&notices[core]);

    end.rank = ranks[core].number;
    end.stats = stats_of(core);
    ranks[core].start = NULL;
    memory_note_untouched(notices[core].untouched);
    scratch_end_rank(ranks[core].place);
    agent_rank_ended(&end);
}

static void end(void)
{
    ptl_event_t event;

    call_for_each_rank(QK_KILL, 0);
    for (int core = 0; core < QK_MAX_CORES; core++)
        while (ranks[core].start && PtlEQWait(notice_queue, &event) == PTL_OK)
            ranks_handle_notice(&event);
    scratch_end();
    is_over = true;
}

void ranks_tidy_up(void)
{
    if (is_over)
        memory_free_all();
    is_over = false;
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
