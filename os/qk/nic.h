/* The NIC's driver, and the QK's bridge to Portals. The matching itself is in portals/. */
#ifndef QK_NIC_H
#define QK_NIC_H

#include "os/qk/process.h"

/* Finds the NIC and sends its interrupts to this core. A node without one boots, but is no use. */
void nic_start(void);

void nic_interrupt(void);
void nic_set_health(enum nic_health health);

/* These two serve the calls of the same names, and return a negated errno on failure. */
long nic_open(struct endpoint *endpoint, struct qk_portals_open *request);
long nic_submit(struct endpoint *endpoint, const struct ptl_command *command);

/* Does nothing to an endpoint that is not open. */
void nic_close(struct endpoint *endpoint);

void nic_notify_pct(uint32_t core, const struct qk_notice *notice);

#endif
