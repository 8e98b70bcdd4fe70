/* Inside generic mode: the steps that its files share. */
#ifndef PORTALS_GENERIC_STEPS_H
#define PORTALS_GENERIC_STEPS_H

#include "portals/core/short.h"
#include "portals/generic/generic.h"

PTL_ALWAYS_INLINE void *reach_ram(void *context, uint64_t physical, uint64_t length)
{
    (void)context, (void)length;
    return generic_memory(physical);
}

/* A kernel has checked a buffer long before it copies to or from it. */
#define KERNEL_MEMORY ((struct ptl_memory){.reach = reach_ram})

static inline void ring(struct generic_nic *nic)
{
    volatile uint32_t *doorbell = nic->doorbell;

    if (__builtin_expect(doorbell != NULL, true))
        *doorbell = NIC_DOORBELL_VALUE;
    else
        nic->run_firmware();
}

static inline struct nic_mailbox *control(struct generic_nic *nic)
{
    return &nic->memory->mailboxes[NIC_CONTROL_MAILBOX];
}

/* control.c. The caller holds the NIC's lock. */
struct nic_command *generic_next_control(struct generic_nic *nic);

/*
 * receive.c. generic_match returns NIC_RECEIVE if the bytes of `transfer` have yet to move, and
 * NIC_RESPOND if it has dealt with a short message and made its `response`; otherwise NIC_DISCARD.
 */
enum nic_operation generic_match(struct generic_client *client, const struct ptl_message *message,
                                 struct ptl_transfer *transfer, struct ptl_message *response);
void generic_finish(struct generic_client *client, const struct ptl_transfer *transfer,
                    bool failed);
void generic_handle_events(struct generic_nic *nic);

/* local.c. Returns false, having done nothing, if the request must go by the NIC. */
bool generic_send_locally(struct generic_nic *nic, struct generic_client *client,
                          const struct ptl_command *command, int *result);

#endif
