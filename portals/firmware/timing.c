/*
 * The time that the firmware's work takes, for the exact clock. Work is booked on the NIC's one
 * processor in the order that it turns up, and takes effect, all at once, when its booking ends.
 */
#include "portals/firmware/state.h"

static uint64_t book(struct firmware *nic, uint64_t now, uint64_t cost)
{
    nic->busy_until = (nic->busy_until > now ? nic->busy_until : now) + cost;
    return nic->busy_until;
}

static uint64_t cost_of(const struct firmware_costs *costs, const struct nic_command *command)
{
    bool sends = command->operation == NIC_SEND || command->operation == NIC_SEND_INLINE ||
                 (command->operation == NIC_PORTALS && ptl_is_request(&command->portals));

    return sends ? costs->send : costs->command;
}

/* Whether a mailbox's next command has reached the NIC, and had its turn on the processor. */
bool command_is_due(struct firmware *nic, struct process *process,
                    const struct nic_command *command)
{
    const struct firmware_costs *costs = &nic->platform.costs;

    if (!costs->doorbell)
        return true;
    /* A process that lies about the time delays only itself, or gains what a doorbell takes. */
    uint64_t arrival = (command->issued < nic->now ? command->issued : nic->now) + costs->doorbell;

    if (!process->command_done && arrival <= nic->now)
        process->command_done = book(nic, nic->now, cost_of(costs, command));
    uint64_t due = process->command_done ? process->command_done : arrival;

    if (due > nic->now && due < nic->next_command)
        nic->next_command = due;
    return due <= nic->now;
}

/* A list's walk is booked as the header arrives, even if receive.c puts the match off. */
uint64_t firmware_admit(struct firmware *nic, const struct wire_packet *packet, uint64_t now)
{
    const struct firmware_costs *costs = &nic->platform.costs;
    const struct ptl_header *header = &packet->message.header;

    if (!costs->doorbell || packet->header.kind != WIRE_MESSAGE ||
        packet->header.length < sizeof *header)
        return now;
    uint64_t cost = costs->receive;
    struct process *process = &nic->processes[nic_look_up(&nic->directory, header->target_pid)];

    if (process->open && process->accelerated)
        cost += costs->entry * ptl_entries_to_walk(&process->ni, header);
    if (ptl_expects_response(header))
        cost += costs->send;
    return book(nic, now, cost);
}
