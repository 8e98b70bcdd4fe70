#include "os/qk/ethernet/ethernet.h"
#include "os/qk/apic.h"
#include "os/qk/clock.h"
#include "os/qk/command_line.h"
#include "os/qk/console.h"
#include "os/qk/core.h"
#include "os/qk/ethernet/link.h"
#include "os/qk/processor.h"
#include "portals/ethernet/soft_nic.h"

#define BATCH  64 /* frames, after which the firmware has its turn */
#define SILENT (NIC_DOORBELL_VALUE + 1)

static struct spinlock firmware_lock; /* for all of these, and for sending; taken after the NIC's */
static struct soft_nic *soft;
static uint64_t timer_due = FIRMWARE_IDLE;
static bool is_serving; /* core 0 is about to look for events, so it needs no interrupt */

static struct generic_nic *generic;
static struct ip *ip;
static uint32_t *doorbell, accelerated_processes;
static bool is_polling;

static uint64_t now_ns(void)
{
    return qk_scale(read_cycles(), node.clock.ns_per_cycle);
}

/* The timer is left to go off in vain, since setting it from another core takes an interrupt. */
static void run(void)
{
    uint64_t now = now_ns();
    uint64_t deadline = soft_nic_run(soft, now);

    if (deadline < timer_due) {
        timer_due = deadline;
        timer_set(&cores[0], TIMER_NIC,
                  (struct timer){.due = clock_after(deadline > now ? deadline - now : 0)});
    }
}

static void run_firmware(void)
{
    lock(&firmware_lock);
    run();
    bool must_interrupt = soft->wants_interrupt && !is_serving;

    unlock(&firmware_lock);
    if (must_interrupt)
        apic_interrupt(cores[0].apic_id, VECTOR_ETHERNET);
}

static bool has_frame(void)
{
    return ip->card->peek(&(size_t){0}) != NULL;
}

/* One round of the firmware's work, and of the kernel's for it. */
static void serve(void)
{
    const uint8_t *frame;
    size_t size;

    lock(&firmware_lock);
    for (int i = 0; i < BATCH && (frame = ip->card->peek(&size)); i++) {
        ip_receive(ip, frame, size);
        ip->card->release();
    }
    run();
    for (is_serving = true; soft->wants_interrupt;) {
        soft->wants_interrupt = false;
        unlock(&firmware_lock);
        generic_interrupt(generic);
        lock(&firmware_lock);
    }
    is_serving = false;
    unlock(&firmware_lock);
}

/* A frame that came before the interrupt was allowed may have raised none. */
static void await_frames(void)
{
    ip->card->allow_interrupt(true);
    if (has_frame())
        apic_interrupt(cores[0].apic_id, VECTOR_ETHERNET);
}

void ethernet_interrupt(void)
{
    serve();
    if (!is_polling)
        await_frames();
}

void ethernet_time_out(void)
{
    lock(&firmware_lock);
    timer_due = FIRMWARE_IDLE;
    unlock(&firmware_lock);
    serve();
}

volatile uint32_t *ethernet_begin_polling(void)
{
    __atomic_add_fetch(&accelerated_processes, 1, __ATOMIC_SEQ_CST);
    core_tell(&cores[0]);
    return doorbell;
}

void ethernet_end_polling(void)
{
    __atomic_sub_fetch(&accelerated_processes, 1, __ATOMIC_SEQ_CST);
}

static bool is_wanted(void)
{
    return __atomic_load_n(&accelerated_processes, __ATOMIC_RELAXED) && this_core() == &cores[0];
}

/* It only reads until there is work, so that the ranks' cores can have the lock when they ask. */
bool ethernet_poll(void)
{
    if (!is_wanted())
        return false;
    is_polling = true;
    ip->card->allow_interrupt(false);
    while (is_wanted() && !__atomic_load_n(&cores[0].has_news, __ATOMIC_RELAXED)) {
        if (has_frame() || __atomic_load_n(doorbell, __ATOMIC_RELAXED) != SILENT) {
            __atomic_store_n(doorbell, SILENT, __ATOMIC_SEQ_CST);
            serve();
        }
        admit_interrupts();
    }
    is_polling = false;
    await_frames();
    return true;
}

void ethernet_seize(const char *last_words)
{
    if (soft)
        soft->last_words = last_words;
    unlock(&firmware_lock);
}

static void take_datagram(struct ethernet_address from, uint16_t port, const void *bytes,
                          size_t size)
{
    if (port == ETHERNET_PORT)
        soft_nic_receive(soft, from, bytes, size, now_ns());
}

static void send_datagram(void *nic, struct ethernet_address to, const void *bytes, size_t size)
{
    (void)nic;
    ip_send(ip, ETHERNET_PORT, to, bytes, size);
}

/* Every address that reaches the firmware is the kernel's, or has passed an address map. */
static void *host_memory(void *nic, uint64_t physical, uint64_t length)
{
    (void)nic, (void)length;
    return memory_at(physical);
}

static const char *read_setup(struct soft_nic_setup *setup)
{
    const char *key = command_line_value("cnw_key"), *image = command_line_value("cnw_image");

    if (!key || !key_read(key, &setup->key))
        return "its command line has no cnw_key of 32 hexadecimal digits";
    if (image && !read_hexadecimal(image, &setup->image))
        return "its cnw_image is not 16 hexadecimal digits";
    return processor_has_crc32() ? NULL : "its processor lacks SSE 4.2, for the packets' CRC";
}

bool ethernet_start(struct generic_nic *nic)
{
    struct soft_nic_setup setup = {
        .cores = node.cores,
        .is_guest = processor_is_guest(),
        .host_memory = host_memory,
        .send = send_datagram,
    };
    const char *obstacle = read_setup(&setup);

    ip = link_find();
    if (ip && obstacle)
        print("this node cannot use Ethernet: %s", obstacle);
    if (!ip || obstacle || !link_start(ip))
        return false;
    setup.seed = processor_random() ^ (uint64_t)ip->setup.address << 32;
    setup.memory = nic->memory = memory_take_zeroed(sizeof *nic->memory);
    setup.firmware = memory_take_zeroed(firmware_bytes());
    doorbell = memory_take_zeroed(PAGE_BYTES);
    soft = memory_take_zeroed(sizeof *soft);
    soft_nic_start(soft, &setup);
    generic = nic;
    nic->run_firmware = run_firmware;
    ip->take = take_datagram;

    print("waiting for a gateway");
    for (await_frames(); !soft->is_started;)
        wait_for_interrupt();
    return true;
}
