/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* An exact node's life: it boots and is saved, or it is restored and does as the fabric orders. */
#include "qemu/osdep.h"

#include "hw/core/cpu.h"
#include "io/channel-file.h"
#include "migration/global_state.h"
#include "migration/qemu-file.h"
#include "migration/savevm.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"

#include "lockstep.h"

static struct lockstep_report *report;
static int64_t earliest_ring, doorbell_ns;

void node_ring(void)
{
    /* A core that has rested takes up its loop a little in the past. */
    int64_t time = MAX(lockstep_ns(cores_clock()), earliest_ring);

    report->first_ring = MIN(report->first_ring, time);
    report->last_ring = report->last_ring == LOCKSTEP_NEVER ? time : MAX(report->last_ring, time);
    cores_stop_at(lockstep_settings.save ? 0 : lockstep_ticks(time + doorbell_ns));
}

static G_NORETURN void fail(const char *what)
{
    error_report("%s", what);
    _exit(EXIT_FAILURE);
}

static QIOChannel *open_file(const char *path, int flags)
{
    return QIO_CHANNEL(qio_channel_file_new_path(path, flags, S_IRUSR | S_IWUSR, &error_fatal));
}

/* RAM is a file already, so the devices and the cores are all that is left to save. */
static G_NORETURN void boot_and_save(const char *path)
{
    cores_start();
    cores_run(LOCKSTEP_NEVER);
    if (report->first_ring == LOCKSTEP_NEVER)
        fail("the node halted for good before it started its NIC");
    FOR_EACH_CORE (core)
        cores_set_clock(MAX(cores_clock(), core->time));

    QEMUFile *file = qemu_file_new_output(open_file(path, O_WRONLY | O_CREAT | O_TRUNC));
    global_state_store_running();
    if (qemu_save_device_state(file) < 0 || qemu_fclose(file) < 0)
        fail("cannot write the snapshot");
    _exit(EXIT_SUCCESS);
}

static void restore(const char *path)
{
    QEMUFile *file = qemu_file_new_input(open_file(path, O_RDONLY));

    if (qemu_loadvm_state(file) < 0)
        fail("cannot read the snapshot");
    qemu_fclose(file);
    cores_start();
    charges_start();
    profile_start();
    report->next_work = report->first_ring = report->last_ring = lockstep_ns(cores_clock());
}

static void carry_out(const struct lockstep_order *order)
{
    static int64_t nic_acted;

    if (order->nic_acted != nic_acted || order->interrupt) {
        nic_acted = order->nic_acted;
        cores_set_clock(lockstep_ticks(nic_acted));
        rest_after_nic(cores_clock());
        if (order->interrupt)
            nic_interrupt();
    }
    earliest_ring = order->from;
    doorbell_ns = order->doorbell_ns;
    report->first_ring = report->last_ring = LOCKSTEP_NEVER;
    report->watch_count = 0;
    report->next_work = lockstep_ns(cores_run(lockstep_ticks(order->until)));
    report->paused_ns = lockstep_ns(cores_paused());
    FOR_EACH_CORE (core)
        if (core->state == CORE_RESTING)
            report->watches[report->watch_count++] = core->loop.watch;
}

void lockstep_main(void)
{
    uint32_t number;
    struct lockstep_board *board = nic_board(&number);

    current_cpu = first_cpu;
    report = board ? &board->links[number].report : g_new0(struct lockstep_report, 1);
    report->first_ring = report->last_ring = LOCKSTEP_NEVER;
    if (!board)
        boot_and_save(lockstep_settings.save);
    restore(lockstep_settings.load);

    struct lockstep_link *link = &board->links[number];
    for (uint32_t turn = 1;; turn++) {
        qatomic_store_release(&link->reports, turn);
        lockstep_raise(&board->reports);

        qemu_mutex_unlock_iothread();
        while (!lockstep_await(&link->orders, turn, NULL))
            continue;
        qemu_mutex_lock_iothread();
        if (turn == 1)
            cores_seed(link->order.seed);
        carry_out(&link->order);
    }
}
