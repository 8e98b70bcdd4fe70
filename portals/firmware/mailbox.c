/*
 * The mailboxes' FIFOs. Nothing in a mailbox is trusted: a command is copied before it is checked,
 * and its sender is whoever owns the page.
 */
#include "portals/firmware/state.h"

enum pace {
    IN_DUE_TIME,
    AT_ONCE
};

static struct nic_mailbox *page_of(struct firmware *nic, uint32_t mailbox)
{
    return &nic->platform.memory->mailboxes[mailbox];
}

void mailbox_answer(struct firmware *nic, uint32_t mailbox, int result)
{
    struct nic_mailbox *page = page_of(nic, mailbox);
    uint32_t *count = &nic->processes[mailbox].result_count;

    page->results[*count % NIC_RESULTS] = result;
    __atomic_store_n(&page->result_count, ++*count, __ATOMIC_RELEASE);
}

/* Runs the commands that have been posted so far, up to one that must wait. */
static void drain(struct firmware *nic, uint32_t mailbox, enum pace pace)
{
    struct process *process = &nic->processes[mailbox];
    struct nic_mailbox *page = page_of(nic, mailbox);
    uint32_t tail = __atomic_load_n(&page->tail, __ATOMIC_ACQUIRE);

    while (tail < NIC_COMMANDS && process->head != tail) {
        struct nic_command command = page->commands[process->head];

        __atomic_signal_fence(__ATOMIC_SEQ_CST); /* the compiler may not go back to the original */
        if (pace == IN_DUE_TIME && !command_is_due(nic, process, &command))
            return;
        if (mailbox == NIC_CONTROL_MAILBOX)
            control_run(nic, &command);
        else if (!process_run(nic, mailbox, &command))
            return;
        nic->counters->commands++;
        process->command_done = 0;
        process->head = nic_next_index(process->head);
        __atomic_store_n(&page->head, process->head, __ATOMIC_RELEASE);
    }
}

/* For a process that is closing: what it has posted takes no more time. */
void mailbox_flush(struct firmware *nic, uint32_t mailbox)
{
    drain(nic, mailbox, AT_ONCE);
}

void mailbox_poll(struct firmware *nic)
{
    drain(nic, NIC_CONTROL_MAILBOX, IN_DUE_TIME);
    for (uint32_t mailbox = 0; mailbox < nic->mailboxes_used; mailbox++)
        if (nic->processes[mailbox].open)
            drain(nic, mailbox, IN_DUE_TIME);
}
