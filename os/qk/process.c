#include "os/qk/process.h"
#include "os/qk/nic.h"
#include "os/qk/panic.h"

#include <errno.h>
#include <p3/system.h>
#include <string.h>

_Static_assert(NIC_RANK_PID(QK_MAX_CORES) - NIC_FIRST_PID <= NIC_MAILBOXES, "each has a mailbox");

extern const char embedded_start[], embedded_end[];

struct process pct;
static struct process ranks[QK_MAX_CORES];

static void create(struct process *process, const struct qk_process_spec *spec)
{
    uint64_t memory = spec->kernel_memory;

    for (int role = 0; role < QK_ROLES; role++) {
        process->endpoints[role] = (struct endpoint){
            .process = process,
            .tables = memory_at(memory),
            .mailbox = process == &pct ? NIC_SYSTEM_MAILBOX
                                       : NIC_RANK_PID(spec->place) - NIC_FIRST_PID + role,
        };
        memory += qk_portals_bytes(role);
    }
    space_create(&process->space, spec, memory, process == &pct);
    thread_create(&process->thread, process, &cores[spec->core]);
    process->uid = spec->uid;
    process->jid = spec->jid;
    process->accelerated = spec->accelerated;
    process->state = PROCESS_CREATED;
}

static void start(struct process *process)
{
    process->state = PROCESS_STARTED;
    thread_start(&process->thread);
}

void process_start_pct(void)
{
    struct qk_process_spec spec = {.jid = NIC_SYSTEM_JID};

    spec.kernel_memory = memory_take(qk_kernel_bytes(QK_RUNTIME_END, memory_end()), PAGE_BYTES);
    spec.private_extent =
        (struct qk_region){memory_take(QK_RUNTIME_END, LARGE_PAGE_BYTES), QK_RUNTIME_END};
    memory_hand_over(&node);

    struct qk_region last = node.regions[node.region_count - 1];
    spec.shared_extent.start = node.regions[0].start;
    spec.shared_extent.bytes = last.start + last.bytes - spec.shared_extent.start;
    create(&pct, &spec);
    memcpy(memory_at(spec.private_extent.start + QK_RUNTIME_IMAGE), embedded_start,
           embedded_end - embedded_start);
    start(&pct);
}

static bool is_free_memory(uint64_t start, uint64_t bytes, uint64_t alignment)
{
    for (uint32_t i = 0; i < node.region_count; i++) {
        struct qk_region region = node.regions[i];

        if (start >= region.start && start - region.start <= region.bytes &&
            bytes <= region.bytes - (start - region.start))
            return (start | bytes) % alignment == 0;
    }
    return false;
}

/* The process on a core, if it is in that state. Its own core frees it, so that can come any time.
 */
static struct process *find(uint64_t core, enum process_state state)
{
    if (core >= node.cores || __atomic_load_n(&ranks[core].state, __ATOMIC_ACQUIRE) != state)
        return NULL;
    return &ranks[core];
}

long process_create(const struct qk_process_spec *spec)
{
    struct qk_region private = spec->private_extent;
    struct qk_region shared = spec->shared_extent;
    struct process *process = find(spec->core, PROCESS_FREE);

    if (!process)
        return -EBUSY;
    if (!is_free_memory(private.start, private.bytes, LARGE_PAGE_BYTES) ||
        !is_free_memory(shared.start, shared.bytes, LARGE_PAGE_BYTES) ||
        !is_free_memory(spec->kernel_memory, qk_kernel_bytes(private.bytes, shared.bytes),
                        PAGE_BYTES) ||
        private.bytes < QK_RUNTIME_END || private.bytes > QK_DEVICE_VIEW ||
        spec->place >= QK_MAX_CORES)
        return -EINVAL;
    create(process, spec);
    return 0;
}

long process_start(uint64_t core)
{
    struct process *process = find(core, PROCESS_CREATED);

    if (!process)
        return -ESRCH;
    start(process);
    return 0;
}

long process_post(uint64_t core, uint64_t bits)
{
    struct process *process = find(core, PROCESS_STARTED);

    if (!process)
        return -ESRCH;
    __atomic_or_fetch(&process->thread.posted, bits, __ATOMIC_RELEASE);
    thread_alert(&process->thread);
    return 0;
}

/* A process always ends on its own core, so one that never ran is started just for that. */
long process_kill(uint64_t core)
{
    struct process *unstarted = find(core, PROCESS_CREATED);
    struct process *process = unstarted ? unstarted : find(core, PROCESS_STARTED);

    if (!process)
        return -ESRCH;
    __atomic_store_n(&process->thread.must_die, true, __ATOMIC_RELEASE);
    if (unstarted)
        start(process);
    thread_alert(&process->thread);
    return 0;
}

void process_end(struct process *process, struct qk_notice notice)
{
    uint32_t core = process->thread.core->number;

    if (process == &pct)
        panic_at(&pct.thread.registers, "the PCT has ended: %s",
                 notice.ending == QK_FAULTED ? exception_name(notice.code) : "it gave up");
    thread_remove(&process->thread);
    for (int role = 0; role < QK_ROLES; role++)
        nic_close(&process->endpoints[role]);
    __atomic_store_n(&process->state, PROCESS_FREE, __ATOMIC_RELEASE);
    nic_notify_pct(core, &notice);
}
