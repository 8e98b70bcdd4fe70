/* What both the QK and the code above it need to know of an x86-64 processor. */
#ifndef OS_PROCESSOR_H
#define OS_PROCESSOR_H

#include <stdbool.h>
#include <stdint.h>

enum exception {
    EXCEPTION_DIVIDE = 0,
    EXCEPTION_DEBUG = 1,
    EXCEPTION_NMI = 2,
    EXCEPTION_BREAKPOINT = 3,
    EXCEPTION_OPCODE = 6,
    EXCEPTION_DOUBLE_FAULT = 8,
    EXCEPTION_STACK = 12,
    EXCEPTION_PROTECTION = 13,
    EXCEPTION_PAGE = 14,
    EXCEPTION_X87 = 16,
    EXCEPTION_ALIGNMENT = 17,
    EXCEPTION_MACHINE_CHECK = 18,
    EXCEPTION_SIMD = 19,
    EXCEPTIONS = 32,
};

#define FLAGS_TRAP      0x00100
#define FLAGS_INTERRUPT 0x00200
#define FLAGS_DIRECTION 0x00400
#define FLAGS_USER      0x240dd5 /* those that a program may set as it likes */

/* The x87, SSE and AVX registers, as FXSAVE or XSAVE lays them out. */
struct vector_state {
    _Alignas(64) uint16_t x87_control;
    uint8_t x87_rest[22];
    uint32_t mxcsr;
    uint8_t rest[3072 - 28]; /* enough for AVX-512 */
};

#define X87_CONTROL_DEFAULT 0x037f
#define MXCSR_DEFAULT       0x1f80

static inline uint64_t read_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

/* With XSAVE, the state must have been zeroed once. */
static inline void save_vector_state(struct vector_state *state, bool has_xsave)
{
    if (has_xsave)
        __asm__ volatile("xsave64 %0" : "+m"(*state) : "a"(-1), "d"(-1));
    else
        __asm__ volatile("fxsave64 %0" : "+m"(*state));
}

static inline void load_vector_state(const struct vector_state *state, bool has_xsave)
{
    if (has_xsave)
        __asm__ volatile("xrstor64 %0" : : "m"(*state), "a"(-1), "d"(-1));
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(*state));
}

#endif
