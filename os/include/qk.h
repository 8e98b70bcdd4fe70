/*
 * What the QK offers a process: its address space, its entry points, and the calls.
 *
 *   0x100000        the runtime: the PCT, or the personality, with a start-up block in front
 *   0x200000 ...    the rest of the private extent; an address is its offset in the extent
 *   QK_DEVICE_VIEW  in AP: the mailbox, the doorbell and (read-only) the address map
 *   QK_SHARED_VIEW  the shared extent: the job image; for the PCT, all free memory
 *   QK_POOL_VIEW    the pool, if any: memory that the node's ranks share
 */
#ifndef OS_QK_H
#define OS_QK_H

#include "portals/user/qk_calls.h"

#define QK_RUNTIME_START  0x100000 /* a page that the process's maker fills in */
#define QK_RUNTIME_IMAGE  0x101000 /* where the first thread starts */
#define QK_SYSCALL_ENTRY  0x101010 /* with %rax = return address << 16 | number, %r11 = flags */
#define QK_UPCALL_ENTRY   0x101020 /* with the thread's registers in its struct qk_upcall */
#define QK_THREAD_ENTRY   0x101030 /* where any later thread starts */
#define QK_RUNTIME_TALLY  0x1ff000 /* a page that the runtime writes, for its maker to read */
#define QK_RUNTIME_END    0x200000
#define QK_DEVICE_VIEW    0x7fc0000000
#define QK_SHARED_VIEW    0x8000000000
#define QK_POOL_VIEW      0x10000000000
#define QK_MOST_COPIED    0x40000 /* in one call, during which the core takes no interrupt */
#define QK_MAX_CORES      32
#define QK_MAX_THREADS    128 /* in a process */
#define QK_NOISE_SOURCES  2
#define QK_MAX_REGIONS    32
#define QK_NOTICE_PORTAL  6   /* the PCT's; see struct qk_notice */
#define QK_VECTOR_POSTED  256 /* an upcall that no exception caused */
#define QK_VECTOR_SYSCALL 257

#ifndef __ASSEMBLER__

#include "portals/core/core.h"

#define PAGE_BYTES       4096UL
#define LARGE_PAGE_BYTES (2UL << 20)

enum {
    /* start, length, QK_ rights: private memory. It is zero if fresh, or with QK_CLEAR. */
    QK_MAP = QK_OTHER_CALLS,
    QK_OVERLAY,      /* start, length, rights, offset: a read-only piece of the shared extent */
    QK_PROTECT,      /* start, length, rights: overlays made writable become private copies */
    QK_SET_SEGMENTS, /* the bases of %fs and %gs */
    QK_SET_UPCALL,   /* struct qk_upcall * */
    QK_RESUME,       /* struct qk_registers *, whether to make an upcall from there at once */
    QK_SPAWN,        /* thread, core, the base of its %gs. EBUSY if that number is still in use */
    QK_RETIRE,       /* ends the calling thread */
    QK_WAKE,         /* thread, whether it is to take an upcall too */
    QK_YIELD,        /* lets another thread of the core run */
    QK_MOVE,         /* core: takes the calling thread there */
    QK_ALARM,        /* nanoseconds or 0 for never, period, bits to post to the process */
    QK_EXIT,         /* code, address, pc: for the PCT. Ends every thread */
    QK_COPY_FROM,    /* core, its address, ours, length: if that process has our pool */
    QK_COPY_TO,      /* likewise. Both return how much they copied, which may be less */
    QK_DESCRIBE,     /* struct qk_node * */
    QK_COUNTERS,     /* core, struct qk_counters * */

    /* For the PCT alone. A process is known by its first core. */
    QK_PRIVILEGED_CALLS,
    QK_CREATE = QK_PRIVILEGED_CALLS, /* struct qk_process_spec * */
    QK_START,                        /* core */
    QK_POST,                         /* core, bits for an upcall in one of its threads */
    QK_KILL,                         /* core; a notice follows, even if it never started */
    QK_PRINT,                        /* text, length: one line for the console */
    QK_READY,                        /* tells the NIC that the node takes jobs */
    QK_CALLS_END,
};

#define QK_READ    0x1 /* these three are mmap's */
#define QK_WRITE   0x2
#define QK_EXECUTE 0x4
#define QK_CLEAR   0x8

/* In the order that the entry code pushes them, from the bottom up. */
struct qk_registers {
    uint64_t r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax;
    uint64_t vector, error;
    uint64_t rip, cs, rflags, rsp, ss;
};

/* No other upcall comes until QK_RESUME; an exception meanwhile ends the process. */
struct qk_upcall {
    struct qk_registers registers;
    uint64_t fault_address;
    uint64_t posted;
};

/* Multiply by one of these and shift right by 32. */
struct qk_clock {
    uint64_t ns_per_cycle, cycles_per_ns;
};

struct qk_region {
    uint64_t start, bytes; /* physical, and whole large pages */
};

struct qk_node {
    uint32_t nid, cores;
    struct qk_clock clock;
    uint32_t xsave_bytes;  /* 0 if the processor has only FXSAVE */
    uint32_t has_soft_nic; /* whose firmware takes core 0, while any process is accelerated */
    uint32_t region_count;
    struct qk_region regions[QK_MAX_REGIONS]; /* the free memory, zeroed, in rising order */

    /* Memory is near the cores of its own NUMA domain. */
    uint32_t region_domains[QK_MAX_REGIONS], core_domains[QK_MAX_CORES];
};

struct qk_counters {
    uint64_t nic_interrupts, timer_interrupts, wake_interrupts;
    uint64_t calls;                   /* of the QK's own */
    uint64_t exceptions, page_faults; /* the first counts the second too */
};

/* Keeps each of a process's cores in the kernel now and then. The phase counts from QK_START. */
struct qk_noise {
    uint64_t period_ns; /* 0 for none */
    uint64_t duration_ns, phase_ns;
};

struct qk_process_spec {
    uint32_t core, core_count; /* its threads run on these, and the first on the first */
    uint32_t place;            /* among the node's ranks, which gives it its pids */
    uint32_t uid, jid;
    uint32_t accelerated, small_pages;
    struct qk_noise noise[QK_NOISE_SOURCES];
    struct qk_region private_extent;             /* all zeros */
    struct qk_region shared_extent, pool_extent; /* the second may be empty */
    uint64_t kernel_memory; /* physical: qk_kernel_bytes that the process cannot reach */
};

enum qk_ending {
    QK_EXITED,  /* `code` and the rest are as it gave them */
    QK_FAULTED, /* `code` is the exception's vector */
    QK_KILLED,
};

/* Put to the PCT, at the offset core * sizeof, once nothing uses a process's memory any more. */
struct qk_notice {
    uint32_t ending;
    uint32_t code;
    uint64_t address, pc;
    struct qk_pages {
        uint32_t first, count;
    } untouched; /* the part of its private extent that is still zero */
};

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static inline uint64_t round_down(uint64_t value, uint64_t unit)
{
    return value / unit * unit;
}

static inline uint64_t qk_scale(uint64_t value, uint64_t factor)
{
    return (unsigned __int128)value * factor >> 32;
}

static inline uint32_t qk_capacity(enum qk_portals_role role)
{
    return role == QK_ROLE_RUNTIME ? QK_RUNTIME_CAPACITY : PTL_MAX_CAPACITY;
}

static inline uint64_t qk_portals_bytes(enum qk_portals_role role)
{
    uint32_t capacity = qk_capacity(role);

    return round_up(ptl_table_bytes(capacity) + ptl_segment_bytes(capacity), PAGE_BYTES);
}

/* Page tables for the worst case, and the address map. `shared_bytes` includes the pool's. */
static inline uint64_t qk_space_bytes(uint64_t private_bytes, uint64_t shared_bytes)
{
    uint64_t upper_tables = 11 + (private_bytes >> 30) + (shared_bytes >> 30);

    return (upper_tables + private_bytes / LARGE_PAGE_BYTES) * PAGE_BYTES;
}

/* All that the QK needs for a rank. A thread takes a page. */
static inline uint64_t qk_kernel_bytes(uint64_t private_bytes, uint64_t shared_bytes)
{
    return qk_space_bytes(private_bytes, shared_bytes) + QK_MAX_THREADS * PAGE_BYTES +
           qk_portals_bytes(QK_ROLE_RUNTIME) + qk_portals_bytes(QK_ROLE_PROGRAM);
}

#endif
#endif
