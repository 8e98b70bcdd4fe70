#include "os/qk/nic.h"
#include "os/qk/console.h"
#include "os/qk/ethernet/ethernet.h"
#include "os/qk/panic.h"
#include "os/qk/pci.h"
#include "os/qk/tlb.h"

#include <errno.h>
#include <p3/system.h>
#include <string.h>

#define MAILBOX_VIEW     QK_DEVICE_VIEW
#define DOORBELL_VIEW    (QK_DEVICE_VIEW + PAGE_BYTES)
#define ADDRESS_MAP_VIEW (QK_DEVICE_VIEW + 2 * PAGE_BYTES)

_Static_assert(sizeof(struct qk_notice) <= PTL_INLINE_BYTES, "a notice is one short put");

static struct generic_nic nic;
static _Alignas(PAGE_BYTES) struct nic_host host;

/* The one that the fabric emulates, whose firmware has a processor of its own. */
static bool find_portals_nic(void)
{
    struct pci_device device = {0};

    while (device.vendor != NIC_PCI_VENDOR || device.product != NIC_PCI_DEVICE)
        if (!pci_next(&device))
            return false;
    pci_enable(device);
    if (!pci_use_msix(device, VECTOR_NIC))
        panic("the NIC has no MSI-X interrupt");
    nic.doorbell = memory_reach(pci_range(device, NIC_REGISTER_BAR) + NIC_DOORBELL_OFFSET,
                                sizeof *nic.doorbell);
    nic.memory = memory_reach(pci_range(device, NIC_MEMORY_BAR), NIC_MEMORY_BYTES);
    return true;
}

void nic_start(void)
{
    if (!find_portals_nic() && !ethernet_start(&nic)) {
        print("this node has no NIC");
        return;
    }
    node.has_soft_nic = !nic.doorbell;
    nic.host = &host;
    if (!generic_start(&nic, physical_of(&host)))
        panic("the NIC's firmware is not the one that this kernel was built with");
    node.nid = nic.memory->status.nid;
}

void nic_interrupt(void)
{
    generic_interrupt(&nic);
}

void nic_set_health(enum nic_health health)
{
    if (nic.memory)
        generic_set_health(&nic, health);
}

void generic_wake(struct generic_client *client)
{
    struct process *process = ((const struct endpoint *)client)->process;

    __atomic_thread_fence(__ATOMIC_SEQ_CST); /* a thread counts itself, and then reads the word */
    if (__atomic_load_n(&process->sleepers, __ATOMIC_RELAXED))
        process_wake_word(process, &client->ni.config.shared->activity);
}

static void show_page(struct space *space, uint64_t view, const volatile void *page,
                      unsigned rights)
{
    page_table_set(&space->pages, view, view + PAGE_BYTES,
                   round_down(physical_of(page), PAGE_BYTES), rights);
}

/* From here on the process talks to the NIC itself, and the kernel hears nothing of it. */
static void hand_over_mailbox(struct endpoint *endpoint, struct qk_portals_open *request)
{
    struct space *space = &endpoint->process->space;
    volatile uint32_t *doorbell = nic.doorbell ?: ethernet_begin_polling();

    show_page(space, MAILBOX_VIEW, endpoint->client.mailbox, QK_READ | QK_WRITE);
    show_page(space, DOORBELL_VIEW, doorbell, QK_READ | QK_WRITE);
    show_page(space, ADDRESS_MAP_VIEW, space->map, QK_READ);
    request->mailbox = MAILBOX_VIEW;
    request->doorbell = DOORBELL_VIEW + physical_of(doorbell) % PAGE_BYTES;
    request->address_map = ADDRESS_MAP_VIEW;
}

long nic_open(struct endpoint *endpoint, struct qk_portals_open *request)
{
    struct process *process = endpoint->process;
    enum qk_portals_role role = endpoint - process->endpoints;
    bool accelerated = process->accelerated && role == QK_ROLE_PROGRAM;
    struct ptl_ni_config config = {
        .id = {node.nid, request->id.pid},
        .uid = process->uid,
        .jid = process->jid,
        .capacity = request->capacity,
        .tables = endpoint->tables,
        .segments = (void *)((char *)endpoint->tables + ptl_table_bytes(qk_capacity(role))),
    };

    if (!nic.memory || !endpoint->tables)
        return -ENODEV;
    if (!ptl_valid_capacity(config.capacity) || config.capacity > qk_capacity(role))
        return -EINVAL;
    config.shared = space_reach(&process->space, request->shared, ptl_shared_bytes(config.capacity),
                                _Alignof(struct ptl_shared), QK_WRITE);
    if (!config.shared)
        return -EFAULT;
    config.segments_physical = physical_of(config.segments);
    struct nic_open offload = {
        .address_map = physical_of(process->space.map),
        .tables = physical_of(config.tables),
        .segments = config.segments_physical,
        .shared = physical_of(config.shared),
    };
    int result = generic_open(&nic, &endpoint->client, endpoint->mailbox, &config,
                              accelerated ? &offload : NULL);
    if (result != PTL_OK)
        return result == PTL_PID_INVALID ? -EADDRNOTAVAIL : -EBUSY;

    endpoint->is_open = true;
    *request = (struct qk_portals_open){.id = config.id, .uid = config.uid, .jid = config.jid};
    if (accelerated)
        hand_over_mailbox(endpoint, request);
    return 0;
}

/* Another thread may be in the middle of a copy, for which it holds a descriptor but no lock. */
void nic_close(struct endpoint *endpoint)
{
    if (!__atomic_exchange_n(&endpoint->is_open, false, __ATOMIC_ACQ_REL))
        return;
    tlb_await_calls(endpoint->process);
    generic_close(&nic, &endpoint->client);
    if (node.has_soft_nic && endpoint->client.accelerated)
        ethernet_end_polling();
}

static __attribute__((noinline)) long execute(struct endpoint *endpoint,
                                              const struct ptl_command *command)
{
    struct ptl_command copy = *command; /* the NIC could change the original as it is checked */
    struct ptl_region region = {0};
    uint64_t start, length;

    if (ptl_command_memory(&copy, &start, &length) != PTL_USES_NOTHING) {
        region = ptl_translate(endpoint->process->space.map, start, length);
        region.pointer = memory_at(region.buffer.address);
    }
    return generic_submit(&nic, &endpoint->client, &copy, &region);
}

long nic_submit(struct endpoint *endpoint, const struct ptl_command *command)
{
    if (!endpoint->is_open || endpoint->client.accelerated)
        return -EBADF;
    return ptl_is_request(command) ? generic_request(&nic, &endpoint->client, command)
                                   : execute(endpoint, command);
}

void nic_notify_pct(uint32_t core, const struct qk_notice *notice)
{
    struct ptl_message message = {
        .header.kind = PTL_MESSAGE_PUT,
        .header.portal = QK_NOTICE_PORTAL,
        .header.source_nid = node.nid,
        .header.source_pid = NIC_KERNEL_PID,
        .header.jid = NIC_SYSTEM_JID,
        .header.offset = core * sizeof *notice,
        .header.requested = sizeof *notice,
        .header.length = sizeof *notice,
    };

    memcpy(message.payload, notice, sizeof *notice);
    generic_deliver(&pct.endpoints[QK_ROLE_RUNTIME].client, &message);
}
