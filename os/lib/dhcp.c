#include "os/lib/dhcp.h"

#include <string.h>

#define FROM_CLIENT    1
#define FROM_SERVER    2
#define ETHERNET       1
#define WANT_BROADCAST 0x8000 /* since the node has no address to be answered at */
#define MAGIC          0x63825363

enum option {
    PADDING = 0,
    MASK = 1,
    ROUTER = 3,
    WANTED_ADDRESS = 50,
    KIND = 53,
    SERVER = 54,
    WANTED_OPTIONS = 55,
    END = 255,
};

enum kind {
    DISCOVER = 1,
    OFFER,
    REQUEST,
    ACKNOWLEDGE = 5,
};

static int digit_of(char character)
{
    int lower = character | ('a' - 'A');

    if (character >= '0' && character <= '9')
        return character - '0';
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : UINT8_MAX;
}

/* Reads a number of up to a byte, and moves past it. Returns -1 if there is none. */
static int take_byte(const char **text, int base)
{
    const char *start = *text;
    int number = 0;

    for (; digit_of(**text) < base && number <= UINT8_MAX; ++*text)
        number = number * base + digit_of(**text);
    return *text > start && number <= UINT8_MAX ? number : -1;
}

static bool take_bytes(const char **text, int base, char separator, uint8_t *bytes, int count)
{
    for (int i = 0; i < count; i++) {
        int number = i == 0 || *(*text)++ == separator ? take_byte(text, base) : -1;

        if (number < 0)
            return false;
        bytes[i] = number;
    }
    return true;
}

static uint32_t address_at(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static bool is_end(const char *text)
{
    return *text == '\0' || *text == ' ';
}

bool ip_setup_read(const char *text, struct ip_setup *setup)
{
    uint8_t address[4], router[4] = {0};

    if (!take_bytes(&text, 10, '.', address, 4) || *text++ != '/')
        return false;
    int bits = take_byte(&text, 10);

    if (bits < 1 || bits > 32)
        return false;
    if (*text == ',') {
        text++;
        if (!take_bytes(&text, 10, '.', router, 4))
            return false;
    }
    *setup = (struct ip_setup){address_at(address), UINT32_MAX << (32 - bits), address_at(router)};
    return is_end(text);
}

bool mac_read(const char *text, uint8_t mac[MAC_BYTES])
{
    return take_bytes(&text, 16, ':', mac, MAC_BYTES) && is_end(text);
}

static uint8_t *put_option(uint8_t *at, enum option option, uint32_t value, int bytes)
{
    *at++ = option;
    *at++ = bytes;
    while (bytes-- > 0)
        *at++ = value >> 8 * bytes;
    return at;
}

struct dhcp_message dhcp_speak(struct dhcp *dhcp)
{
    struct dhcp_message message = {
        .operation = FROM_CLIENT,
        .hardware = ETHERNET,
        .hardware_bytes = MAC_BYTES,
        .exchange = dhcp->exchange,
        .flags = __builtin_bswap16(WANT_BROADCAST),
        .magic = __builtin_bswap32(MAGIC),
    };
    uint8_t *at = put_option(message.options, KIND, dhcp->offer ? REQUEST : DISCOVER, 1);

    memcpy(message.mac, dhcp->mac, MAC_BYTES);
    at = put_option(at, WANTED_OPTIONS, MASK << 8 | ROUTER, 2);
    if (dhcp->offer) {
        at = put_option(at, WANTED_ADDRESS, dhcp->offer, 4);
        at = put_option(at, SERVER, dhcp->server, 4);
    }
    *at = END;
    dhcp->offer = 0;
    return message;
}

/* The first byte of an option's value, or the first four of a longer one. 0 if it is absent. */
static uint32_t find_option(const uint8_t *at, const uint8_t *end, enum option option)
{
    while (end - at >= 2 && *at != END) {
        if (*at == PADDING) {
            at++;
            continue;
        }
        if (at[1] > end - at - 2)
            break;
        if (*at == option && at[1] > 0)
            return at[1] >= 4 ? address_at(at + 2) : at[2];
        at += 2 + at[1];
    }
    return 0;
}

bool dhcp_hear(struct dhcp *dhcp, const void *bytes, size_t size)
{
    const struct dhcp_message *message = bytes;

    if (dhcp->is_bound || size < offsetof(struct dhcp_message, options) ||
        message->operation != FROM_SERVER || message->exchange != dhcp->exchange ||
        message->magic != __builtin_bswap32(MAGIC) || !message->offered ||
        memcmp(message->mac, dhcp->mac, MAC_BYTES) != 0)
        return false;
    const uint8_t *options = message->options, *end = (const uint8_t *)bytes + size;
    uint32_t kind = find_option(options, end, KIND);
    uint32_t offered = __builtin_bswap32(message->offered);

    if (kind == OFFER) {
        dhcp->offer = offered;
        dhcp->server = find_option(options, end, SERVER);
    } else if (kind == ACKNOWLEDGE) {
        dhcp->setup = (struct ip_setup){offered, find_option(options, end, MASK),
                                        find_option(options, end, ROUTER)};
        dhcp->is_bound = true;
    }
    return kind == OFFER || kind == ACKNOWLEDGE;
}
