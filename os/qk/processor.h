/* What CPUID says, in Intel's way and in AMD's. */
#ifndef QK_PROCESSOR_H
#define QK_PROCESSOR_H

#include <stdbool.h>
#include <stdint.h>

/* Lets programs on this core use SSE and, where it has them, AVX and AVX-512. */
uint32_t processor_enable_features(void); /* returns what XSAVE writes, or 0 if it has none */

/* How many of an APIC id's low bits tell one core's hyperthreads apart. */
uint32_t processor_thread_bits(void);

bool processor_has_x2apic(void);
bool processor_has_crc32(void);
bool processor_is_guest(void);

/* Whether the cycle counter keeps its rate as the core's speed changes. A guest's is taken to. */
bool processor_has_steady_counter(void);

/* A number that differs from boot to boot. */
uint64_t processor_random(void);

#endif
