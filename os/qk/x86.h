/* Privileged instructions. */
#ifndef QK_X86_H
#define QK_X86_H

#include "os/include/processor.h"
#include "os/qk/layout.h"

#define MSR_APIC_BASE        0x1b
#define MSR_SYSCALL_SEGMENTS 0xc0000081
#define MSR_SYSCALL_ENTRY    0xc0000082
#define MSR_SYSCALL_MASK     0xc0000084 /* the flags that SYSCALL clears */
#define MSR_FS_BASE          0xc0000100
#define MSR_GS_BASE          0xc0000101
#define MSR_OTHER_GS_BASE    0xc0000102 /* SWAPGS exchanges this with the last */

#define USER_ADDRESS_END (1UL << 47)

/* These are about the machine, not the code that they interrupt, and can strike anywhere in it. */
static inline bool is_emergency(uint64_t vector)
{
    return vector == EXCEPTION_NMI || vector == EXCEPTION_DOUBLE_FAULT ||
           vector == EXCEPTION_MACHINE_CHECK;
}

static inline void port_write8(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}

static inline uint8_t port_read8(uint16_t port)
{
    uint8_t value;

    __asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

static inline void port_write32(uint16_t port, uint32_t value)
{
    __asm__ volatile("outl %0, %1" : : "a"(value), "Nd"(port));
}

static inline uint32_t port_read32(uint16_t port)
{
    uint32_t value;

    __asm__ volatile("inl %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

static inline uint64_t read_msr(uint32_t msr)
{
    uint32_t low, high;

    __asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
    return (uint64_t)high << 32 | low;
}

static inline void write_msr(uint32_t msr, uint64_t value)
{
    __asm__ volatile("wrmsr" : : "c"(msr), "a"((uint32_t)value), "d"(value >> 32) : "memory");
}

/* The address that the last page fault was about. */
static inline uint64_t read_fault_address(void)
{
    uint64_t address;

    __asm__ volatile("mov %%cr2, %0" : "=r"(address));
    return address;
}

/* This also empties the TLB. */
static inline void load_page_table(uint64_t physical)
{
    __asm__ volatile("mov %0, %%cr3" : : "r"(physical) : "memory");
}

/* Loading %gs may clear its base, so the kernel's own is put aside meanwhile. */
static inline void clear_selectors(void)
{
    __asm__ volatile("mov %0, %%ds; mov %0, %%es; mov %0, %%fs; swapgs; mov %0, %%gs; swapgs"
                     :
                     : "r"(0)
                     : "memory");
}

static inline void write_cr4(uint64_t value)
{
    __asm__ volatile("mov %0, %%cr4" : : "r"(value) : "memory");
}

static inline void relax(void)
{
    __asm__ volatile("pause" : : : "memory");
}

/* STI takes effect one instruction late, so no interrupt can slip in before the halt. */
static inline void wait_for_interrupt(void)
{
    __asm__ volatile("sti; hlt; cli" : : : "memory");
}

static inline void admit_interrupts(void)
{
    __asm__ volatile("sti; pause; cli" : : : "memory");
}

static inline _Noreturn void halt_for_good(void)
{
    for (;;)
        __asm__ volatile("cli; hlt");
}

#endif
