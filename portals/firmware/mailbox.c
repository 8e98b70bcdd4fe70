/*
 * Commands from the host. Nothing in a mailbox is trusted: a command is copied before it is
 * checked, and its sender is whoever owns the page.
 */
#include "portals/firmware/state.h"

enum pace {
    IN_DUE_TIME,
    AT_ONCE
};

static void drain(struct firmware *nic, uint32_t pid, enum pace pace);

static struct nic_mailbox *mailbox_of(struct firmware *nic, uint32_t pid)
{
    return &nic->platform.memory->mailboxes[pid];
}

static bool open_accelerated(struct firmware *nic, const struct nic_open *open)
{
    struct process *process = &nic->processes[open->pid];

    if (!ptl_valid_capacity(open->capacity) ||
        (open->address_map | open->tables | open->shared) % sizeof(uint64_t))
        return false;
    struct ptl_ni_config config = {
        .id = {nic->platform.nid, open->pid},
        .uid = open->uid,
        .jid = open->jid,
        .capacity = open->capacity,
        .tables = host_memory(nic, open->tables, ptl_table_bytes(open->capacity)),
        .shared = host_memory(nic, open->shared, ptl_shared_bytes(open->capacity)),
    };
    process->address_map = host_memory(nic, open->address_map, sizeof *process->address_map);
    if (!config.tables || !config.shared || !process->address_map)
        return false;
    ptl_ni_open(&process->ni, &config);
    process->woken_activity = 0;
    return true;
}

static bool is_process(uint32_t pid)
{
    return pid != NIC_CONTROL_MAILBOX && pid < NIC_MAILBOXES;
}

static void open_process(struct firmware *nic, const struct nic_open *open)
{
    if (!is_process(open->pid) || nic->processes[open->pid].open)
        return;
    struct process *process = &nic->processes[open->pid];

    __builtin_memset(mailbox_of(nic, open->pid), 0, sizeof(struct nic_mailbox));
    process->head = 0;
    process->command_done = 0;
    process->uid = open->uid;
    process->jid = open->jid;
    process->accelerated = open->capacity != 0;
    process->open = !process->accelerated || open_accelerated(nic, open);
    if (nic->pids_used <= open->pid)
        nic->pids_used = open->pid + 1;
}

/* Messages under way still run their course on the wire, but without the process's memory. */
static void close_process(struct firmware *nic, uint32_t pid)
{
    if (!is_process(pid) || !nic->processes[pid].open)
        return;
    drain(nic, pid, AT_ONCE);
    nic->processes[pid].open = false;
    for (struct pending *pending = nic->pendings; pending < nic->pendings + PENDINGS; pending++)
        if (pending->pid == pid)
            pending->orphan = true;
}

static void run_control(struct firmware *nic, const struct nic_command *command)
{
    switch (command->operation) {
    case NIC_START:
        if (command->events % sizeof(uint64_t) == 0)
            nic->events = host_memory(nic, command->events, sizeof *nic->events * NIC_EVENTS);
        break;
    case NIC_OPEN:
        open_process(nic, &command->open);
        break;
    case NIC_CLOSE:
        close_process(nic, command->open.pid);
        break;
    case NIC_RECEIVE:
    case NIC_ACKNOWLEDGE:
    case NIC_DISCARD:
        deliver_answer(nic, command);
        break;
    default:
        break;
    }
}

/* This and run_accelerated return false if the command must wait. */
static bool run_generic(struct firmware *nic, uint32_t pid, const struct nic_command *command)
{
    const struct ptl_header *header = &command->message.header;
    enum pending_role role = ptl_is_inline(header) ? PENDING_SEND_INLINE : PENDING_SEND;

    if (command->operation != (role == PENDING_SEND ? NIC_SEND : NIC_SEND_INLINE) ||
        (header->kind != PTL_MESSAGE_PUT && header->kind != PTL_MESSAGE_GET))
        return true;
    if (!pending_available(nic, CLAIM_SEND) || !host_has_room(nic))
        return false;

    struct pending *pending = pending_take(nic, pid, role);
    if (role == PENDING_SEND)
        pending->transfer = command->transfer;
    else
        pending->message = command->message;
    transmit_enqueue(nic, pending, role);
    return true;
}

static int start_request(struct firmware *nic, uint32_t pid, const struct ptl_command *command)
{
    struct ptl_ni *ni = &nic->processes[pid].ni;
    struct ptl_transfer transfer;
    int result = ptl_start(ni, command, &transfer);

    if (result != PTL_OK)
        return result;
    struct pending *pending = pending_take(nic, pid, PENDING_SEND);
    if (!ptl_is_inline(&transfer.header)) {
        pending->transfer = transfer;
        transmit_enqueue(nic, pending, PENDING_SEND);
        return PTL_OK;
    }
    pending->header = transfer.header;
    bool readable = host_read(nic, transfer.buffer, 0, pending->message.payload, transfer.length);
    ptl_finish(ni, &transfer, !readable);
    if (readable)
        transmit_enqueue(nic, pending, PENDING_SEND_INLINE);
    else
        pending_free(nic, pending);
    return PTL_OK;
}

static struct ptl_region look_up(struct firmware *nic, const struct process *process,
                                 const struct ptl_command *command)
{
    uint64_t start, length;
    enum ptl_memory_use use = ptl_command_memory(command, &start, &length);

    if (use == PTL_USES_NOTHING)
        return (struct ptl_region){0};
    struct ptl_region region = ptl_translate(process->address_map, start, length);
    if (use == PTL_USES_QUEUE && region.valid)
        region.pointer = host_memory(nic, region.buffer.address, length);
    return region;
}

static bool run_accelerated(struct firmware *nic, uint32_t pid, const struct nic_command *command)
{
    struct process *process = &nic->processes[pid];
    const struct ptl_command *portals = &command->portals;
    int result;

    if (command->operation != NIC_PORTALS) {
        result = PTL_FAIL;
    } else if (!ptl_is_request(portals)) {
        struct ptl_region region = look_up(nic, process, portals);
        result = ptl_execute(&process->ni, portals, &region);
    } else if (pending_available(nic, CLAIM_SEND)) {
        result = start_request(nic, pid, portals);
    } else {
        return false;
    }
    ptl_report(&process->ni, portals, result);
    return true;
}

/* Copies a mailbox's next command, if it has one before `tail`. */
static bool peek(struct firmware *nic, uint32_t pid, uint32_t tail, struct nic_command *command)
{
    uint32_t head = nic->processes[pid].head;

    if (tail >= NIC_COMMANDS || tail == head)
        return false;
    *command = mailbox_of(nic, pid)->commands[head];
    __atomic_signal_fence(__ATOMIC_SEQ_CST); /* the compiler may not go back to the original */
    return true;
}

static void consume(struct firmware *nic, uint32_t pid)
{
    struct process *process = &nic->processes[pid];

    process->command_done = 0;
    process->head = nic_next_index(process->head);
    __atomic_store_n(&mailbox_of(nic, pid)->head, process->head, __ATOMIC_RELEASE);
}

static uint32_t tail_of(struct firmware *nic, uint32_t pid)
{
    return __atomic_load_n(&mailbox_of(nic, pid)->tail, __ATOMIC_ACQUIRE);
}

/* Runs the commands that a process has posted so far, up to one that must wait. */
static void drain(struct firmware *nic, uint32_t pid, enum pace pace)
{
    struct process *process = &nic->processes[pid];
    uint32_t tail = tail_of(nic, pid);
    struct nic_command command;

    while (peek(nic, pid, tail, &command) &&
           (pace == AT_ONCE || command_is_due(nic, process, &command)) &&
           (process->accelerated ? run_accelerated : run_generic)(nic, pid, &command))
        consume(nic, pid);
}

void mailbox_poll(struct firmware *nic)
{
    uint32_t tail = tail_of(nic, NIC_CONTROL_MAILBOX);
    struct nic_command command;

    while (peek(nic, NIC_CONTROL_MAILBOX, tail, &command) &&
           command_is_due(nic, &nic->processes[NIC_CONTROL_MAILBOX], &command)) {
        run_control(nic, &command);
        consume(nic, NIC_CONTROL_MAILBOX);
    }
    for (uint32_t pid = 0; pid < nic->pids_used; pid++)
        if (nic->processes[pid].open)
            drain(nic, pid, IN_DUE_TIME);
}
