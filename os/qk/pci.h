/* As much of PCI as one device needs. The firmware has already assigned its addresses. */
#ifndef QK_PCI_H
#define QK_PCI_H

#include <stdbool.h>
#include <stdint.h>

struct pci_device {
    uint32_t address; /* bus, slot and function, as the configuration port wants them */
};

/* Finds the first such device, and lets it answer to memory accesses and make them. */
bool pci_find(uint16_t vendor, uint16_t product, struct pci_device *device);

/* The physical address of one of its memory ranges. */
uint64_t pci_range(struct pci_device device, unsigned index);

/* Has its first MSI-X interrupt write a vector to an address. Returns false if it has none. */
bool pci_route_interrupt(struct pci_device device, uint64_t address, uint8_t vector);

#endif
