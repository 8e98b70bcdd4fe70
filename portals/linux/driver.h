/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the driver's two halves, the PCI function and the device file, know of each other. */
#ifndef PORTALS_LINUX_DRIVER_H
#define PORTALS_LINUX_DRIVER_H

#include "portals/generic/generic.h"

#include <linux/miscdevice.h>

extern struct generic_nic portals_nic;
extern struct miscdevice portals_device;

#endif
