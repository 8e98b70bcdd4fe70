/* An Ethernet card, as its driver offers it. A node uses one. Only core 0 receives. */
#ifndef QK_ETHERNET_CARD_H
#define QK_ETHERNET_CARD_H

#include "os/lib/dhcp.h"
#include "os/qk/pci.h"

#define CARD_RING         256 /* buffers each way */
#define CARD_BUFFER_BYTES 2048UL

struct card {
    const char *name;

    /* Returns false if the device is not this driver's. Otherwise it reads the address, no more. */
    bool (*probe)(struct pci_device device, uint8_t mac[MAC_BYTES]);

    /* Starts the device that was probed last. Returns NULL, or why it cannot be used. */
    const char *(*start)(struct pci_device device);

    /* The oldest frame that has come, or NULL. It stays until it is released. */
    const uint8_t *(*peek)(size_t *size);
    void (*release)(void);

    /* Where to write a frame, or NULL while all buffers are in use; and then sending it. */
    uint8_t *(*claim)(void);
    void (*send)(size_t size);

    /* Once this has allowed it, the next frame to come raises VECTOR_ETHERNET. */
    void (*allow_interrupt)(bool allowed);
};

extern const struct card e1000e_card, virtio_net_card;

#endif
