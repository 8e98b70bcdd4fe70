/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The requests that the node's daemon makes of the driver. Each needs CAP_SYS_ADMIN. */
#ifndef PORTALS_LINUX_CONTROL_H
#define PORTALS_LINUX_CONTROL_H

#include "portals/user/device.h"

/* Makes the caller the node's system process: its interface gets NIC_SYSTEM_PID. Gives the nid. */
#define PTL_DEVICE_CLAIM _IO('P', 0x80)

/* Tells the NIC that the node awaits jobs. */
#define PTL_DEVICE_READY _IO('P', 0x81)

/* The argument is the job id of other processes' new interfaces. NIC_SYSTEM_JID admits none. */
#define PTL_DEVICE_ADMIT _IO('P', 0x82)

/* The argument is a place among the node's ranks. Its pid is kept for the caller's process group.
 */
#define PTL_DEVICE_PLACE _IO('P', 0x83)

#endif
