#include "portals/user/service_nic.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define GREETING_MS      10000 /* how long the fabric may take to answer */
#define USER_ADDRESS_END (1ULL << 47)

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
static void send_datagram(const struct service_nic *nic, const void *bytes, size_t size)
{
    while (send(nic->socket, bytes, size, MSG_NOSIGNAL) < 0 && errno == EINTR)
        continue;
}

static void transmit(void *context, const struct wire_packet *packet)
{
    send_datagram(context, packet, wire_size(packet));
}

static void send_note(const struct service_nic *nic, enum service_note_kind kind)
{
    send_datagram(nic, &(struct service_note){kind, nic->received}, sizeof(struct service_note));
}

void service_nic_report_idle(struct service_nic *nic)
{
    if (!nic->is_exact || nic->received_when_idle == nic->received)
        return;
    nic->received_when_idle = nic->received;
    send_note(nic, SERVICE_IDLE);
}

/* By the exact clock time stands still, or a slow host would have packets sent again. */
void service_nic_run(struct service_nic *nic)
{
    nic->deadline = firmware_run(nic->firmware, nic->is_exact ? 0 : ptl_host_now());
    if (nic->is_exact)
        nic->deadline = FIRMWARE_IDLE;
    while (nic->socket < 0 && !firmware_is_quiet(nic->firmware)) {
        firmware_lose_peer(nic->firmware, PTL_NID_ANY, NIC_LOST_FABRIC);
        firmware_run(nic->firmware, 0); /* commands may have been waiting for room */
        nic->deadline = FIRMWARE_IDLE;
    }
}

void service_nic_progress(struct service_nic *nic)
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
    service_nic_run(nic);
}

int64_t service_nic_until_due(const struct service_nic *nic, int64_t timeout_ns)
{
    if (nic->deadline == FIRMWARE_IDLE)
        return timeout_ns;
    uint64_t now = ptl_host_now();
    int64_t left = nic->deadline > now ? (int64_t)(nic->deadline - now) : 0;

    return timeout_ns >= 0 && timeout_ns < left ? timeout_ns : left;
}

bool service_nic_read_clock(struct service_nic *nic, struct ptl_clock_reading *reading)
{
    nic->awaits_reading = true;
    if (nic->is_exact)
        send_note(nic, SERVICE_READ_CLOCK);
    while (nic->is_exact && nic->awaits_reading && nic->socket >= 0) {
        poll(&(struct pollfd){.fd = nic->socket, .events = POLLIN}, 1, -1);
        service_nic_progress(nic);
    }
    *reading = nic->reading;
    return !nic->awaits_reading;
}

/* This and the next return a socket, having read the fabric's greeting from it, or -1. */
static int connect_to_fabric(struct service_greeting *greeting)
{
    const char *path = getenv(PTL_FABRIC_VARIABLE);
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

/* Several processes may have inherited the socket. It is the one's that finds the greeting. */
static int take_reserved_socket(struct service_greeting *greeting)
{
    const char *number = getenv(SERVICE_SOCKET_VARIABLE);
    int fd = number ? (int)strtol(number, NULL, 10) : -1;
    int flags = MSG_DONTWAIT | MSG_TRUNC; /* the second gives a datagram's whole size */
    int type;

    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 ||
        type != SOCK_SEQPACKET ||
        recv(fd, greeting, sizeof *greeting, flags | MSG_PEEK) != sizeof *greeting ||
        recv(fd, greeting, sizeof *greeting, flags) != sizeof *greeting)
        return -1;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

static void give_order(struct service_nic *nic, struct nic_command order,
                       enum nic_operation operation)
{
    struct nic_mailbox *control = &nic->memory.mailboxes[NIC_CONTROL_MAILBOX];
    struct nic_command *command = nic_next_command(control);

    *command = order;
    nic_post(control, command, operation);
    service_nic_run(nic);
}

static void start_firmware(struct service_nic *nic, const struct service_greeting *greeting)
{
    struct firmware_platform platform = {
        .nid = greeting->nid,
        .epoch = 1,
        .memory = &nic->memory,
        .context = nic,
        .host_memory = own_memory,
        .interrupt = no_interrupt,
        .transmit = transmit,
        .limits = {.timeout_ns = greeting->timeout_ns, .payload_bytes = greeting->payload_bytes},
    };

    nic->nid = greeting->nid;
    nic->is_exact = greeting->is_exact;
    nic->received = 1; /* the greeting */
    nic->address_map.low_start = PTL_PAGE_BYTES;
    nic->address_map.low_end = nic->address_map.high_end = USER_ADDRESS_END;
    firmware_start(nic->firmware, &platform);
    give_order(nic, (struct nic_command){.host = (uint64_t)&nic->host}, NIC_START);
}

int service_nic_start(struct service_nic **made, bool takes_reserved)
{
    struct service_nic *nic = ptl_host_allocate(sizeof *nic);
    struct service_greeting greeting;

    if (!nic)
        return PTL_NO_SPACE;
    nic->socket = -1;
    nic->firmware = calloc(1, firmware_bytes());
    if (nic->firmware && takes_reserved)
        nic->socket = take_reserved_socket(&greeting);
    if (nic->firmware && nic->socket < 0)
        nic->socket = connect_to_fabric(&greeting);
    if (nic->socket < 0) {
        int result = nic->firmware ? PTL_IFACE_INVALID : PTL_NO_SPACE;

        service_nic_free(nic);
        return result;
    }
    start_firmware(nic, &greeting);
    *made = nic;
    return PTL_OK;
}

static void free_tables(struct service_nic *nic)
{
    free(nic->tables);
    free(nic->segments);
    nic->tables = nic->segments = NULL;
}

void service_nic_free(struct service_nic *nic)
{
    if (nic->socket >= 0)
        close(nic->socket);
    free_tables(nic);
    free(nic->firmware);
    ptl_host_free(nic, sizeof *nic);
}

/* The mailbox is an accelerated one. */
int service_nic_open(struct service_nic *nic, uint32_t mailbox, ptl_pid_t pid)
{
    uint32_t capacity = ptl_library.settings.capacity;

    if (pid == PTL_PID_ANY)
        pid = nic_usual_pid(mailbox);
    if (pid != nic_usual_pid(mailbox) && !nic_is_well_known(pid))
        return PTL_PID_INVALID;
    nic->tables = malloc(ptl_table_bytes(capacity));
    nic->segments = malloc(ptl_segment_bytes(capacity));
    if (!nic->tables || !nic->segments) {
        free_tables(nic);
        return PTL_NO_SPACE;
    }
    nic->mailbox = mailbox;
    ptl_library.id = (ptl_process_id_t){nic->nid, pid};
    ptl_library.uid = getuid();
    ptl_library.jid = NIC_SYSTEM_JID;
    ptl_library.mailbox = &nic->memory.mailboxes[mailbox];
    ptl_library.address_map = &nic->address_map;
    ptl_library.sleeps = true;
    struct nic_open open = {
        .mailbox = mailbox,
        .pid = pid,
        .uid = ptl_library.uid,
        .jid = NIC_SYSTEM_JID,
        .capacity = capacity,
        .address_map = (uint64_t)&nic->address_map,
        .tables = (uint64_t)nic->tables,
        .segments = (uint64_t)nic->segments,
        .shared = (uint64_t)ptl_library.shared,
    };

    give_order(nic, (struct nic_command){.open = open}, NIC_OPEN);
    return PTL_OK;
}

void service_nic_close(struct service_nic *nic)
{
    give_order(nic, (struct nic_command){.open.mailbox = nic->mailbox}, NIC_CLOSE);
    nic->mailbox = NIC_CONTROL_MAILBOX;
    free_tables(nic);
}
