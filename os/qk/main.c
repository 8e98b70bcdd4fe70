/*
 * The Quintessential Kernel. It is mechanism only: it boots the node, keeps processes apart, takes
 * their traps and drives the NIC. What runs where, and in which memory, is for the PCT to say.
 *
 * To read it, start here, then follow a trap from entry.S through call.c or trap.c to thread.c.
 */
#include "os/qk/apic.h"
#include "os/qk/clock.h"
#include "os/qk/console.h"
#include "os/qk/multiboot.h"
#include "os/qk/nic.h"

/* A fault on purpose, to show what a panic looks like. */
static __attribute__((noinline)) void test_panic(void)
{
    static int *volatile nowhere;

    *nowhere = 0; /* NOLINT(clang-analyzer-core.NullDereference) */
    print("the write through a null pointer did not fault");
}

/* The first core comes here from boot.S. */
void kernel_main(uint64_t multiboot_information)
{
    console_start();
    print("CNW %s", CNW_VERSION);
    multiboot_read(multiboot_information);
    segments_make_trap_table();
    apic_find();
    core_set_up(0);

    struct acpi_facts facts = acpi_read();
    uint64_t cycles_per_ms = clock_calibrate(facts.timer_port, &node.clock);
    cores_start(&facts);
    print("%u %s at %lu.%03lu MHz", node.cores, node.cores == 1 ? "core" : "cores",
          cycles_per_ms / 1000, cycles_per_ms % 1000);

    nic_start();
    if (command_line_has("panic-test"))
        test_panic();
    process_start_pct();
    leave_kernel(schedule());
}
