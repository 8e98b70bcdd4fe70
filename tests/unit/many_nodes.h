/*
 * A machine of any size, for yod's real launch code and the real agent. It stands in for Portals
 * and for the nodes' kernels. The nodes of one program share one copy of its image, so a get moves
 * no bytes; but it fails the test unless the node that serves it has been given them.
 */
#ifndef TESTS_UNIT_MANY_NODES_H
#define TESTS_UNIT_MANY_NODES_H

#include "os/load/agent.h"

#define YOD_NID 0x1000000

/* A node's nid is its index here. */
struct simulated_node {
    struct agent_job job; /* as it was prepared */
    uint64_t bytes_held;  /* of its image */
    uint32_t key_rounds;  /* that it has been given */
    uint32_t depth;       /* in the tree: 1 if yod gave it the image */
    uint32_t gets_served;
    bool is_running, is_reserved;
};

struct yod_traffic {
    uint64_t messages, bytes_served;
};

extern struct simulated_node *simulated_nodes;
extern struct yod_traffic yod_traffic;

void many_nodes_boot(uint32_t count);
void many_nodes_shut_down(void);

/* Delivers messages, in the order of their sending, until there are none. */
void many_nodes_settle(void);

void many_nodes_end_rank(uint32_t nid, uint32_t rank);

#endif
