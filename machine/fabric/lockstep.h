/* The exact clock's side of the fabric: nodes and NICs take turns, in simulated time. */
#ifndef MACHINE_FABRIC_LOCKSTEP_H
#define MACHINE_FABRIC_LOCKSTEP_H

#include "machine/fabric/node.h"

void lockstep_attach(struct network *network, uint32_t nid, const struct node_spec *spec);

/* Runs the machine until `*finished` is set, by a watch. */
void lockstep_run(struct network *network, const struct model *model, const bool *finished);

#endif
