#include "portals/ethernet/soft_nic.h"

static uint32_t health_of(const struct soft_nic *nic)
{
    return __atomic_load_n(&nic->setup.memory->status.health, __ATOMIC_ACQUIRE);
}

static void describe(void *context, struct node_report *report)
{
    const struct soft_nic *nic = context;
    const char *words = nic->last_words ? nic->last_words : "";

    report->image = nic->setup.image;
    report->cores = nic->setup.cores;
    report->is_guest = nic->setup.is_guest;
    report->is_ready = health_of(nic) == NIC_HOST_READY;
    report->loss = health_of(nic) == NIC_HOST_PANICKED ? NIC_LOST_PANIC : 0;
    report->counters = nic->counters;
    report->copies = nic_count_copies(&nic->setup.memory->status);
    for (size_t i = 0; words[i] && i + 1 < sizeof report->last_words; i++)
        report->last_words[i] = words[i];
}

static void deliver(void *context, const struct wire_packet *packet, size_t size)
{
    struct soft_nic *nic = context;

    if (nic->is_started)
        firmware_receive(nic->setup.firmware, packet, size);
}

static void note_interrupt(void *context)
{
    ((struct soft_nic *)context)->wants_interrupt = true;
}

/* The firmware cannot take a packet while it sends one, so its own wait. Too many are lost. */
static void transmit(void *context, const struct wire_packet *packet)
{
    struct soft_nic *nic = context;

    if (packet->header.target != nic->station.nid)
        station_send(&nic->station, packet);
    else if (nic->looped - nic->loop_taken < SOFT_NIC_LOOP)
        __builtin_memcpy(&nic->loop[nic->looped++ % SOFT_NIC_LOOP], packet, wire_size(packet));
}

void soft_nic_start(struct soft_nic *nic, const struct soft_nic_setup *setup)
{
    const struct station_platform platform = {
        .key = setup->key,
        .seed = setup->seed,
        .context = nic,
        .send = setup->send,
        .deliver = deliver,
        .describe = describe,
    };

    nic->setup = *setup;
    station_start(&nic->station, &platform);
}

/* The epoch can stay as it is, since no packet outlives its sender's life. */
static void start_firmware(struct soft_nic *nic)
{
    const struct firmware_platform platform = {
        .nid = nic->station.nid,
        .epoch = 1,
        .memory = nic->setup.memory,
        .context = nic,
        .host_memory = nic->setup.host_memory,
        .interrupt = note_interrupt,
        .transmit = transmit,
        .limits.payload_bytes = ETHERNET_PAYLOAD_BYTES,
        .counters = &nic->counters,
    };

    firmware_start(nic->setup.firmware, &platform);
    nic->is_started = true;
}

void soft_nic_receive(struct soft_nic *nic, struct ethernet_address from, const void *bytes,
                      size_t size, uint64_t now)
{
    station_receive(&nic->station, from, bytes, size, now);
    if (!nic->is_started && nic->station.nid != STATION_NO_NID)
        start_firmware(nic);
}

uint64_t soft_nic_run(struct soft_nic *nic, uint64_t now)
{
    if (health_of(nic) != nic->reported_health) {
        nic->reported_health = health_of(nic);
        station_report(&nic->station);
    }
    if (!nic->is_started || nic->reported_health == NIC_HOST_PANICKED)
        return FIRMWARE_IDLE;
    uint64_t deadline = firmware_run(nic->setup.firmware, now);

    while (nic->loop_taken != nic->looped) {
        for (; nic->loop_taken != nic->looped; nic->loop_taken++) {
            const struct wire_packet *packet = &nic->loop[nic->loop_taken % SOFT_NIC_LOOP];

            firmware_receive(nic->setup.firmware, packet, wire_size(packet));
        }
        deadline = firmware_run(nic->setup.firmware, now);
    }
    return deadline;
}
