#include "machine/fabric/ethernet.h"

#include <arpa/inet.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define BATCH 64

void ethernet_read_key(struct ethernet *ethernet, int fd)
{
    char text[ETHERNET_KEY_DIGITS];

    if (read(fd, text, sizeof text) != sizeof text || !key_read(text, &ethernet->key))
        errx(EXIT_FAILURE, "descriptor %d does not hold a key", fd);
    close(fd);
}

struct ethernet_address ethernet_parse_address(const char *text)
{
    const char *colon = strchrnul(text, ':');
    unsigned long port = *colon ? strtoul(colon + 1, NULL, 10) : ETHERNET_PORT;
    char *host = strndup(text, colon - text);
    struct in_addr ip;

    if (!host || !inet_aton(host, &ip) || port == 0 || port > UINT16_MAX)
        errx(EXIT_FAILURE, "%s is not an address and a port", text);
    free(host);
    return (struct ethernet_address){.ip = ntohl(ip.s_addr), .port = port};
}

uint64_t ethernet_random(void)
{
    uint64_t number;

    if (getrandom(&number, sizeof number, 0) != sizeof number)
        err(EXIT_FAILURE, "cannot draw a random number");
    return number;
}

/* What cannot be sent now is lost, as it might have been on the way. */
void ethernet_send(int socket_fd, struct ethernet_address to, const void *bytes, size_t size)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_addr.s_addr = htonl(to.ip), .sin_port = htons(to.port)};

    sendto(socket_fd, bytes, size, MSG_DONTWAIT, (const struct sockaddr *)&address, sizeof address);
}

void ethernet_drain(int socket_fd, void (*take)(struct ethernet_address from,
                                                const struct datagram *datagram, size_t size))
{
    for (int i = 0; i < BATCH; i++) {
        struct datagram datagram;
        struct sockaddr_in from = {0};
        ssize_t size = recvfrom(socket_fd, &datagram, sizeof datagram, MSG_DONTWAIT | MSG_TRUNC,
                                (struct sockaddr *)&from, &(socklen_t){sizeof from});

        if (size < 0)
            return;
        take((struct ethernet_address){.ip = ntohl(from.sin_addr.s_addr),
                                       .port = ntohs(from.sin_port)},
             &datagram, size);
    }
}
