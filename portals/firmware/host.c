/* What the firmware does to its host: DMA, events, and the interrupt. */
#include "portals/firmware/state.h"

/* Slots of the event ring that new work may not count on: each pending may yet need one. */
#define EVENTS_RESERVED (PENDINGS + 1)

void *host_memory(struct firmware *nic, uint64_t physical, uint64_t length)
{
    return nic->platform.host_memory(nic->platform.context, physical, length);
}

/* Finds the bytes at an offset in a buffer, and cuts `length` to what is contiguous there. */
static void *buffer_memory(struct firmware *nic, struct ptl_buffer buffer, uint32_t offset,
                           uint32_t *length)
{
    buffer.address += offset;
    if (!buffer.pages)
        return host_memory(nic, buffer.address, *length);

    const uint64_t *page = host_memory(nic, ptl_buffer_page_entry(buffer), sizeof *page);
    uint32_t within = buffer.address % PTL_PAGE_BYTES;
    if (*length > PTL_PAGE_BYTES - within)
        *length = PTL_PAGE_BYTES - within;
    return page ? host_memory(nic, *page + within, *length) : NULL;
}

/* This and host_write return false if the buffer is not all RAM. */
bool host_read(struct firmware *nic, struct ptl_buffer buffer, uint32_t offset, void *bytes,
               uint32_t length)
{
    for (uint32_t done = 0, piece; done < length; done += piece) {
        piece = length - done;
        const void *memory = buffer_memory(nic, buffer, offset + done, &piece);
        if (!memory)
            return false;
        __builtin_memcpy((uint8_t *)bytes + done, memory, piece);
    }
    return true;
}

bool host_write(struct firmware *nic, struct ptl_buffer buffer, uint32_t offset, const void *bytes,
                uint32_t length)
{
    for (uint32_t done = 0, piece; done < length; done += piece) {
        piece = length - done;
        void *memory = buffer_memory(nic, buffer, offset + done, &piece);
        if (!memory)
            return false;
        __builtin_memcpy(memory, (const uint8_t *)bytes + done, piece);
    }
    return true;
}

static bool ring_has_room(struct firmware *nic)
{
    const uint32_t *consumed = &nic->platform.memory->status.events_consumed;

    return nic->events_posted - __atomic_load_n(consumed, __ATOMIC_SEQ_CST) <
           NIC_EVENTS - EVENTS_RESERVED;
}

/* Whether the kernel can be given more work. If not, it rings when it has made room. */
bool host_has_room(struct firmware *nic)
{
    uint32_t *wanted = &nic->platform.memory->status.events_wanted;

    if (!nic->events)
        return false;
    if (ring_has_room(nic))
        return true;
    __atomic_store_n(wanted, 1, __ATOMIC_SEQ_CST);
    return ring_has_room(nic);
}

static struct nic_event *next_event(struct firmware *nic)
{
    return &nic->events[nic->events_posted % NIC_EVENTS];
}

static void post(struct firmware *nic, enum nic_event_kind kind, uint32_t pid, uint16_t pending)
{
    struct nic_event *event = next_event(nic);

    event->kind = kind;
    event->pid = pid;
    event->pending = pending;
    __atomic_store_n(&event->sequence, ++nic->events_posted, __ATOMIC_RELEASE);
}

/* Gives the kernel a message to match. If there is a pending, it awaits the answer. */
void host_ask(struct firmware *nic, const struct ptl_message *message, struct pending *pending)
{
    next_event(nic)->message = *message;
    post(nic, NIC_EVENT_HEADER, message->header.target_pid,
         pending ? pending - nic->pendings : NIC_NO_PENDING);
}

/* Has a pending's transfer finished by whichever copy of the core began it. */
void host_complete(struct firmware *nic, const struct pending *pending)
{
    struct process *process = &nic->processes[pending->pid];

    if (pending->orphan)
        return;
    if (process->accelerated) {
        ptl_finish(&process->ni, &pending->transfer, pending->failed);
    } else if (nic->events) {
        next_event(nic)->transfer = pending->transfer;
        post(nic, pending->failed ? NIC_EVENT_FAILED : NIC_EVENT_DONE, pending->pid, 0);
    }
}

/* An accelerated process that polls costs its host nothing; one that sleeps must be woken. */
static void wake_if_sleeping(struct firmware *nic, uint32_t pid)
{
    struct process *process = &nic->processes[pid];
    uint32_t *sleeping = &nic->platform.memory->mailboxes[pid].sleeping;

    if (!process->open || !process->accelerated || process->woken_activity == process->ni.activity)
        return;
    __atomic_thread_fence(__ATOMIC_SEQ_CST); /* it sets the flag, and then reads `activity` */
    if (__atomic_load_n(sleeping, __ATOMIC_RELAXED)) {
        if (!host_has_room(nic))
            return;
        __atomic_store_n(sleeping, 0, __ATOMIC_RELAXED);
        post(nic, NIC_EVENT_WAKE, pid, 0);
    }
    process->woken_activity = process->ni.activity;
}

/* Ends a round of work with at most one interrupt. */
void host_notify(struct firmware *nic)
{
    for (uint32_t pid = 0; pid < nic->pids_used; pid++)
        wake_if_sleeping(nic, pid);
    if (nic->events_announced != nic->events_posted) {
        nic->events_announced = nic->events_posted;
        nic->platform.interrupt(nic->platform.context);
    }
}
