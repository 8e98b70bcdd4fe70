/* How the firmware tells its host of things: events, and the interrupt. */
#include "portals/firmware/state.h"

/* Slots of the event ring that new work may not count on: each pending may yet need one. */
#define EVENTS_RESERVED (NIC_PENDINGS + 1)

uint32_t host_events_waiting(struct firmware *nic)
{
    const uint32_t *consumed = &nic->platform.memory->status.events_consumed;

    return nic->events_posted - __atomic_load_n(consumed, __ATOMIC_SEQ_CST);
}

static bool ring_has_room(struct firmware *nic)
{
    return host_events_waiting(nic) < NIC_EVENTS - EVENTS_RESERVED;
}

/* Whether the kernel can be given more work. If not, it rings when it has made room. */
bool host_has_room(struct firmware *nic)
{
    uint32_t *wanted = &nic->platform.memory->status.events_wanted;

    if (ring_has_room(nic))
        return true;
    __atomic_store_n(wanted, 1, __ATOMIC_SEQ_CST);
    return ring_has_room(nic);
}

static struct nic_event *next_event(struct firmware *nic)
{
    return &nic->host->events[nic->events_posted % NIC_EVENTS];
}

static void post(struct firmware *nic, enum nic_event_kind kind, uint32_t mailbox)
{
    struct nic_event *event = next_event(nic);

    event->kind = kind;
    event->mailbox = mailbox;
    __atomic_store_n(&event->sequence, ++nic->events_posted, __ATOMIC_RELEASE);
    gauge_show(&nic->counters->events, host_events_waiting(nic));
}

/* Gives the kernel a message to match. If there is a pending, it awaits the answer. */
void host_ask(struct firmware *nic, uint32_t mailbox, const struct ptl_message *message,
              const struct pending *pending)
{
    next_event(nic)->message = *message;
    next_event(nic)->pending = pending ? pending - nic->sram.pendings : NIC_NO_PENDING;
    post(nic, NIC_EVENT_HEADER, mailbox);
}

/* Has a pending's transfer finished by whichever copy of the core began it. */
void host_complete(struct firmware *nic, const struct pending *pending, enum nic_event_kind kind)
{
    struct process *process = &nic->processes[pending->mailbox];

    if (pending->orphan)
        return;
    if (process->accelerated) {
        ptl_finish(&process->ni, &upper_of(nic, pending)->transfer, pending->failed);
    } else {
        next_event(nic)->transfer = upper_of(nic, pending)->transfer;
        next_event(nic)->failed = pending->failed;
        post(nic, kind, pending->mailbox);
    }
}

/* An accelerated process that polls costs its host nothing; one that sleeps must be woken. */
static void wake_if_sleeping(struct firmware *nic, uint32_t mailbox)
{
    struct process *process = &nic->processes[mailbox];
    uint32_t *sleeping = &nic->platform.memory->mailboxes[mailbox].sleeping;

    if (!process->open || !process->accelerated || process->woken_activity == process->ni.activity)
        return;
    __atomic_thread_fence(__ATOMIC_SEQ_CST); /* it sets the flag, and then reads `activity` */
    if (__atomic_load_n(sleeping, __ATOMIC_RELAXED)) {
        if (!host_has_room(nic))
            return;
        __atomic_store_n(sleeping, 0, __ATOMIC_RELAXED);
        post(nic, NIC_EVENT_WAKE, mailbox);
    }
    process->woken_activity = process->ni.activity;
}

/* Ends a round of work with at most one interrupt. */
void host_notify(struct firmware *nic)
{
    for (uint32_t mailbox = 0; mailbox < nic->mailboxes_used; mailbox++)
        wake_if_sleeping(nic, mailbox);
    if (nic->events_announced != nic->events_posted) {
        nic->events_announced = nic->events_posted;
        nic->counters->interrupts++;
        nic->platform.interrupt(nic->platform.context);
    }
}
