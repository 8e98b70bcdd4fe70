/* The kernel's last words: the cause, the registers and a backtrace. Then every core halts. */
#ifndef QK_PANIC_H
#define QK_PANIC_H

#include "os/include/qk.h"

/* The registers are those of a trap that should not have been, or NULL for the caller's own. */
__attribute__((format(printf, 2, 3))) _Noreturn void panic_at(const struct qk_registers *registers,
                                                              const char *pattern, ...);

#define panic(...) panic_at(NULL, __VA_ARGS__)

const char *exception_name(uint64_t vector);

#endif
