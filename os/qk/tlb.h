/* Changing the address space of a process whose threads may be running on other cores. */
#ifndef QK_TLB_H
#define QK_TLB_H

#include "os/qk/process.h"

/* Waits until no other core is changing it. */
void tlb_begin_change(struct process *process);

/* Returns `result`, once no core remembers the page tables as they were. */
long tlb_end_change(struct process *process, long result);

/* Returns once every call that its other threads were making has ended. */
void tlb_await_calls(struct process *process);

void tlb_flush_if_asked(void);

#endif
