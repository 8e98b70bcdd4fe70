/*
 * The NIC as its host sees it: a status page, a page for each mailbox, a doorbell, one interrupt,
 * and a ring of events in host memory.
 *
 * Mailbox 0 is the kernel's, for control. Any other belongs to the process whose pid is its number.
 * In generic mode the kernel writes to it on the process's behalf; in accelerated mode the page is
 * mapped into the process.
 */
#ifndef PORTALS_FIRMWARE_NIC_H
#define PORTALS_FIRMWARE_NIC_H

#include "portals/core/command.h"
#include "portals/core/message.h"

/* The emulated NIC is QEMU's ivshmem-doorbell. */
#define NIC_PCI_VENDOR      0x1af4
#define NIC_PCI_DEVICE      0x1110
#define NIC_REGISTER_BAR    0
#define NIC_MEMORY_BAR      2
#define NIC_DOORBELL_OFFSET 12 /* write a 32-bit NIC_DOORBELL_VALUE here */
#define NIC_DOORBELL_VALUE  0  /* the fabric is peer 0 and listens on vector 0 */
#define NIC_MEMORY_BYTES    (512 * 1024UL)

#define NIC_MAGIC           0x3143494eU /* "NIC1" */
#define NIC_MAILBOXES       66
#define NIC_CONTROL_MAILBOX 0
#define NIC_COMMANDS        31
#define NIC_EVENTS          1024
#define NIC_NO_PENDING      0xffff

enum nic_operation {
    /* From an accelerated process. */
    NIC_PORTALS = 1,
    /* From the kernel, in a generic process's mailbox. */
    NIC_SEND_INLINE, /* `message`; there is no completion */
    NIC_SEND,        /* `transfer` */
    /* In the control mailbox. The last three answer a header that came with a `pending`. */
    NIC_START,       /* `events`: the physical address of NIC_EVENTS zeroed events */
    NIC_OPEN,        /* `open` */
    NIC_CLOSE,       /* `open.pid`; once it is consumed, the process's memory is left alone */
    NIC_RECEIVE,     /* move the bytes of `transfer`, respond, and report its completion */
    NIC_ACKNOWLEDGE, /* the kernel has finished `transfer` itself; just send the ack */
    NIC_DISCARD,
};

struct nic_open {
    uint32_t pid, uid, jid;
    uint32_t capacity;                    /* 0 for generic mode, which needs none of the rest */
    uint64_t address_map, tables, shared; /* physical */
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
        uint64_t events;
        uint8_t size[112];
    };
};

/* A ring of commands, empty when its two indexes are equal. */
struct nic_mailbox {
    _Alignas(64) uint32_t tail; /* the host's */
    uint32_t sleeping;          /* set by an accelerated process that wants a NIC_EVENT_WAKE */
    _Alignas(64) uint32_t head; /* the NIC's: it has acted on all before this */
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
};

struct nic_memory {
    _Alignas(PTL_PAGE_BYTES) struct nic_status status;
    _Alignas(PTL_PAGE_BYTES) struct nic_mailbox mailboxes[NIC_MAILBOXES];
};

_Static_assert(sizeof(struct nic_mailbox) == PTL_PAGE_BYTES, "a mailbox is one page");
_Static_assert(sizeof(struct nic_memory) <= NIC_MEMORY_BYTES, "the mailboxes fit the BAR");

enum nic_event_kind {
    NIC_EVENT_HEADER = 1, /* `message` needs matching; unless NIC_NO_PENDING, an answer too */
    NIC_EVENT_DONE,       /* `transfer` */
    NIC_EVENT_FAILED,     /* `transfer` */
    NIC_EVENT_WAKE,
};

struct nic_event {
    union {
        struct ptl_message message;
        struct ptl_transfer transfer;
        uint8_t size[116];
    };
    uint8_t kind;
    uint8_t pid;
    uint16_t pending;
    uint32_t sequence; /* n for the nth event, and written last */
};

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

static inline bool nic_is_drained(const struct nic_mailbox *mailbox)
{
    return __atomic_load_n(&mailbox->head, __ATOMIC_ACQUIRE) == mailbox->tail;
}

#endif
