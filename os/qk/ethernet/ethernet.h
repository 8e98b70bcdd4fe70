/*
 * Portals on an Ethernet card, where the NIC's firmware has to run on the node's own cores.
 *
 * In generic mode a core that posts a command runs it there and then, and core 0 does when a frame
 * interrupts it. While any process is accelerated, core 0 has no rank, and polls instead of idling.
 */
#ifndef QK_ETHERNET_H
#define QK_ETHERNET_H

#include "portals/generic/generic.h"

/*
 * Finds a card and an address, waits for a gateway, and fills in what a NIC's hardware would.
 * Returns false, having said why, if the node cannot use Ethernet.
 */
bool ethernet_start(struct generic_nic *nic);

/* For VECTOR_ETHERNET, and for TIMER_NIC. */
void ethernet_interrupt(void);
void ethernet_time_out(void);

/* Counts an accelerated process in, and returns its doorbell; and counts it out. */
volatile uint32_t *ethernet_begin_polling(void);
void ethernet_end_polling(void);

/* For a core with nothing to do. Polls until it has news, or returns false if it is not needed. */
bool ethernet_poll(void);

/* Frees the NIC from the cores that a panic has stopped, so that it can tell the gateway why. */
void ethernet_seize(const char *last_words);

#endif
