/*
 * What the NICs and the fault switch have counted. It lies in memory that another process can read
 * through /proc, so a report asks nothing of the fabric.
 */
#ifndef MACHINE_FABRIC_LEDGER_H
#define MACHINE_FABRIC_LEDGER_H

#include "machine/fabric/fault.h"
#include "portals/firmware/counters.h"

/* These end the program with a message if they fail. Nodes are added in the order of their nids. */
struct firmware_counters *ledger_add_node(int nic_memory_fd);
struct ledger_account *ledger_add_remote(void);
uint64_t *ledger_fates(void);

/* A remote node's counts are those that it last reported. */
void ledger_note(struct ledger_account *account, const struct firmware_counters *counters,
                 uint64_t copies);

/* Prints the ledger of another process of this very program, as JSON. */
void ledger_report(int fabric_pid);

#endif
