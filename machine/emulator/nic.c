/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * The NIC of an exact node. To the guest it is ivshmem-doorbell. But its doorbell only notes the
 * time, and its interrupt comes at the time that the fabric names.
 */
#include "qemu/osdep.h"

#include "hw/boards.h"
#include "hw/pci/msix.h"
#include "hw/pci/pci.h"
#include "hw/qdev-properties.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/memalign.h"
#include "qemu/module.h"

#include "lockstep.h"

#define PRODUCT_IVSHMEM 0x1110
#define REGISTER_BYTES  0x100
#define DOORBELL_OFFSET 12

enum {
    REGISTER_BAR,
    INTERRUPT_BAR,
    MEMORY_BAR
};

#define TYPE_CNW_NIC "cnw-nic"
OBJECT_DECLARE_SIMPLE_TYPE(CnwNic, CNW_NIC)

struct CnwNic {
    PCIDevice pci;
    struct lockstep_settings settings;
    MemoryRegion registers, memory;
    uint8_t *bytes;
    struct lockstep_board *board;
    uint32_t node;
};

struct lockstep_settings lockstep_settings = {.instruction_ps = 1000};
static CnwNic *the_nic;

void nic_interrupt(void)
{
    if (msix_enabled(&the_nic->pci))
        msix_notify(&the_nic->pci, 0);
}

struct lockstep_board *nic_board(uint32_t *node)
{
    *node = the_nic->node;
    return the_nic->board;
}

static uint64_t read_register(void *nic, hwaddr offset, unsigned size)
{
    return 0;
}

static void write_register(void *nic, hwaddr offset, uint64_t value, unsigned size)
{
    if (offset == DOORBELL_OFFSET)
        node_ring();
}

static const MemoryRegionOps register_operations = {
    .read = read_register,
    .write = write_register,
    .endianness = DEVICE_LITTLE_ENDIAN,
};

static void *map_shared(int fd, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool join_fabric(CnwNic *nic)
{
    int fds[2];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fds)];
    struct iovec number = {&nic->node, sizeof nic->node};
    struct msghdr message = {.msg_iov = &number,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};

    if (recvmsg(nic->settings.socket, &message, MSG_WAITALL) != sizeof nic->node ||
        message.msg_controllen != sizeof control || nic->node >= LOCKSTEP_NODES)
        return false;
    memcpy(fds, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof fds);
    nic->board = map_shared(fds[0], sizeof *nic->board);
    nic->bytes = map_shared(fds[1], LOCKSTEP_NIC_BYTES);
    return nic->board && nic->bytes;
}

/* A kernel reads just the first word before it rings, and there the snapshot is taken. */
static void stand_alone(CnwNic *nic)
{
    nic->bytes = memset(qemu_memalign(qemu_real_host_page_size(), LOCKSTEP_NIC_BYTES), 0,
                        LOCKSTEP_NIC_BYTES);
    stl_le_p(nic->bytes, LOCKSTEP_NIC_MAGIC);
}

static void realize(PCIDevice *pci, Error **errp)
{
    CnwNic *nic = CNW_NIC(pci);
    const struct lockstep_settings *settings = &nic->settings;

    if (!settings->instruction_ps || !settings->quantum || !settings->save == !settings->load) {
        error_setg(errp, "cnw-nic needs instruction-ps, quantum, and one of save and load");
        return;
    }
    if (current_machine->smp.cpus > LOCKSTEP_CORES) {
        error_setg(errp, "an exact node has at most %d cores", LOCKSTEP_CORES);
        return;
    }
    if (settings->save) {
        stand_alone(nic);
    } else if (!join_fabric(nic)) {
        error_setg(errp, "cnw-nic has no exact fabric at its socket");
        return;
    }
    if (msix_init_exclusive_bar(pci, 1, INTERRUPT_BAR, errp))
        return;
    msix_vector_use(pci, 0);
    memory_region_init_io(&nic->registers, OBJECT(nic), &register_operations, nic,
                          "cnw-nic-registers", REGISTER_BYTES);
    memory_region_init_ram_ptr(&nic->memory, OBJECT(nic), "cnw-nic-memory", LOCKSTEP_NIC_BYTES,
                               nic->bytes);
    pci_register_bar(pci, REGISTER_BAR, PCI_BASE_ADDRESS_SPACE_MEMORY, &nic->registers);
    pci_register_bar(pci, MEMORY_BAR, PCI_BASE_ADDRESS_MEM_PREFETCH | PCI_BASE_ADDRESS_MEM_TYPE_64,
                     &nic->memory);
    lockstep_settings = *settings;
    the_nic = nic;
}

static const VMStateDescription saved_state = {
    .name = TYPE_CNW_NIC,
    .fields = (VMStateField[]){VMSTATE_PCI_DEVICE(pci, CnwNic), VMSTATE_MSIX(pci, CnwNic),
                               VMSTATE_BUFFER_POINTER_UNSAFE(bytes, CnwNic, 0, LOCKSTEP_NIC_BYTES),
                               VMSTATE_END_OF_LIST()},
};

#define STALL_PARAMETER(name) DEFINE_PROP_UINT32(#name, CnwNic, settings.stalls.name, 1)

static Property properties[] = {
    DEFINE_PROP_UINT32("instruction-ps", CnwNic, settings.instruction_ps, 0),
    DEFINE_PROP_UINT32("quantum", CnwNic, settings.quantum, 0),
    DEFINE_PROP_INT32("socket", CnwNic, settings.socket, -1),
    DEFINE_PROP_STRING("save", CnwNic, settings.save),
    DEFINE_PROP_STRING("load", CnwNic, settings.load),
    DEFINE_PROP_BOOL("node_model", CnwNic, settings.node_model, false),
    STALL_PARAMETER(small_tlb_entries),
    STALL_PARAMETER(large_tlb_entries),
    STALL_PARAMETER(tlb_miss_ns),
    STALL_PARAMETER(private_cache_kb),
    STALL_PARAMETER(shared_cache_kb),
    STALL_PARAMETER(shared_cache_ns),
    STALL_PARAMETER(memory_ns),
    STALL_PARAMETER(bus_mb_per_s),
    STALL_PARAMETER(overlap_percent),
    STALL_PARAMETER(trap_ns),
    STALL_PARAMETER(interrupt_ns),
    DEFINE_PROP_STRING("profile", CnwNic, settings.profile.file),
    DEFINE_PROP_UINT64("from", CnwNic, settings.profile.from.place, 0),
    DEFINE_PROP_UINT64("from-entries", CnwNic, settings.profile.from.entries, 0),
    DEFINE_PROP_UINT64("to", CnwNic, settings.profile.to.place, 0),
    DEFINE_PROP_UINT64("to-entries", CnwNic, settings.profile.to.entries, 0),
    DEFINE_PROP_END_OF_LIST(),
};

static void describe_class(ObjectClass *class, void *unused)
{
    PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

    pci->realize = realize;
    pci->vendor_id = PCI_VENDOR_ID_REDHAT_QUMRANET;
    pci->device_id = PRODUCT_IVSHMEM;
    pci->class_id = PCI_CLASS_MEMORY_RAM;
    DEVICE_CLASS(class)->vmsd = &saved_state;
    device_class_set_props(DEVICE_CLASS(class), properties);
}

static const TypeInfo types[] = {{
    .name = TYPE_CNW_NIC,
    .parent = TYPE_PCI_DEVICE,
    .instance_size = sizeof(CnwNic),
    .class_init = describe_class,
    .interfaces = (InterfaceInfo[]){{INTERFACE_CONVENTIONAL_PCI_DEVICE}, {NULL}},
}};

DEFINE_TYPES(types)
