/*
 * The bridge on the service node, which has no NIC: the process runs the firmware itself, with its
 * own memory for the host's and a socket to the fabric for the wire. Messages therefore move only
 * while it is inside a Portals call.
 */
#include "portals/firmware/firmware.h"
#include "portals/user/library.h"
#include "portals/user/service_link.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define NS_PER_MS        1000000
#define NS_PER_S         1000000000LL
#define GREETING_MS      10000 /* how long the fabric may take to answer */
#define FAREWELL_NS      (2 * NS_PER_S)
#define USER_ADDRESS_END (1ULL << 47)

static struct service_nic {
    struct nic_memory memory;
    struct nic_host host;
    struct ptl_address_map address_map;
    struct firmware *firmware;
    void *tables, *segments;
    int socket; /* -1 once the fabric is gone */
    uint64_t deadline;
    bool is_exact, holds_clock;
    uint32_t received, received_when_idle; /* packets; the second as last told to the fabric */
    bool awaits_reading;
    struct ptl_clock_reading reading;
} * nic;

static void *own_memory(void *context, uint64_t address, uint64_t length)
{
    (void)context, (void)length;
    return (void *)address;
}

static void no_interrupt(void *context)
{
    (void)context;
}

/* The fabric never blocks, so this does not for long. If it is gone, the next read will say so. */
static void send_datagram(const void *bytes, size_t size)
{
    while (send(nic->socket, bytes, size, MSG_NOSIGNAL) < 0 && errno == EINTR)
        continue;
}

static void transmit(void *context, const struct wire_packet *packet)
{
    (void)context;
    send_datagram(packet, wire_size(packet));
}

/* Lets the exact clock go on, which has stood still since the last packet was sent here. */
static void report_idle(void)
{
    if (!nic->is_exact || nic->received_when_idle == nic->received)
        return;
    nic->received_when_idle = nic->received;
    send_datagram(&(struct service_note){SERVICE_IDLE, nic->received}, sizeof(struct service_note));
}

/* By the exact clock nothing may be sent again just because the host is slow, so time stands still.
 */
static void run_firmware(void)
{
    nic->deadline = firmware_run(nic->firmware, nic->is_exact ? 0 : ptl_host_now());
    if (nic->is_exact)
        nic->deadline = FIRMWARE_IDLE;
    if (nic->socket < 0 && !firmware_is_quiet(nic->firmware))
        firmware_lose_peer(nic->firmware, PTL_NID_ANY, NIC_LOST_FABRIC);
}

static void service_progress(void)
{
    struct wire_packet packet;

    for (int i = 0; i < WIRE_WINDOW && nic->socket >= 0; i++) {
        ssize_t size = recv(nic->socket, &packet, sizeof packet, MSG_DONTWAIT);

        if (size < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        if (size == sizeof nic->reading) {
            memcpy(&nic->reading, &packet, sizeof nic->reading);
            nic->awaits_reading = false;
        } else if (size > 0) {
            nic->received++;
            firmware_receive(nic->firmware, &packet, size);
        } else {
            close(nic->socket);
            nic->socket = -1;
            firmware_lose_peer(nic->firmware, PTL_NID_ANY, NIC_LOST_FABRIC);
        }
    }
    run_firmware();
}

/* Shortens a time-out to the firmware's next deadline. */
static int64_t until_due(int64_t timeout_ns)
{
    if (nic->deadline == FIRMWARE_IDLE)
        return timeout_ns;
    uint64_t now = ptl_host_now();
    int64_t left = nic->deadline > now ? (int64_t)(nic->deadline - now) : 0;

    return timeout_ns >= 0 && timeout_ns < left ? timeout_ns : left;
}

static void service_sleep(uint32_t activity, int64_t timeout_ns)
{
    int64_t limit = until_due(timeout_ns);
    struct timespec time = {limit / NS_PER_S, limit % NS_PER_S};

    if (ptl_activity() != activity)
        return;
    report_idle();
    ppoll(&(struct pollfd){.fd = nic->socket, .events = POLLIN}, 1, limit < 0 ? NULL : &time, NULL);
}

static int service_watch(uint32_t activity, int *timeout_ms)
{
    int64_t limit = until_due(PTL_NO_LIMIT);

    (void)activity;
    if (!nic->holds_clock && !ptl_has_unread_event())
        report_idle();
    *timeout_ms = limit < 0 ? -1 : (int)((limit + NS_PER_MS - 1) / NS_PER_MS);
    return nic->socket;
}

static int service_submit(const struct ptl_command *command)
{
    int result = ptl_post_to_mailbox(command);

    run_firmware();
    return result;
}

/* Returns a socket, having read the fabric's greeting from it, or -1. */
static int connect_to_fabric(const char *path, struct service_greeting *greeting)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (!path || strlen(path) >= sizeof address.sun_path)
        return -1;
    memcpy(address.sun_path, path, strlen(path));
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, GREETING_MS) == 1 &&
        recv(fd, greeting, sizeof *greeting, 0) == sizeof *greeting)
        return fd;
    close(fd);
    return -1;
}

/* Does a kernel's part: starts the NIC, and opens the process's mailbox as an accelerated one. */
static void open_mailbox(uint32_t mailbox)
{
    struct nic_mailbox *control = &nic->memory.mailboxes[NIC_CONTROL_MAILBOX];
    struct nic_command *command = nic_next_command(control);

    command->host = (uint64_t)&nic->host;
    nic_post(control, command, NIC_START);
    nic->address_map.low_start = PTL_PAGE_BYTES;
    nic->address_map.low_end = nic->address_map.high_end = USER_ADDRESS_END;
    ptl_library.uid = getuid();
    ptl_library.jid = NIC_SYSTEM_JID;
    ptl_library.mailbox = &nic->memory.mailboxes[mailbox];
    ptl_library.address_map = &nic->address_map;
    command = nic_next_command(control);
    command->open = (struct nic_open){
        .mailbox = mailbox,
        .pid = ptl_library.id.pid,
        .uid = ptl_library.uid,
        .jid = NIC_SYSTEM_JID,
        .capacity = ptl_library.settings.capacity,
        .address_map = (uint64_t)&nic->address_map,
        .tables = (uint64_t)nic->tables,
        .segments = (uint64_t)nic->segments,
        .shared = (uint64_t)ptl_library.shared,
    };
    nic_post(control, command, NIC_OPEN);
    run_firmware();
}

static void free_nic(void)
{
    if (nic->socket >= 0)
        close(nic->socket);
    free(nic->firmware);
    free(nic->tables);
    free(nic->segments);
    ptl_host_free(nic, sizeof *nic);
}

static int service_open(ptl_interface_t interface, ptl_pid_t pid)
{
    uint32_t mailbox = NIC_SYSTEM_MAILBOX + (interface != PTL_IFACE_SYSTEM);
    struct service_greeting greeting;

    if (pid == PTL_PID_ANY)
        pid = nic_usual_pid(mailbox);
    if (pid != nic_usual_pid(mailbox) && !nic_is_well_known(pid))
        return PTL_PID_INVALID;
    nic = ptl_host_allocate(sizeof *nic);
    if (!nic)
        return PTL_NO_SPACE;
    nic->firmware = calloc(1, firmware_bytes());
    nic->tables = malloc(ptl_table_bytes(ptl_library.settings.capacity));
    nic->segments = malloc(ptl_segment_bytes(ptl_library.settings.capacity));
    nic->socket = connect_to_fabric(getenv(PTL_FABRIC_VARIABLE), &greeting);
    if (nic->socket < 0 || !nic->firmware || !nic->tables || !nic->segments) {
        int result = nic->socket < 0 ? PTL_IFACE_INVALID : PTL_NO_SPACE;

        free_nic();
        return result;
    }
    struct firmware_platform platform = {
        .nid = greeting.nid,
        .epoch = 1,
        .memory = &nic->memory,
        .host_memory = own_memory,
        .interrupt = no_interrupt,
        .transmit = transmit,
    };
    ptl_library.id = (ptl_process_id_t){greeting.nid, pid};
    ptl_library.sleeps = true;
    nic->is_exact = greeting.is_exact;
    nic->received = 1; /* the greeting */
    firmware_start(nic->firmware, &platform);
    open_mailbox(mailbox);
    return PTL_OK;
}

/* The NIC goes with the process, so what was sent gets a little time to arrive. */
static void service_close(void)
{
    uint64_t deadline = ptl_host_now() + FAREWELL_NS;

    for (service_progress(); !firmware_is_quiet(nic->firmware) && ptl_host_now() < deadline;
         service_progress())
        service_sleep(ptl_activity(), NS_PER_MS);
    free_nic();
}

const struct ptl_bridge ptl_service_bridge = {
    .open = service_open,
    .close = service_close,
    .submit = service_submit,
    .sleep = service_sleep,
    .progress = service_progress,
    .watch = service_watch,
};

static bool enter_service(void)
{
    if (ptl_enter(PTL_FAIL) != PTL_OK)
        return false;
    return ptl_library.settings.bridge == &ptl_service_bridge || ptl_leave(false);
}

void PtlHoldClock(bool hold)
{
    if (!enter_service())
        return;
    nic->holds_clock = hold;
    ptl_leave(PTL_OK);
}

bool PtlReadClock(struct ptl_clock_reading *reading)
{
    if (!enter_service())
        return false;
    nic->awaits_reading = true;
    if (nic->is_exact)
        send_datagram(&(struct service_note){SERVICE_READ_CLOCK, 0}, sizeof(struct service_note));
    while (nic->is_exact && nic->awaits_reading && nic->socket >= 0) {
        poll(&(struct pollfd){.fd = nic->socket, .events = POLLIN}, 1, -1);
        service_progress();
    }
    *reading = nic->reading;
    return ptl_leave(!nic->awaits_reading);
}
