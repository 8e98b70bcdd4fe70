#include "os/qk/process.h"
#include "os/qk/clock.h"
#include "os/qk/nic.h"
#include "os/qk/panic.h"

#include <errno.h>
#include <p3/system.h>
#include <string.h>

_Static_assert(NIC_RANK_PID(QK_MAX_CORES) - NIC_FIRST_PID <= NIC_MAILBOXES, "each has a mailbox");

extern const char embedded_start[], embedded_end[];

struct process pct;
static struct process ranks[QK_MAX_CORES];

static struct thread *thread_numbered(const struct process *process, uint64_t number)
{
    return memory_at(process->thread_memory + number * PAGE_BYTES);
}

/* The PCT has one thread and only a runtime's endpoint, and so needs much less than a rank. */
static void create(struct process *process, const struct qk_process_spec *spec)
{
    bool is_pct = process == &pct;
    uint64_t memory = spec->kernel_memory;

    memset(process, 0, sizeof *process);
    for (int role = is_pct ? QK_ROLE_RUNTIME : 0; role < QK_ROLES; role++) {
        struct endpoint *endpoint = &process->endpoints[role];

        endpoint->process = process;
        endpoint->tables = memory_at(memory);
        endpoint->mailbox =
            is_pct ? NIC_SYSTEM_MAILBOX : NIC_RANK_PID(spec->place) - NIC_FIRST_PID + role;
        memory += qk_portals_bytes(role);
    }
    process->thread_memory = memory;
    process->thread_limit = is_pct ? 1 : QK_MAX_THREADS;
    space_create(&process->space, spec, memory + process->thread_limit * PAGE_BYTES, is_pct);
    thread_create(thread_numbered(process, 0), process, &cores[spec->core], QK_RUNTIME_IMAGE);
    process->has_thread[0] = true;
    process->thread_count = 1;
    process->first_core = spec->core;
    process->core_count = spec->core_count;
    process->uid = spec->uid;
    process->jid = spec->jid;
    process->accelerated = spec->accelerated;
    memcpy(process->noise, spec->noise, sizeof process->noise);
    process->state = PROCESS_CREATED;
}

static void start_noise(const struct process *process, unsigned source)
{
    const struct qk_noise *noise = &process->noise[source];
    struct timer timer = {.due = clock_after(noise->phase_ns),
                          .period = clock_cycles(noise->period_ns),
                          .duration = clock_cycles(noise->duration_ns)};

    for (uint32_t i = 0; noise->period_ns && i < process->core_count; i++)
        timer_set(&cores[process->first_core + i], source, timer);
}

static void start(struct process *process)
{
    for (unsigned source = 0; source < QK_NOISE_SOURCES; source++)
        start_noise(process, source);
    process->state = PROCESS_STARTED;
    thread_start(thread_numbered(process, 0));
}

void process_start_pct(void)
{
    struct qk_process_spec spec = {.core_count = 1, .jid = NIC_SYSTEM_JID};
    uint64_t kernel_bytes = qk_portals_bytes(QK_ROLE_RUNTIME) + PAGE_BYTES +
                            qk_space_bytes(QK_RUNTIME_END, memory_end());

    spec.kernel_memory = memory_take(kernel_bytes, PAGE_BYTES);
    /* No process can reach the part of its extent below the runtime, so the PCT is given none. */
    uint64_t runtime = physical_of(memory_take_zeroed(QK_RUNTIME_END - QK_RUNTIME_START));

    spec.private_extent = (struct qk_region){runtime - QK_RUNTIME_START, QK_RUNTIME_END};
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

/* The process that begins at a core, if it is in that state. Another core may free it at any time.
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
    struct qk_region pool = spec->pool_extent;
    struct process *process = find(spec->core, PROCESS_FREE);

    if (!process)
        return -EBUSY;
    if (!is_free_memory(private.start, private.bytes, LARGE_PAGE_BYTES) ||
        !is_free_memory(shared.start, shared.bytes, LARGE_PAGE_BYTES) ||
        (pool.bytes && !is_free_memory(pool.start, pool.bytes, LARGE_PAGE_BYTES)) ||
        !is_free_memory(spec->kernel_memory,
                        qk_kernel_bytes(private.bytes, shared.bytes + pool.bytes), PAGE_BYTES) ||
        private.bytes < QK_RUNTIME_END || private.bytes > QK_DEVICE_VIEW ||
        spec->place >= QK_MAX_CORES || spec->core_count == 0 ||
        spec->core_count > node.cores - spec->core)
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

/* One that ends meanwhile leaves its map and its memory, until the whole job has ended. */
const struct space *process_neighbour(const struct process *process, uint64_t core)
{
    const struct ptl_address_map *own = process->space.map;
    const struct process *other = find(core, PROCESS_STARTED);

    return other && own->pool_bytes && other->space.map->pool_base == own->pool_base ? &other->space
                                                                                     : NULL;
}

/* The caller holds the process's lock. */
static void poke_first_thread(struct process *process)
{
    uint32_t number = 0;

    while (number < process->thread_limit && !process->has_thread[number])
        number++;
    if (number < process->thread_limit)
        thread_wake(thread_numbered(process, number), true);
}

long process_post(uint64_t core, uint64_t bits)
{
    struct process *process = find(core, PROCESS_STARTED);

    if (!process)
        return -ESRCH;
    lock(&process->lock);
    __atomic_or_fetch(&process->posted, bits, __ATOMIC_RELEASE);
    poke_first_thread(process);
    unlock(&process->lock);
    return 0;
}

/* A process always ends on a core of its own, so one that never ran is started just for that. */
long process_kill(uint64_t core)
{
    struct process *unstarted = find(core, PROCESS_CREATED);
    struct process *process = unstarted ? unstarted : find(core, PROCESS_STARTED);

    if (!process)
        return -ESRCH;
    process_end(process, (struct qk_notice){.ending = QK_KILLED});
    if (unstarted)
        start(process);
    return 0;
}

void process_end(struct process *process, struct qk_notice notice)
{
    if (process == &pct)
        panic_at(&thread_numbered(&pct, 0)->registers, "the PCT has ended: %s",
                 notice.ending == QK_FAULTED ? exception_name(notice.code) : "it gave up");
    lock(&process->lock);
    if (!process->is_doomed)
        process->ending = notice;
    __atomic_store_n(&process->is_doomed, true, __ATOMIC_RELEASE);
    unlock(&process->lock);
    for (uint32_t i = 0; i < process->core_count; i++)
        core_tell(&cores[process->first_core + i]);
}

/* The new thread starts with the caller's vector registers, and so its rounding modes. */
long process_spawn(struct process *process, uint32_t number, struct core *core, uint64_t gs_base)
{
    struct thread *thread = thread_numbered(process, number);

    lock(&process->lock);
    bool is_free = !process->has_thread[number];

    if (is_free) {
        thread_create(thread, process, core, QK_THREAD_ENTRY);
        save_vector_state(&thread->vectors, node.xsave_bytes);
        thread->gs_base = gs_base;
        process->has_thread[number] = true;
        process->thread_count++;
        thread_start(thread);
    }
    unlock(&process->lock);
    return is_free ? 0 : -EBUSY;
}

long process_wake_thread(struct process *process, uint64_t number, bool pokes)
{
    lock(&process->lock);
    bool exists = number < process->thread_limit && process->has_thread[number];

    if (exists)
        thread_wake(thread_numbered(process, number), pokes);
    unlock(&process->lock);
    return exists ? 0 : -ESRCH;
}

void process_wake_word(struct process *process, const uint32_t *word)
{
    for (uint32_t i = 0; i < process->core_count; i++)
        threads_wake(&cores[process->first_core + i], word);
}

void process_move(struct thread *thread, struct core *core)
{
    struct process *process = thread->process;

    lock(&process->lock);
    thread_remove(thread);
    thread->core = core;
    thread_start(thread);
    unlock(&process->lock);
}

static void clear_away(struct process *process)
{
    struct qk_notice ending = process->ending;
    uint32_t first_core = process->first_core;

    for (struct core *core = &cores[first_core]; core < &cores[first_core + process->core_count];
         core++)
        for (unsigned number = 0; number <= TIMER_ALARM; number++)
            if (core->timers[number].due)
                timer_set(core, number, (struct timer){0});
    timer_await(&cores[first_core]);
    for (int role = 0; role < QK_ROLES; role++)
        nic_close(&process->endpoints[role]);
    ending.untouched = space_untouched(&process->space);
    __atomic_store_n(&process->state, PROCESS_FREE, __ATOMIC_RELEASE);
    nic_notify_pct(first_core, &ending);
}

void process_retire(struct thread *thread)
{
    struct process *process = thread->process;

    lock(&process->lock);
    thread_remove(thread);
    process->has_thread[(physical_of(thread) - process->thread_memory) / PAGE_BYTES] = false;
    bool is_last = --process->thread_count == 0;

    if (__atomic_load_n(&process->posted, __ATOMIC_RELAXED))
        poke_first_thread(process); /* it may have been meant for this one */
    unlock(&process->lock);
    if (is_last)
        clear_away(process);
}
