/*
 * The NIC as its host sees it: a status page, a page for each mailbox, a doorbell, one interrupt,
 * and, in host memory, a ring of events and the upper pendings.
 *
 * Mailbox 0 is the kernel's, for control. Any other belongs to the process that it was opened for.
 * In generic mode the kernel writes to it on the process's behalf; in accelerated mode the page is
 * mapped into the process.
 */
#ifndef PORTALS_FIRMWARE_NIC_H
#define PORTALS_FIRMWARE_NIC_H

#include "portals/core/command.h"
#include "portals/core/message.h"

#include <p3/system.h>

/* The emulated NIC is QEMU's ivshmem-doorbell. */
#define NIC_PCI_VENDOR      0x1af4
#define NIC_PCI_DEVICE      0x1110
#define NIC_REGISTER_BAR    0
#define NIC_MEMORY_BAR      2
#define NIC_DOORBELL_OFFSET 12 /* write a 32-bit NIC_DOORBELL_VALUE here */
#define NIC_DOORBELL_VALUE  0  /* the fabric is peer 0 and listens on vector 0 */
#define NIC_MEMORY_BYTES    (512 * 1024UL)

#define NIC_MAGIC           0x3243494eU /* "NIC2". It changes with any layout that the NIC reads. */
#define NIC_MAILBOXES       66
#define NIC_CONTROL_MAILBOX 0
#define NIC_SYSTEM_MAILBOX  1
#define NIC_COMMANDS        31
#define NIC_RESULTS         32
#define NIC_PENDINGS        256
#define NIC_EVENTS          1024
#define NIC_NO_PENDING      0xffff

enum nic_operation {
    /* From an accelerated process. */
    NIC_PORTALS = 1,
    /* From the kernel, in a generic process's mailbox. */
    NIC_SEND_INLINE, /* `message`; there is no completion, unless it is for this node */
    NIC_SEND,        /* `transfer` */
    /* In the control mailbox. The last three answer a header that came with a `pending`. */
    NIC_START,   /* `host`: the physical address of a zeroed struct nic_host; only once */
    NIC_OPEN,    /* `open`; it has a result */
    NIC_CLOSE,   /* `open.mailbox`; once it is consumed, the process's memory is left alone */
    NIC_RECEIVE, /* move the bytes of `transfer`, respond, and report its completion */
    NIC_RESPOND, /* the kernel has dealt with a short message itself; just send `message` */
    NIC_DISCARD,
};

struct nic_open {
    uint32_t mailbox, pid, uid, jid;
    uint32_t capacity; /* 0 for generic mode, which needs none of the rest */
    uint64_t address_map, tables, segments, shared; /* physical */
};

struct nic_command {
    uint64_t issued; /* the cycle counter */
    uint16_t operation;
    uint16_t pending;
    union {
        struct ptl_command portals;
        struct ptl_message message;
        struct ptl_transfer transfer;
        struct nic_open open;
        uint64_t host;
        uint8_t size[112];
    };
};

/*
 * A FIFO of commands, empty when its two indexes are equal, and one of the Portals results of those
 * that have one. Result n, counting from 0, is at n % NIC_RESULTS, which outlasts a full FIFO.
 */
struct nic_mailbox {
    _Alignas(64) uint32_t tail; /* the host's */
    uint32_t sleeping;          /* set by an accelerated process that wants a NIC_EVENT_WAKE */
    _Alignas(64) uint32_t head; /* the NIC's: it has acted on all before this */
    uint32_t result_count;
    uint8_t results[NIC_RESULTS];
    _Alignas(64) struct nic_command commands[NIC_COMMANDS];
};

/* Written by the host, and watched by the NIC so that being alive costs the cores nothing. */
enum nic_health {
    NIC_HOST_BOOTING,
    NIC_HOST_READY,
    NIC_HOST_PANICKED,
};

struct nic_status {
    uint32_t magic;
    uint32_t nid;
    uint32_t health;
    uint32_t events_consumed; /* by the host */
    uint32_t events_wanted;   /* set by a NIC that waits for room: ring after consuming */

    /* By the sender's mailbox: messages that the kernel has copied within the node, unseen. */
    _Alignas(64) uint64_t copies[NIC_MAILBOXES];
};

struct nic_memory {
    _Alignas(PTL_PAGE_BYTES) struct nic_status status;
    _Alignas(PTL_PAGE_BYTES) struct nic_mailbox mailboxes[NIC_MAILBOXES];
};

_Static_assert(sizeof(struct nic_mailbox) == PTL_PAGE_BYTES, "a mailbox is one page");
_Static_assert(NIC_FIRST_PID + NIC_MAILBOXES <= NIC_LAST_PID, "each mailbox has a pid of its own");
_Static_assert(sizeof(struct nic_memory) <= NIC_MEMORY_BYTES, "the mailboxes fit the BAR");

enum nic_event_kind {
    NIC_EVENT_HEADER = 1, /* `message` needs matching; unless NIC_NO_PENDING, an answer too */
    NIC_EVENT_SENT,       /* the peer's NIC has dealt with the request in `transfer` */
    NIC_EVENT_DONE,       /* the bytes of `transfer`, which NIC_RECEIVE gave, have moved */
    NIC_EVENT_WAKE,
};

struct nic_event {
    union {
        struct ptl_message message;
        struct ptl_transfer transfer;
        uint8_t size[112];
    };
    uint8_t kind;
    uint8_t mailbox;
    uint16_t pending;
    uint32_t failed;
    _Alignas(8) uint32_t sequence; /* n for the nth event, and written last */
};

/* What the NIC has no need of while a message's bytes move, and so keeps in the host's memory. */
struct nic_upper_pending {
    struct ptl_message message; /* that it is to send */
    struct ptl_transfer transfer;
};

/* The kernel's memory that is the NIC's to write. It is physically contiguous. */
struct nic_host {
    struct nic_event events[NIC_EVENTS];
    struct nic_upper_pending pendings[NIC_PENDINGS];
};

static inline uint64_t nic_count_copies(const struct nic_status *status)
{
    uint64_t sum = 0;

    for (int mailbox = 0; mailbox < NIC_MAILBOXES; mailbox++)
        sum += status->copies[mailbox];
    return sum;
}

/* A mailbox's owner has this pid, unless it has asked for a well-known one. */
static inline ptl_pid_t nic_usual_pid(uint32_t mailbox)
{
    return NIC_FIRST_PID + mailbox;
}

static inline bool nic_is_well_known(ptl_pid_t pid)
{
    return pid <= PTL_MAX_PID && (pid < NIC_FIRST_PID || pid > NIC_LAST_PID);
}

/* The pids of the open mailboxes, as the NIC and the kernel each keep them. Begin with zeros. */
struct nic_directory {
    uint32_t entries[NIC_MAILBOXES]; /* the pid plus one */
};

/* Returns NIC_CONTROL_MAILBOX if no process has the pid. */
static inline uint32_t nic_look_up(const struct nic_directory *directory, ptl_pid_t pid)
{
    uint32_t mailbox = pid - NIC_FIRST_PID;

    if (mailbox < NIC_MAILBOXES)
        return directory->entries[mailbox] == pid + 1 ? mailbox : NIC_CONTROL_MAILBOX;
    mailbox = NIC_MAILBOXES - 1;
    while (mailbox != NIC_CONTROL_MAILBOX && directory->entries[mailbox] != pid + 1)
        mailbox--;
    return mailbox;
}

/* Whether a mailbox may be opened with a pid. Returns a Portals result. */
static inline int nic_check_open(const struct nic_directory *directory, uint32_t mailbox,
                                 ptl_pid_t pid)
{
    if (mailbox == NIC_CONTROL_MAILBOX || mailbox >= NIC_MAILBOXES || directory->entries[mailbox])
        return PTL_NO_SPACE;
    if (pid == nic_usual_pid(mailbox) || (nic_is_well_known(pid) && !nic_look_up(directory, pid)))
        return PTL_OK;
    return PTL_PID_INVALID;
}

static inline uint32_t nic_next_index(uint32_t index)
{
    return index + 1 < NIC_COMMANDS ? index + 1 : 0;
}

/* The place for the next command, or NULL if the mailbox is full. One writer at a time. */
static inline struct nic_command *nic_next_command(struct nic_mailbox *mailbox)
{
    uint32_t tail = mailbox->tail;

    if (nic_next_index(tail) == __atomic_load_n(&mailbox->head, __ATOMIC_ACQUIRE))
        return NULL;
    return &mailbox->commands[tail];
}

/* Hands over the command that nic_next_command gave. The doorbell should follow. */
static inline void nic_post(struct nic_mailbox *mailbox, struct nic_command *command,
                            enum nic_operation operation)
{
    command->issued = __builtin_ia32_rdtsc();
    command->operation = operation;
    __atomic_store_n(&mailbox->tail, nic_next_index(mailbox->tail), __ATOMIC_RELEASE);
}

/* Reads result number `count`, if it has come. */
static inline bool nic_read_result(const struct nic_mailbox *mailbox, uint32_t count, int *result)
{
    if (__atomic_load_n(&mailbox->result_count, __ATOMIC_ACQUIRE) == count)
        return false;
    *result = mailbox->results[count % NIC_RESULTS];
    return true;
}

static inline bool nic_is_drained(const struct nic_mailbox *mailbox)
{
    return __atomic_load_n(&mailbox->head, __ATOMIC_ACQUIRE) == mailbox->tail;
}

#endif
