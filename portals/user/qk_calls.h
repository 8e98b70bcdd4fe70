/* The QK's calls for Portals, shared with the library. Linux answers these numbers with ENOSYS. */
#ifndef PORTALS_USER_QK_CALLS_H
#define PORTALS_USER_QK_CALLS_H

/* The QK hands lower numbers, which are Linux's, to the personality. */
#define QK_CALL_BASE 0x1000

#ifndef __ASSEMBLER__

#include "portals/core/command.h"

/* Calls return a negated errno on failure. */
enum {
    QK_PORTALS_SUBMIT =
        QK_CALL_BASE, /* role, struct ptl_command * in private memory. A Portals result */
    QK_PORTALS_OPEN,  /* role, struct qk_portals_open *. EADDRNOTAVAIL for the pid */
    QK_PORTALS_CLOSE, /* role */

    /* uint32_t *word, value, nanoseconds or -1: sleeps until woken, unless the word differs. */
    QK_WAIT,
    QK_OTHER_CALLS,
};

/* A process has two Portals identities. */
enum qk_portals_role {
    QK_ROLE_PROGRAM,
    QK_ROLE_RUNTIME, /* the personality's, or the PCT's; always generic */
    QK_ROLES,
};

#define QK_RUNTIME_CAPACITY 32

struct qk_portals_open {
    uint64_t shared;
    uint32_t capacity;
    ptl_process_id_t id; /* with the pid that is wanted; this and the rest come back */
    ptl_uid_t uid;
    ptl_jid_t jid;
    uint64_t mailbox, doorbell, address_map; /* addresses; 0 in generic mode */
};

static inline long qk_call(long number, long first, long second, long third, long fourth)
{
    register long r10 __asm__("r10") = fourth;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

#endif
#endif
