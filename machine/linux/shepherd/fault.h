/* Where a rank faulted. The kernel's core dump says, so a healthy rank is not watched at all. */
#ifndef MACHINE_LINUX_SHEPHERD_FAULT_H
#define MACHINE_LINUX_SHEPHERD_FAULT_H

#include "os/include/load.h"

#include <sys/types.h>

/* Fills in `faulted`, `address` and `pc`, if a fault was what made the process dump core. */
void find_fault(pid_t pid, struct load_rank_end *end);

#endif
