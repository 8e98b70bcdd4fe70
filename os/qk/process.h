/* Processes: the PCT, and at most one rank on each core. */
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
    struct thread thread;
    struct space space;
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

/* Ends the calling core's current process, and tells the PCT. */
void process_end(struct process *process, struct qk_notice notice);

#endif
