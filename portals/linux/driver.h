/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the driver's parts, the two kinds of NIC and the device file, know of each other. */
#ifndef PORTALS_LINUX_DRIVER_H
#define PORTALS_LINUX_DRIVER_H

#include "portals/generic/generic.h"

#include <linux/jump_label.h>
#include <linux/miscdevice.h>

#define INTERRUPT_CORE 0

extern struct generic_nic portals_nic;
extern struct miscdevice portals_device;
DECLARE_STATIC_KEY_FALSE(portals_on_ethernet);

/* Fills in `portals_nic`, and returns once a gateway has given the node its nid. */
int ethernet_start(const char *key, const char *image);

/* Does what the soft NIC could not while interrupts were off. */
void ethernet_catch_up(void);

/* These two go around every call of generic mode. */
static __always_inline void enter_generic(void)
{
    local_irq_disable();
}

static __always_inline void leave_generic(void)
{
    local_irq_enable();
    if (static_branch_unlikely(&portals_on_ethernet))
        ethernet_catch_up();
}

#endif
