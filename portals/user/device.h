/* The Linux driver's interface, shared with the library. One open file is one network interface. */
#ifndef PORTALS_USER_DEVICE_H
#define PORTALS_USER_DEVICE_H

#include "portals/core/command.h"

#include <linux/ioctl.h>

#define PTL_DEVICE_PATH "/dev/portals"

struct ptl_device_open {
    uint64_t shared; /* the address of a zeroed struct ptl_shared, page-aligned */
    uint32_t capacity;
    ptl_process_id_t id; /* with the pid that is wanted; this and the rest come back */
    ptl_uid_t uid;
    ptl_jid_t jid;
};

struct ptl_device_wait {
    uint32_t activity;  /* sleep while the shared word still has this value */
    int64_t timeout_ns; /* negative for none */
};

/* The library's requests. Those from 0x80 up are left for the node's daemon. */

/* Fails with EADDRNOTAVAIL if the pid cannot be had. */
#define PTL_DEVICE_OPEN _IOWR('P', 1, struct ptl_device_open)

/* Returns a Portals result or PTL_MAILBOX_FULL. */
#define PTL_DEVICE_SUBMIT _IOW('P', 2, struct ptl_command)

#define PTL_DEVICE_WAIT _IOW('P', 3, struct ptl_device_wait)

/* The argument is a value of `activity`: the file polls as readable while the word differs. */
#define PTL_DEVICE_WATCH _IO('P', 4)

#endif
