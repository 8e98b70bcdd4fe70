/*
 * Generic mode: the kernel's side of the NIC, the same source in the QK and in the Linux driver.
 * The kernel matches, on the NIC's interrupt; a process sends from its own core, through a mailbox
 * of its own. Call everything here with interrupts off. Nothing here sleeps or allocates.
 *
 * Each kernel supplies a header "generic_os.h", with:
 *
 *   generic_lock_t, and generic_lock_init, generic_lock and generic_unlock on a pointer to one
 *   void *generic_memory(uint64_t physical)     the kernel's address of a byte of RAM
 *   void generic_relax(void)                    one turn of a busy wait
 *
 * and defines generic_wake.
 */
#ifndef PORTALS_GENERIC_GENERIC_H
#define PORTALS_GENERIC_GENERIC_H

#include "generic_os.h"
#include "portals/core/core.h"
#include "portals/firmware/nic.h"

/* Between generic clients of one node, the sender's core copies a message of up to this length. */
#define GENERIC_LONGEST_COPY (512 * 1024)

struct generic_client {
    generic_lock_t lock;
    struct ptl_ni ni; /* only its `config` is used if the client is accelerated */
    struct nic_mailbox *mailbox;
    uint32_t number; /* of the mailbox */
    uint32_t
        looping; /* requests to its own node that went by the NIC, and are still on their way */
    bool accelerated;
};

struct generic_nic {
    struct nic_memory *memory;
    volatile uint32_t *doorbell;
    void (*run_firmware)(void); /* in place of a doorbell; it must not call back into this */
    struct nic_host *host;
    generic_lock_t lock; /* for the events, the control mailbox and the rest; taken first */
    uint32_t consumed;
    struct nic_directory directory;
    struct generic_place {
        _Alignas(64) struct generic_client *client;
        uint32_t visitors; /* other cores that are using the client without that lock */
    } places[NIC_MAILBOXES];
};

/*
 * Starts the NIC whose first four fields the caller has set, `host` being zeroed. Returns false if
 * it is not a NIC of this version.
 */
bool generic_start(struct generic_nic *nic, uint64_t host_physical);

void generic_set_health(struct generic_nic *nic, enum nic_health health);

/*
 * Gives a client, which is zeroed or was closed, a mailbox. Its pid, if PTL_PID_ANY, becomes the
 * mailbox's usual one. An accelerated client also needs `offload`: the physical addresses in a
 * struct nic_open. Returns PTL_NO_SPACE if the mailbox is taken, or another Portals result.
 */
int generic_open(struct generic_nic *nic, struct generic_client *client, uint32_t mailbox,
                 struct ptl_ni_config *config, const struct nic_open *offload);

/* On return the NIC has stopped using the client's memory, and every hold has been released. */
void generic_close(struct generic_nic *nic, struct generic_client *client);

/*
 * Runs a generic client's command, which the caller has copied into the kernel, and whose memory
 * (see ptl_command_memory) it has looked up. Returns a Portals result, or PTL_MAILBOX_FULL.
 */
int generic_submit(struct generic_nic *nic, struct generic_client *client,
                   const struct ptl_command *command, const struct ptl_region *region);

/* The same for a put, get or swap, which may still lie in memory that the process can change. */
int generic_request(struct generic_nic *nic, struct generic_client *client,
                    const struct ptl_command *given);

/* The interrupt handler: acts on every event that is waiting. */
void generic_interrupt(struct generic_nic *nic);

/* Delivers a short put that the kernel itself has made up to a generic client. */
void generic_deliver(struct generic_client *client, const struct ptl_message *message);

/* Defined by the kernel: wakes whoever sleeps on the client's `activity`, if anyone does. */
void generic_wake(struct generic_client *client);

#endif
