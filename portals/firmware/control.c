/* The kernel's own commands. None of them ever has to wait. */
#include "portals/firmware/state.h"

static void start(struct firmware *nic, uint64_t physical)
{
    if (!nic->host && physical % sizeof(uint64_t) == 0)
        nic->host = host_reach(nic, physical, sizeof *nic->host);
}

static int open_accelerated(struct firmware *nic, const struct nic_open *open)
{
    struct process *process = &nic->processes[open->mailbox];

    if (!ptl_valid_capacity(open->capacity))
        return PTL_NO_SPACE;
    struct ptl_ni_config config = {
        .id = {nic->platform.nid, open->pid},
        .uid = open->uid,
        .jid = open->jid,
        .capacity = open->capacity,
        .tables = host_reach(nic, open->tables, ptl_table_bytes(open->capacity)),
        .segments = host_reach(nic, open->segments, ptl_segment_bytes(open->capacity)),
        .segments_physical = open->segments,
        .shared = host_reach(nic, open->shared, ptl_shared_bytes(open->capacity)),
    };

    process->address_map = host_reach(nic, open->address_map, sizeof *process->address_map);
    if (!config.tables || !config.segments || !config.shared || !process->address_map ||
        (open->address_map | open->tables | open->segments | open->shared) % sizeof(uint64_t))
        return PTL_SEGV;
    ptl_ni_open(&process->ni, &config);
    process->woken_activity = 0;
    return PTL_OK;
}

static int open_process(struct firmware *nic, const struct nic_open *open)
{
    int result = nic->host ? nic_check_open(&nic->directory, open->mailbox, open->pid) : PTL_FAIL;

    if (result == PTL_OK && open->capacity)
        result = open_accelerated(nic, open);
    if (result != PTL_OK)
        return result;
    struct process *process = &nic->processes[open->mailbox];

    __builtin_memset(&nic->platform.memory->mailboxes[open->mailbox], 0,
                     sizeof(struct nic_mailbox));
    process->head = process->result_count = process->sends = 0;
    process->command_done = 0;
    process->pid = open->pid;
    process->uid = open->uid;
    process->jid = open->jid;
    process->accelerated = open->capacity != 0;
    process->open = true;
    nic->directory.entries[open->mailbox] = open->pid + 1;
    if (nic->mailboxes_used <= open->mailbox)
        nic->mailboxes_used = open->mailbox + 1;
    return PTL_OK;
}

/* Messages under way still run their course on the wire, but without the process's memory. */
static void close_process(struct firmware *nic, uint32_t mailbox)
{
    if (mailbox >= NIC_MAILBOXES || !nic->processes[mailbox].open)
        return;
    mailbox_flush(nic, mailbox);
    nic->processes[mailbox].open = false;
    nic->directory.entries[mailbox] = 0;
    for (uint32_t i = 0; i < nic->pending_limit; i++)
        if (nic->sram.pendings[i].mailbox == mailbox)
            nic->sram.pendings[i].orphan = true;
}

void control_run(struct firmware *nic, const struct nic_command *command)
{
    switch (command->operation) {
    case NIC_START:
        start(nic, command->host);
        break;
    case NIC_OPEN:
        mailbox_answer(nic, NIC_CONTROL_MAILBOX, open_process(nic, &command->open));
        break;
    case NIC_CLOSE:
        close_process(nic, command->open.mailbox);
        break;
    case NIC_RECEIVE:
    case NIC_RESPOND:
    case NIC_DISCARD:
        deliver_answer(nic, command);
        break;
    default:
        break;
    }
}
