#include "machine/linux/daemon/ethernet.h"
#include "machine/linux/support.h"
#include "os/lib/dhcp.h"

#include <arpa/inet.h>
#include <err.h>
#include <glob.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <net/route.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LONGEST_ANSWER 1500

/* Like the QK, the driver asks the card not to hold interrupts back. */
#define E1000E_SETTINGS "InterruptThrottleRate=0,0,0,0"

static const char *setting(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* Their names put each after those that it needs. */
static void load_drivers(void)
{
    glob_t found = {0};

    glob("/driver-*.ko", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        load_module(found.gl_pathv[i], strstr(found.gl_pathv[i], "e1000e") ? E1000E_SETTINGS : "");
    globfree(&found);
}

/* With its name and its MAC address. */
static struct ifreq find_card(int fd)
{
    const char *named = setting("cnw_mac");
    uint8_t wanted[MAC_BYTES];

    if (named && !mac_read(named, wanted))
        errx(EXIT_FAILURE, "cnw_mac is not such as 52:54:00:12:34:56");
    for (struct ifreq card = {.ifr_ifindex = 1}; ioctl(fd, SIOCGIFNAME, &card) == 0;) {
        struct ifreq found = card;

        if (ioctl(fd, SIOCGIFHWADDR, &found) == 0 && found.ifr_hwaddr.sa_family == ARPHRD_ETHER &&
            (!named || memcmp(found.ifr_hwaddr.sa_data, wanted, MAC_BYTES) == 0))
            return found;
        card.ifr_ifindex++;
    }
    errx(EXIT_FAILURE, "no e1000e or virtio-net card%s", named ? " has the address cnw_mac" : "");
}

static struct sockaddr socket_address(uint32_t ip, uint16_t port)
{
    union {
        struct sockaddr_in internet;
        struct sockaddr any;
    } address = {{.sin_family = AF_INET, .sin_addr.s_addr = htonl(ip), .sin_port = htons(port)}};

    return address.any;
}

static struct ip_setup ask_for_address(int fd, const struct ifreq *card)
{
    const struct sockaddr own = socket_address(INADDR_ANY, DHCP_CLIENT_PORT);
    const struct sockaddr any_server = socket_address(INADDR_BROADCAST, DHCP_SERVER_PORT);
    struct dhcp dhcp = {.exchange = monotonic_ns()};

    warnx("asking DHCP for an address");
    memcpy(dhcp.mac, card->ifr_hwaddr.sa_data, MAC_BYTES);
    must(setsockopt(fd, SOL_SOCKET, SO_BROADCAST, &(int){1}, sizeof(int)), "broadcast");
    must(setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, card->ifr_name, IFNAMSIZ), "use the card");
    must(bind(fd, &own, sizeof own), "listen for DHCP");
    while (!dhcp.is_bound) {
        struct dhcp_message message = dhcp_speak(&dhcp);
        struct pollfd watch = {.fd = fd, .events = POLLIN};
        bool has_news = false;

        sendto(fd, &message, sizeof message, 0, &any_server, sizeof any_server);
        while (!has_news && poll(&watch, 1, DHCP_RETRY_MS) == 1) {
            uint8_t answer[LONGEST_ANSWER];
            ssize_t size = recv(fd, answer, sizeof answer, 0);

            has_news = size > 0 && dhcp_hear(&dhcp, answer, size);
        }
    }
    return dhcp.setup;
}

static void take_address(int fd, struct ifreq card, struct ip_setup setup)
{
    struct rtentry route = {
        .rt_dst = socket_address(INADDR_ANY, 0),
        .rt_genmask = socket_address(INADDR_ANY, 0),
        .rt_gateway = socket_address(setup.router, 0),
        .rt_flags = RTF_UP | RTF_GATEWAY,
    };

    card.ifr_addr = socket_address(setup.address, 0);
    must(ioctl(fd, SIOCSIFADDR, &card), "take the address");
    card.ifr_netmask = socket_address(setup.mask, 0);
    if (setup.mask)
        must(ioctl(fd, SIOCSIFNETMASK, &card), "take the network's mask");
    if (setup.router)
        must(ioctl(fd, SIOCADDRT, &route), "use the router");
    warnx("its address is %s; waiting for a gateway",
          inet_ntoa((struct in_addr){htonl(setup.address)}));
}

void start_ethernet(void)
{
    int fd = (int)must(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket");
    const char *given = setting("cnw_address");
    struct ip_setup setup = {0};

    if (given && !ip_setup_read(given, &setup))
        errx(EXIT_FAILURE, "cnw_address is not such as 10.0.0.5/24");
    load_drivers();
    struct ifreq card = find_card(fd), state = card;

    state.ifr_flags = IFF_UP | IFF_BROADCAST;
    must(ioctl(fd, SIOCSIFFLAGS, &state), "start %s", card.ifr_name);
    take_address(fd, card, given ? setup : ask_for_address(fd, &card));
    close(fd);
}
