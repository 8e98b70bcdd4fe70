// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The soft NIC, over Linux's own drivers and UDP. As on the QK, a core that posts a command runs
 * the firmware there and then, and the card's core does after each batch of frames. But generic
 * mode has interrupts off, where Linux cannot send, so packets wait in a queue until they are on
 * again.
 */
#include "portals/ethernet/soft_nic.h"
#include "portals/linux/driver.h"

#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/random.h>
#include <net/ip_tunnels.h>
#include <net/udp.h>

#define HEADERS_BYTES (LL_MAX_HEADER + sizeof(struct iphdr) + sizeof(struct udphdr))

DEFINE_STATIC_KEY_FALSE(portals_on_ethernet);

static generic_lock_t firmware_lock = __ARCH_SPIN_LOCK_UNLOCKED; /* for the next three */
static struct soft_nic *soft;
static uint64_t timer_due = FIRMWARE_IDLE;
static struct timer_list timer;

static struct sk_buff_head outbox;
static DEFINE_SPINLOCK(sending_lock); /* so that packets leave in their order */
static DECLARE_COMPLETION(enrolment);

static void run(void)
{
    uint64_t now = ktime_get_ns();
    uint64_t deadline = soft_nic_run(soft, now);

    if (deadline < timer_due) {
        timer_due = deadline;
        del_timer(&timer);
        timer.expires = jiffies + nsecs_to_jiffies(deadline > now ? deadline - now : 0);
        add_timer_on(&timer, INTERRUPT_CORE);
    }
}

static void run_firmware(void)
{
    generic_lock(&firmware_lock);
    run();
    generic_unlock(&firmware_lock);
}

static void queue_datagram(void *nic, struct ethernet_address to, const void *bytes, size_t size)
{
    struct sk_buff *packet = alloc_skb(HEADERS_BYTES + size, GFP_ATOMIC | __GFP_NOWARN);

    if (!packet)
        return;
    skb_reserve(packet, HEADERS_BYTES);
    skb_put_data(packet, bytes, size);
    memcpy(packet->cb, &to, sizeof to);
    skb_queue_tail(&outbox, packet);
}

static void send_datagram(struct sk_buff *packet)
{
    struct ethernet_address to = *(struct ethernet_address *)packet->cb;
    struct udphdr *udp = skb_push(packet, sizeof *udp);
    struct flowi4 flow;

    *udp = (struct udphdr){htons(ETHERNET_PORT), htons(to.port), htons(packet->len)};
    skb_reset_transport_header(packet);
    struct rtable *route = ip_route_output_ports(&init_net, &flow, NULL, htonl(to.ip), 0, udp->dest,
                                                 udp->source, IPPROTO_UDP, 0, 0);

    if (IS_ERR(route))
        kfree_skb(packet);
    else
        iptunnel_xmit(NULL, route, packet, flow.saddr, flow.daddr, IPPROTO_UDP, 0, IPDEFTTL,
                      htons(IP_DF), false);
}

static void send_queued(void)
{
    if (skb_queue_empty_lockless(&outbox))
        return;
    spin_lock_bh(&sending_lock);
    for (struct sk_buff *packet; (packet = skb_dequeue(&outbox));)
        send_datagram(packet);
    spin_unlock_bh(&sending_lock);
}

void ethernet_catch_up(void)
{
    while (READ_ONCE(soft->wants_interrupt)) {
        local_irq_disable();
        generic_lock(&firmware_lock);
        soft->wants_interrupt = false;
        generic_unlock(&firmware_lock);
        generic_interrupt(&portals_nic);
        local_irq_enable();
    }
    send_queued();
}

static void serve(struct tasklet_struct *unused)
{
    local_irq_disable();
    run_firmware();
    local_irq_enable();
    ethernet_catch_up();
    if (soft->is_started && !completion_done(&enrolment))
        complete_all(&enrolment);
}

static DECLARE_TASKLET(after_batch, serve);

static void time_out(struct timer_list *unused)
{
    local_irq_disable();
    generic_lock(&firmware_lock);
    timer_due = FIRMWARE_IDLE;
    generic_unlock(&firmware_lock);
    local_irq_enable();
    serve(NULL);
}

/* UDP hands over each datagram as it arrives, with no socket's queue or thread between. */
static int take_datagram(struct sock *socket, struct sk_buff *packet)
{
    if (skb_linearize(packet) == 0) {
        struct ethernet_address from = {ntohl(ip_hdr(packet)->saddr),
                                        ntohs(udp_hdr(packet)->source)};

        local_irq_disable();
        generic_lock(&firmware_lock);
        soft_nic_receive(soft, from, packet->data + sizeof(struct udphdr),
                         packet->len - sizeof(struct udphdr), ktime_get_ns());
        generic_unlock(&firmware_lock);
        local_irq_enable();
        tasklet_hi_schedule(&after_batch);
    }
    consume_skb(packet);
    return 0;
}

static int listen(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(ETHERNET_PORT)};
    struct socket *socket;
    int error = sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, IPPROTO_UDP, &socket);

    if (error)
        return error;
    udp_sk(socket->sk)->encap_type = 1;
    udp_sk(socket->sk)->encap_rcv = take_datagram;
    udp_encap_enable();
    return kernel_bind(socket, (struct sockaddr *)&address, sizeof address);
}

static void *host_memory(void *nic, uint64_t physical, uint64_t length)
{
    return generic_memory(physical);
}

/* In the direct map, whose pages are large, as the QK's are. */
static void *take_zeroed(size_t bytes)
{
    return alloc_pages_exact(bytes, GFP_KERNEL | __GFP_ZERO);
}

/* If this fails the node does not boot, so it gives nothing back. */
int ethernet_start(const char *key, const char *image)
{
    struct soft_nic_setup setup = {
        .seed = get_random_u64(),
        .cores = num_online_cpus(),
        .is_guest = boot_cpu_has(X86_FEATURE_HYPERVISOR),
        .memory = take_zeroed(sizeof(struct nic_memory)),
        .firmware = take_zeroed(firmware_bytes()),
        .host_memory = host_memory,
        .send = queue_datagram,
    };

    if (!key_read(key, &setup.key) || (image && !read_hexadecimal(image, &setup.image)))
        return -EINVAL;
    soft = take_zeroed(sizeof *soft);
    portals_nic.host = take_zeroed(sizeof *portals_nic.host);
    if (!setup.memory || !setup.firmware || !soft || !portals_nic.host)
        return -ENOMEM;
    portals_nic.memory = setup.memory;
    portals_nic.run_firmware = run_firmware;
    skb_queue_head_init(&outbox);
    timer_setup(&timer, time_out, TIMER_PINNED);
    soft_nic_start(soft, &setup);
    static_branch_enable(&portals_on_ethernet);
    return listen() ?: wait_for_completion_killable(&enrolment);
}
