#include "os/qk/apic.h"
#include "os/qk/console.h"
#include "os/qk/memory.h"
#include "os/qk/panic.h"
#include "os/qk/processor.h"
#include "os/qk/x86.h"

enum apic_register {
    ID = 0x020,
    PRIORITY = 0x080,
    END_OF_INTERRUPT = 0x0b0,
    SPURIOUS = 0x0f0,
    COMMAND = 0x300,
    COMMAND_TARGET = 0x310,
    TIMER = 0x320,
    LEGACY_LINE = 0x350,
    TIMER_START = 0x380,
    TIMER_NOW = 0x390,
    TIMER_DIVIDER = 0x3e0,
};

#define BASE_WIDE         0x400
#define BASE_ENABLED      0x800
#define WIDE_MSR(offset)  (0x800 + (offset) / 16)
#define ID_SHIFT          24
#define SPURIOUS_ENABLE   0x00100
#define LINE_MASKED       0x10000
#define DIVIDE_BY_16      0x3
#define COMMAND_NMI       0x00400
#define COMMAND_INIT      0x00500
#define COMMAND_START_UP  0x00600
#define COMMAND_PENDING   0x01000
#define COMMAND_ASSERT    0x04000
#define COMMAND_TO_OTHERS 0xc0000
#define MESSAGE_BASE      0xfee00000
#define MESSAGE_ID_SHIFT  12

#define PIC_MASTER_MASK 0x21
#define PIC_SLAVE_MASK  0xa1
#define PIT_COUNT       0x40
#define PIT_MODE        0x43
#define PIT_ONE_SHOT    0x30 /* channel 0, with a count of two bytes */

/* With x2APIC the same registers are MSRs, and ids are 32 bits wide. */
static volatile uint32_t *registers;
static bool is_wide;

static uint32_t get(enum apic_register offset)
{
    return is_wide ? read_msr(WIDE_MSR(offset)) : registers[offset / sizeof *registers];
}

static void set(enum apic_register offset, uint32_t value)
{
    if (__builtin_expect(is_wide, false))
        write_msr(WIDE_MSR(offset), value);
    else
        registers[offset / sizeof *registers] = value;
}

void apic_find(void)
{
    registers = memory_reach(round_down(read_msr(MSR_APIC_BASE), PAGE_BYTES), PAGE_BYTES);
    is_wide = read_msr(MSR_APIC_BASE) & BASE_WIDE;
    if (is_wide)
        print("the firmware has turned on x2APIC");
    port_write8(PIC_MASTER_MASK, UINT8_MAX);
    port_write8(PIC_SLAVE_MASK, UINT8_MAX);
    port_write8(PIT_MODE, PIT_ONE_SHOT);
    port_write8(PIT_COUNT, 1);
    port_write8(PIT_COUNT, 0);
}

void apic_widen(void)
{
    if (is_wide)
        return;
    print(processor_has_x2apic() ? "turning on x2APIC" : "this processor has no x2APIC");
    is_wide = processor_has_x2apic();
    apic_enable();
}

void apic_enable(void)
{
    if (is_wide)
        write_msr(MSR_APIC_BASE, read_msr(MSR_APIC_BASE) | BASE_ENABLED | BASE_WIDE);
    set(PRIORITY, 0);
    set(SPURIOUS, SPURIOUS_ENABLE | VECTOR_SPURIOUS);
    set(LEGACY_LINE, LINE_MASKED);
    set(TIMER_DIVIDER, DIVIDE_BY_16);
    set(TIMER, VECTOR_TIMER);
}

uint32_t apic_id(void)
{
    return is_wide ? get(ID) : get(ID) >> ID_SHIFT;
}

void apic_end_of_interrupt(void)
{
    set(END_OF_INTERRUPT, 0);
}

void apic_set_timer(uint32_t count)
{
    set(TIMER_START, count);
}

uint32_t apic_read_timer(void)
{
    return get(TIMER_NOW);
}

static void send(uint32_t id, uint32_t command)
{
    if (__builtin_expect(is_wide, false)) {
        __asm__ volatile("mfence; lfence" : : : "memory"); /* this MSR waits for no earlier store */
        write_msr(WIDE_MSR(COMMAND), (uint64_t)id << 32 | command | COMMAND_ASSERT);
        return;
    }
    while (get(COMMAND) & COMMAND_PENDING)
        relax();
    set(COMMAND_TARGET, id << ID_SHIFT);
    set(COMMAND, command | COMMAND_ASSERT);
}

void apic_interrupt(uint32_t id, uint8_t vector)
{
    send(id, vector);
}

void apic_reset_core(uint32_t id)
{
    send(id, COMMAND_INIT);
}

void apic_start_core(uint32_t id, uint64_t page_address)
{
    send(id, COMMAND_START_UP | page_address / PAGE_BYTES);
}

void apic_stop_others(void)
{
    if (registers)
        send(0, COMMAND_TO_OTHERS | COMMAND_NMI);
}

uint32_t apic_message_address(void)
{
    if (apic_id() > APIC_LAST_NARROW_ID)
        panic("the first core's APIC id is %u, which no device can interrupt", apic_id());
    return MESSAGE_BASE | apic_id() << MESSAGE_ID_SHIFT;
}
