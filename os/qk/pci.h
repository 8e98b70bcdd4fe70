/* As much of PCI as a NIC needs. The firmware has already assigned its addresses. */
#ifndef QK_PCI_H
#define QK_PCI_H

#include <stdbool.h>
#include <stdint.h>

#define PCI_CLASS_ETHERNET 0x0200

struct pci_device {
    uint32_t address; /* bus, slot and function, as the configuration port wants them */
    uint16_t vendor, product, class;
};

/* Moves on to the next device of the first PCI segment. Begin with zeros. */
bool pci_next(struct pci_device *device);

/* Lets it answer to memory accesses. */
void pci_enable(struct pci_device device);

/* Turns off the power saving of its PCI Express link. */
void pci_keep_link_awake(struct pci_device device);

/* A word of its configuration. */
uint32_t pci_read(struct pci_device device, unsigned offset);

/* The offset of its next capability of a kind, after another or after 0. 0 if it has no more. */
unsigned pci_capability(struct pci_device device, uint8_t kind, unsigned after);

/* The physical address of one of its memory ranges. */
uint64_t pci_range(struct pci_device device, unsigned index);

/* Each lets it reach memory, and sends its first interrupt to this core; or else returns false. */
bool pci_use_msix(struct pci_device device, uint8_t vector);
bool pci_use_msi(struct pci_device device, uint8_t vector);

#endif
