/*
 * The load protocol, between yod and each node's agent: the PCT, or the daemon on Linux.
 *
 *   yod                           agent
 *    LOAD_OFFER, to a root   ->    gets the image from the sender, offers it to its children
 *                            <-   LOAD_READY or LOAD_REFUSED, from every node
 *    LOAD_START, to all      ->    starts the ranks
 *    LOAD_KEYS, to a root    ->    gets the image's keys from the sender, and tells its children
 *                            <-   a receipt, from every node; then the ranks' barrier opens
 *                            <-   LOAD_RANK_ENDED, for each rank, after all of its output
 *    LOAD_SIGNAL, to all     ->    signals the ranks
 *                            <-   a receipt, if it was asked for
 *    LOAD_END, to all        ->    at any time: kills what still runs, and frees the node
 *                            <-   LOAD_IDLE, also from a node that never had this job
 *
 * Each program's nodes are a tree, whose root is the first of them. A receipt is an empty put, with
 * load_bits() of the job and node as its header data, so that any number of them takes no room.
 * An agent has room for only a few messages, so what can come without limit, keys and the signals
 * that do not end the job, waits for the receipts of the last.
 *
 * Both ends are process NIC_SYSTEM_PID of their nodes. A message is one struct load_message, put to
 * LOAD_PORTAL with match bits 0. Each end also hears of a lost peer on NIC_OBITUARY_PORTAL; an
 * agent that loses its yod acts as on LOAD_END.
 */
#ifndef OS_LOAD_H
#define OS_LOAD_H

#include <stdint.h>

#define LOAD_PORTAL       1
#define LOAD_IMAGE_PORTAL 2 /* serves gets of the image; see load_bits */
#define LOAD_FAN_OUT      4 /* an image's node i offers it to its nodes 4i + 1 to 4i + 4 */

enum load_kind {
    LOAD_OFFER = 1,
    LOAD_START,
    LOAD_KEYS,
    LOAD_SIGNAL,
    LOAD_END,
    LOAD_READY,
    LOAD_REFUSED,
    LOAD_RANK_ENDED,
    LOAD_IDLE,
    LOAD_RECEIPT, /* what yod makes of one */
};

enum load_refusal {
    LOAD_BUSY = 1,      /* another job holds the node */
    LOAD_NO_MEMORY,     /* `needed` and `available` are bytes */
    LOAD_NO_CORES,      /* `needed` and `available` are cores */
    LOAD_BAD_IMAGE,     /* it did not arrive, or is of another version */
    LOAD_UNSUPPORTED,   /* the job asks for AP, and this kernel has none */
    LOAD_MISCONFIGURED, /* the kernel is not set up as it was asked to be; the console says how */
    LOAD_FAILED,        /* anything else; the console says what */
    LOAD_NO_NIC_CORE,   /* AP on Ethernet takes a core beyond the `needed` */
};

/* What a rank cost its kernel, from its start to its end. */
struct load_rank_stats {
    uint32_t nid, first_core, core_count;
    uint64_t page_bytes; /* that its heap is given, where it can be */
    uint64_t interrupts; /* on its cores, for whatever cause */
    uint64_t system_calls, page_faults;
    uint64_t kernel_entries; /* all of those, and any others */
};

struct load_rank_end {
    uint32_t rank;
    uint8_t status;      /* the exit status, if `signal` is 0 */
    uint8_t signal;      /* what killed it */
    uint8_t faulted;     /* whether the address and pc are known */
    uint8_t dumped;      /* whether it has left a core file */
    uint32_t core_error; /* if it tried in vain, an errno */
    uint64_t address;    /* what it touched */
    uint64_t pc;         /* and from where */
    struct load_rank_stats stats;
};

/* Intervals by the clock that the node's ranks read. Both are 0 if the job never started there. */
struct load_idle {
    uint64_t outer_ns; /* from before LOAD_READY was sent until after LOAD_END came */
    uint64_t inner_ns; /* from after LOAD_START came until before LOAD_IDLE was sent */
};

struct load_message {
    uint32_t kind;
    uint32_t job;  /* the ranks' Portals job id; never NIC_SYSTEM_JID */
    uint32_t node; /* the agent's index among the job's nodes */
    uint32_t yod;  /* yod's nid */
    union {
        struct {
            uint64_t image_bytes;
            uint32_t root; /* the node that is first in the image */
        } offer;
        struct {
            uint64_t bytes; /* that are in use */
        } keys;
        struct {
            uint64_t epoch_ns; /* the time of day */
        } start;
        struct {
            uint64_t set; /* from bit 0 for signal 1 */
            uint8_t wants_receipt;
        } signal;
        struct {
            uint32_t reason;
            uint64_t needed, available;
        } refused;
        struct load_rank_end ended;
        struct load_idle idle;
    };
};

/* With a root as the node, these are the match bits of its image. */
static inline uint64_t load_bits(uint32_t job, uint32_t node)
{
    return (uint64_t)node << 32 | job;
}

#endif
