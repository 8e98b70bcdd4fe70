/*
 * Between the daemon and a job's shepherd, which is the first process of the job's own mount, PID
 * and IPC namespaces. They exchange struct shepherd_message over a socket of packets.
 */
#ifndef MACHINE_LINUX_SHEPHERD_SHEPHERD_H
#define MACHINE_LINUX_SHEPHERD_SHEPHERD_H

#include "os/include/load.h"

#define SHEPHERD_PROGRAM "/shepherd"

/* What it inherits. */
#define SHEPHERD_DAEMON_FD 3
#define SHEPHERD_IMAGE_FD  4

/* Where the kernel writes the core of a process that faults, as the job sees it. */
#define CORE_FOLDER "/dev/.cores"

enum shepherd_kind {
    SHEPHERD_PREPARE, /* from the daemon */
    SHEPHERD_START,
    SHEPHERD_SIGNAL,
    SHEPHERD_READY, /* to the daemon */
    SHEPHERD_RANK_ENDED,
};

struct shepherd_job {
    uint32_t yod;  /* its nid */
    uint32_t node; /* this one's index in the image */
    uint32_t cores;
    uint32_t has_huge_pages;
};

struct shepherd_message {
    enum shepherd_kind kind;
    union {
        struct shepherd_job job;
        int signal;
        struct load_rank_end ended;
    };
};

#endif
