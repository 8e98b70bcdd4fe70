/*
 * The Quintessential Kernel. It is mechanism only: it boots the node, keeps processes apart, takes
 * their traps and drives the NIC. What runs where, and in which memory, is for the PCT to say.
 *
 * To read it, start here, then follow a trap from entry.S through call.c or trap.c to thread.c.
 */
#include "os/qk/acpi.h"
#include "os/qk/apic.h"
#include "os/qk/clock.h"
#include "os/qk/command_line.h"
#include "os/qk/console.h"
#include "os/qk/multiboot.h"
#include "os/qk/nic.h"
#include "os/qk/processor.h"

/* A fault on purpose, to show what a panic looks like. */
static __attribute__((noinline)) void test_panic(void)
{
    static int *volatile nowhere;

    *nowhere = 0; /* NOLINT(clang-analyzer-core.NullDereference) */
    print("the write through a null pointer did not fault");
}

/* The first core comes here from boot.S. */
void kernel_main(uint64_t multiboot_information, uint32_t multiboot_magic)
{
    console_start();
    print("CNW %s", CNW_VERSION);
    multiboot_read(multiboot_information, multiboot_magic);
    segments_make_trap_table();
    apic_find();
    core_set_up(0);

    const struct topology *topology = topology_read();
    uint64_t cycles_per_ms = clock_calibrate(acpi_timer_port(), &node.clock);
    cores_start(topology);
    print("%u %s at %lu.%03lu MHz", node.cores, node.cores == 1 ? "core" : "cores",
          cycles_per_ms / 1000, cycles_per_ms % 1000);
    if (!processor_has_steady_counter())
        print(
            "the cycle counter follows the core's speed, so times are wrong unless that is fixed");

    memory_clear(command_line_has("cnw_zeroed"));
    nic_start();
    if (command_line_has("panic-test"))
        test_panic();
    process_start_pct();
    leave_kernel(schedule());
}
