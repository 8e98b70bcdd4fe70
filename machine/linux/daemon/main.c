/*
 * The Linux node's daemon, which is init and the PCT's counterpart. It sleeps until yod or a job's
 * shepherd has something to say. If it fails, the kernel panics, and the fabric tells of that.
 */
#include "machine/linux/daemon/ethernet.h"
#include "machine/linux/daemon/job.h"
#include "machine/linux/support.h"
#include "portals/linux/control.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#define HIGHEST_PRIORITY (-20)

static void mount_kernel_views(void)
{
    const char *const views[][2] = {{"proc", "/proc"}, {"sysfs", "/sys"}, {"devtmpfs", "/dev"}};

    for (size_t i = 0; i < COUNT_OF(views); i++) {
        mkdir(views[i][1], ACCESSPERMS);
        must(mount(views[i][0], views[i][1], views[i][0], 0, NULL), "mount %s", views[i][1]);
    }
}

/* The console is a log file, which needs no carriage returns. */
static void use_plain_console(void)
{
    struct termios console;

    if (tcgetattr(STDERR_FILENO, &console) < 0)
        return;
    console.c_oflag &= ~OPOST;
    tcsetattr(STDERR_FILENO, TCSANOW, &console);
}

/* A node that has a key is on Ethernet, where this waits for a gateway. */
static void load_portals(void)
{
    const char *key = getenv("cnw_key"), *image = getenv("cnw_image");
    char settings[LINE_MAX] = "";

    if (key) {
        start_ethernet();
        snprintf(settings, sizeof settings, "key=%s image=%s", key, image ?: "0000000000000000");
    }
    load_module("/portals.ko", settings);
}

/* A job's helpers inherit this: a rank that polls on their core must not keep them waiting. */
static void take_precedence(void)
{
    bind_to_cores(HOUSEKEEPING_CORE, 1);
    must(setpriority(PRIO_PROCESS, 0, HIGHEST_PRIORITY), "raise the priority");
    write_setting("/proc/self/oom_score_adj", "-1000");
}

static void take_name(unsigned nid)
{
    char name[HOST_NAME_MAX];

    snprintf(name, sizeof name, "nid%05u", nid);
    must(sethostname(name, strlen(name)), "take the name %s", name);
}

static _Noreturn void serve(ptl_handle_ni_t ni, ptl_handle_eq_t eq)
{
    for (;;) {
        struct pollfd watches[] = {{0}, {.fd = job_socket(), .events = POLLIN}};
        ptl_event_t event;

        await_events(ni, watches, COUNT_OF(watches));
        if (watches[1].revents)
            job_hear_shepherd();
        while (take_event(eq, &event))
            agent_handle(&event);
    }
}

int main(void)
{
    struct configuration configuration;
    ptl_handle_ni_t ni;
    ptl_handle_eq_t eq;
    unsigned nid;
    int driver;

    use_plain_console();
    mount_kernel_views();
    take_precedence();
    load_portals();
    if (access("/dev/fuse", F_OK) < 0) /* some kernels have it built in */
        load_module("/fuse.ko", "");
    driver = (int)must(open(PTL_DEVICE_PATH, O_RDWR | O_CLOEXEC), "open " PTL_DEVICE_PATH);
    nid = must(ioctl(driver, PTL_DEVICE_CLAIM), "claim the node");
    take_name(nid);
    configuration = configure();

    ni = open_portals();
    must_portals(PtlEQAlloc(ni, AGENT_EVENTS, PTL_EQ_HANDLER_NONE, &eq), "make an event queue");
    must_portals(agent_start(ni, eq, job_service(&configuration, driver)), "start the agent");
    dprintf(STDERR_FILENO, "init: node %u awaits jobs, with %u cores, as %s\n", nid,
            configuration.cores, configuration.is_tuned ? "cnl-tuned" : "cnl");
    must(ioctl(driver, PTL_DEVICE_READY), "announce the node");
    serve(ni, eq);
}
