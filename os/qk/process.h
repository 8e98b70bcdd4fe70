/* Processes: the PCT, and ranks, each of which has one core or more to itself. */
#ifndef QK_PROCESS_H
#define QK_PROCESS_H

#include "os/qk/space.h"
#include "os/qk/thread.h"
#include "portals/generic/generic.h"

/* One of a process's Portals identities. */
struct endpoint {
    struct generic_client client;
    struct process *process;
    void *tables;
    uint32_t mailbox;
    bool is_open;
};

enum process_state {
    PROCESS_FREE,
    PROCESS_CREATED,
    PROCESS_STARTED,
};

struct process {
    struct space space;
    uint32_t first_core, core_count;
    uint32_t sleepers; /* threads that wait */
    uint64_t posted;   /* for the next upcall */
    bool is_changing;  /* a core is changing its address space */
    bool is_doomed;    /* each thread leaves when it would next run */

    struct spinlock lock; /* for the next five, and for its threads' cores; taken before a core's */
    uint64_t thread_memory;
    uint32_t thread_limit, thread_count;
    bool has_thread[QK_MAX_THREADS];
    struct qk_notice ending;

    struct qk_noise noise[QK_NOISE_SOURCES];
    struct endpoint endpoints[QK_ROLES];
    enum process_state state;
    uint32_t uid, jid;
    bool accelerated;
};

extern struct process pct;

/* Makes the PCT from the image inside the kernel's, gives it all free memory, and starts it. */
void process_start_pct(void);

/* The PCT's calls, which return 0 or a negated errno. */
long process_create(const struct qk_process_spec *spec);
long process_start(uint64_t core);
long process_post(uint64_t core, uint64_t bits);
long process_kill(uint64_t core);

/* Has all of a process's threads leave. The last to do so tells the PCT of the first such notice.
 */
void process_end(struct process *process, struct qk_notice notice);

/* These serve the calls about threads. A thread that moves or retires is the core's current one. */
long process_spawn(struct process *process, uint32_t number, struct core *core, uint64_t gs_base);
long process_wake_thread(struct process *process, uint64_t number, bool pokes);
void process_move(struct thread *thread, struct core *core);
void process_retire(struct thread *thread);

/* The space of the process that begins at a core, if it shares this one's pool; else NULL. */
const struct space *process_neighbour(const struct process *process, uint64_t core);

void process_wake_word(struct process *process, const uint32_t *word);

#endif
