#include "os/qk/processor.h"
#include "os/qk/x86.h"

#include <cpuid.h>

enum leaf {
    FEATURES = 1,
    CACHES = 4,
    MORE_FEATURES = 7,
    LEVELS = 11,
    XSAVE = 13,
};

#define AMD_FEATURES 0x80000001
#define POWER        0x80000007
#define AMD_UNITS    0x8000001e

#define XSAVE_WANTED 0xe7 /* x87, SSE, AVX and the three parts of AVX-512 */

#define EBX_SMEP       (1U << 7)
#define ECX_X2APIC     (1U << 21)
#define ECX_HYPERVISOR (1U << 31)
#define ECX_AMD_UNITS  (1U << 22)
#define EDX_THREADS    (1U << 28)
#define EDX_STEADY     (1U << 8)

struct answer {
    uint32_t eax, ebx, ecx, edx;
};

/* All zeros if the processor has no such leaf. */
static struct answer ask(uint32_t leaf)
{
    struct answer answer = {0};

    __get_cpuid_count(leaf, 0, &answer.eax, &answer.ebx, &answer.ecx, &answer.edx);
    return answer;
}

uint32_t processor_enable_features(void)
{
    bool has_xsave = ask(FEATURES).ecx & bit_XSAVE;

    write_cr4(CR4_PAE | CR4_MACHINE_CHECK | CR4_FXSAVE | CR4_SIMD_EXCEPTION |
              (ask(MORE_FEATURES).ebx & EBX_SMEP ? CR4_SMEP : 0) | (has_xsave ? CR4_XSAVE : 0));
    if (!has_xsave)
        return 0;
    __asm__ volatile("xsetbv" : : "c"(0), "a"(ask(XSAVE).eax & XSAVE_WANTED), "d"(0));
    return ask(XSAVE).ebx;
}

static uint32_t bits_to_count(uint32_t count)
{
    return count > 1 ? 32 - __builtin_clz(count - 1) : 0;
}

/* Today's processors have the leaf of levels, whose first is the threads. Older ones differ. */
uint32_t processor_thread_bits(void)
{
    if (ask(LEVELS).ebx)
        return ask(LEVELS).eax & 0x1f;
    if (ask(AMD_FEATURES).ecx & ECX_AMD_UNITS)
        return bits_to_count((ask(AMD_UNITS).ebx >> 8 & 0xff) + 1);
    if (!(ask(FEATURES).edx & EDX_THREADS) || !ask(CACHES).eax)
        return 0;
    uint32_t threads = ask(FEATURES).ebx >> 16 & 0xff, cores = (ask(CACHES).eax >> 26) + 1;

    return bits_to_count(threads / cores);
}

bool processor_has_x2apic(void)
{
    return ask(FEATURES).ecx & ECX_X2APIC;
}

bool processor_has_crc32(void)
{
    return ask(FEATURES).ecx & bit_SSE4_2;
}

bool processor_is_guest(void)
{
    return ask(FEATURES).ecx & ECX_HYPERVISOR;
}

bool processor_has_steady_counter(void)
{
    return (ask(POWER).edx & EDX_STEADY) || processor_is_guest();
}

uint64_t processor_random(void)
{
    uint64_t number = 0;

    if (ask(FEATURES).ecx & bit_RDRND)
        __asm__ volatile("rdrand %0" : "=r"(number) : : "cc");
    return number ^ read_cycles();
}
