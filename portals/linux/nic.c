// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The module's start, and the emulated NIC. A node keeps its NIC until it is switched off. */
#include "portals/linux/driver.h"

#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/panic.h>
#include <linux/pci.h>

struct generic_nic portals_nic;

static char *key, *image;
module_param(key, charp, 0);
MODULE_PARM_DESC(key, "The machine's key, which has the node use Ethernet");
module_param(image, charp, 0);
MODULE_PARM_DESC(image, "What the node tells a gateway that it runs");

static irqreturn_t on_interrupt(int irq, void *nic)
{
    generic_interrupt(nic);
    return IRQ_HANDLED;
}

/*
 * The exact clock stops a node for good when it hears of its panic. So it hears from the hook that
 * blinks a keyboard's lights, which unlike a panic notifier runs after the console is flushed.
 */
static long after_panic(int state)
{
    generic_set_health(&portals_nic, NIC_HOST_PANICKED);
    return 0;
}

/* The mailboxes are ordinary memory behind a BAR, so they are mapped cached. */
static int map_nic(struct pci_dev *pci)
{
    struct device *device = &pci->dev;
    void __iomem *registers = pcim_iomap(pci, NIC_REGISTER_BAR, 0);
    unsigned long host =
        devm_get_free_pages(device, GFP_KERNEL | __GFP_ZERO, get_order(sizeof(struct nic_host)));

    if (!registers || !host)
        return -ENOMEM;
    if (pci_resource_len(pci, NIC_MEMORY_BAR) < NIC_MEMORY_BYTES)
        return -ENODEV;
    portals_nic.doorbell = (uint32_t __force *)(registers + NIC_DOORBELL_OFFSET);
    portals_nic.host = (struct nic_host *)host;
    portals_nic.memory = devm_memremap(device, pci_resource_start(pci, NIC_MEMORY_BAR),
                                       NIC_MEMORY_BYTES, MEMREMAP_WB);
    return PTR_ERR_OR_ZERO(portals_nic.memory);
}

static int connect_interrupt(struct pci_dev *pci)
{
    int error = pci_alloc_irq_vectors(pci, 1, 1, PCI_IRQ_MSIX);
    int irq;

    if (error < 0)
        return error;
    irq = pci_irq_vector(pci, 0);
    error = irq_set_affinity(irq, cpumask_of(INTERRUPT_CORE));
    if (error)
        return error;
    return devm_request_irq(&pci->dev, irq, on_interrupt, IRQF_NO_DEBUG, KBUILD_MODNAME,
                            &portals_nic);
}

static int start_nic(void)
{
    bool is_started;

    enter_generic();
    is_started = generic_start(&portals_nic, virt_to_phys(portals_nic.host));
    leave_generic();
    return is_started ? misc_register(&portals_device) : -ENODEV;
}

static int probe(struct pci_dev *pci, const struct pci_device_id *id)
{
    int error = portals_nic.memory ? -EBUSY : pcim_enable_device(pci);

    if (error)
        return error;
    pci_set_master(pci); /* without which MSI-X interrupts are lost */
    error = map_nic(pci) ?: connect_interrupt(pci) ?: start_nic();
    if (error)
        return error;
    panic_blink = after_panic;
    return 0;
}

static const struct pci_device_id ids[] = {{PCI_DEVICE(NIC_PCI_VENDOR, NIC_PCI_DEVICE)}, {}};

static struct pci_driver driver = {
    .name = KBUILD_MODNAME,
    .id_table = ids,
    .probe = probe,
    .driver.suppress_bind_attrs = true,
};

/* There is no exit: the NIC cannot be told to forget its ring of events. */
static int __init portals_init(void)
{
    if (key)
        return ethernet_start(key, image) ?: start_nic();
    return pci_register_driver(&driver);
}

module_init(portals_init);

MODULE_DEVICE_TABLE(pci, ids);
MODULE_DESCRIPTION("Portals 3.3 in generic mode");
MODULE_LICENSE("Dual MIT/GPL");
