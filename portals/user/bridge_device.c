/* The bridge on a Linux compute node: an ioctl to the driver for each command. */
#include "portals/user/device.h"
#include "portals/user/library.h"
#include "portals/user/qk_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int device = -1;

static int device_open(ptl_interface_t interface, ptl_pid_t pid)
{
    struct ptl_device_open request = {
        .shared = (uint64_t)ptl_library.shared,
        .capacity = ptl_library.settings.capacity,
        .id.pid = pid,
    };

    (void)interface;
    device = open(PTL_DEVICE_PATH, O_RDWR | O_CLOEXEC);
    if (device < 0)
        return PTL_IFACE_INVALID;
    if (ioctl(device, PTL_DEVICE_OPEN, &request) != 0) {
        int result = errno == EADDRNOTAVAIL ? PTL_PID_INVALID : PTL_NO_SPACE;

        close(device);
        return result;
    }
    ptl_library.id = request.id;
    ptl_library.uid = request.uid;
    ptl_library.jid = request.jid;
    return PTL_OK;
}

static void device_close(void)
{
    close(device);
}

/* As on CNW, the trap is made here, without the C library's wrapper. */
static int device_submit(const struct ptl_command *command)
{
    long result = qk_call(SYS_ioctl, device, PTL_DEVICE_SUBMIT, (long)command, 0);

    return result < 0 ? PTL_FAIL : (int)result;
}

static void device_sleep(uint32_t activity, int64_t timeout_ns)
{
    ioctl(device, PTL_DEVICE_WAIT, &(struct ptl_device_wait){activity, timeout_ns});
}

static int device_watch(uint32_t activity, int *timeout_ms)
{
    ioctl(device, PTL_DEVICE_WATCH, (unsigned long)activity);
    *timeout_ms = -1;
    return device;
}

const struct ptl_bridge ptl_device_bridge = {
    .open = device_open,
    .close = device_close,
    .submit = device_submit,
    .sleep = device_sleep,
    .watch = device_watch,
};
