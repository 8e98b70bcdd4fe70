/* Between the PCT and the personality: how a rank is started, signalled and ended. */
#ifndef OS_RANK_H
#define OS_RANK_H

#include "os/include/processor.h"
#include "os/include/qk.h"

#include <signal.h>

/* The PCT leaves this at QK_RUNTIME_START. The job image is the rank's shared extent. */
struct rank_start {
    uint32_t rank;
    uint32_t core, core_count;
    uint32_t yod;
    uint64_t memory_bytes, pool_bytes;
    uint64_t page_bytes;
    struct qk_clock clock;
    uint64_t boot_time_ns; /* the time of day at which the cycle counter read 0 */
    uint64_t start_ns;     /* since then, when the job started */
};

#define RANK_START ((const struct rank_start *)QK_RUNTIME_START)

/* The code of QK_EXIT is an exit status, or one of these with a signal in its low byte. */
#define RANK_SIGNALLED 0x100
#define RANK_FAULTED   0x200 /* signalled, and the address and pc say where */
#define RANK_DUMPED    0x400 /* with either: it has left a core file */

#define RANK_CORE_ERROR_SHIFT 16 /* from this bit up, the errno that kept it from doing so */

/* At QK_RUNTIME_TALLY. */
struct rank_tally {
    uint64_t system_calls;
};

/* A set of signals, as Linux keeps one and as QK_POST carries it. */
static inline uint64_t signal_bit(int number)
{
    return 1ULL << (number - 1);
}

static inline int signal_of_exception(uint64_t vector)
{
    switch (vector) {
    case EXCEPTION_DIVIDE:
    case EXCEPTION_X87:
    case EXCEPTION_SIMD:
        return SIGFPE;
    case EXCEPTION_DEBUG:
    case EXCEPTION_BREAKPOINT:
        return SIGTRAP;
    case EXCEPTION_OPCODE:
        return SIGILL;
    case EXCEPTION_STACK:
    case EXCEPTION_ALIGNMENT:
        return SIGBUS;
    default:
        return SIGSEGV;
    }
}

#define MAX_SIGNAL 64

#endif
