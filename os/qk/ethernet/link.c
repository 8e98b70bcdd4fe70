#include "os/qk/ethernet/link.h"
#include "os/qk/clock.h"
#include "os/qk/command_line.h"
#include "os/qk/console.h"
#include "os/qk/processor.h"
#include "os/qk/x86.h"

#include <string.h>

#define NS_PER_MS 1000000UL

static const struct card *const drivers[] = {&e1000e_card, &virtio_net_card, NULL};

static struct pci_device device;
static struct dhcp dhcp;
static bool has_news;

static const struct card *driver_for(uint8_t mac[MAC_BYTES])
{
    for (const struct card *const *driver = drivers; *driver; driver++)
        if ((*driver)->probe(device, mac))
            return *driver;
    print("there is no driver for the Ethernet card %04x:%04x", device.vendor, device.product);
    return NULL;
}

struct ip *link_find(void)
{
    static struct ip ip;
    const char *named = command_line_value("cnw_mac");
    uint8_t wanted[MAC_BYTES] = {0};

    if (named && !mac_read(named, wanted))
        print("cnw_mac is not such as 52:54:00:12:34:56");
    while (pci_next(&device)) {
        ip.card = device.class == PCI_CLASS_ETHERNET ? driver_for(ip.mac) : NULL;
        if (ip.card && (!named || memcmp(ip.mac, wanted, MAC_BYTES) == 0))
            return &ip;
    }
    if (named)
        print("no card that has a driver has the address in cnw_mac");
    return NULL;
}

static void take_offer(struct ethernet_address from, uint16_t port, const void *bytes, size_t size)
{
    (void)from;
    has_news |= port == DHCP_CLIENT_PORT && dhcp_hear(&dhcp, bytes, size);
}

static void listen_for_a_while(struct ip *ip)
{
    uint64_t end = clock_after(DHCP_RETRY_MS * NS_PER_MS);

    for (has_news = false; !has_news && read_cycles() < end; relax()) {
        size_t size;
        const uint8_t *frame = ip->card->peek(&size);

        if (frame) {
            ip_receive(ip, frame, size);
            ip->card->release();
        }
    }
}

static void ask_for_address(struct ip *ip)
{
    const struct ethernet_address any_server = {.ip = IP_EVERYONE, .port = DHCP_SERVER_PORT};

    print("asking DHCP for an address");
    memcpy(dhcp.mac, ip->mac, MAC_BYTES);
    dhcp.exchange = processor_random();
    ip->take = take_offer;
    while (!dhcp.is_bound) {
        struct dhcp_message message = dhcp_speak(&dhcp);

        ip_send(ip, DHCP_CLIENT_PORT, any_server, &message, sizeof message);
        listen_for_a_while(ip);
    }
    ip->setup = dhcp.setup;
}

bool link_start(struct ip *ip)
{
    const char *given = command_line_value("cnw_address");
    const uint8_t *mac = ip->mac;
    const char *obstacle = given && !ip_setup_read(given, &ip->setup)
                               ? "cnw_address is not such as 10.0.0.5/24"
                               : ip->card->start(device);

    print("%s at %02x:%02x:%02x:%02x:%02x:%02x", ip->card->name, mac[0], mac[1], mac[2], mac[3],
          mac[4], mac[5]);
    if (obstacle) {
        print("this node cannot use that card: %s", obstacle);
        return false;
    }
    if (!given)
        ask_for_address(ip);
    uint32_t address = ip->setup.address;

    print("its address is %u.%u.%u.%u", address >> 24, address >> 16 & 0xff, address >> 8 & 0xff,
          address & 0xff);
    ip_announce(ip);
    return true;
}
