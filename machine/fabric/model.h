/* The machine's parameters for the exact clock, as its machine file gives them. */
#ifndef MACHINE_FABRIC_MODEL_H
#define MACHINE_FABRIC_MODEL_H

#include "machine/fabric/fault.h"
#include "portals/firmware/firmware.h"

#define AXES               3
#define MODEL_FAULT_PREFIX "fault_"

/* By the wall clock all but the faults are 0, and so is every delay. */
struct model {
    uint64_t seed;
    uint64_t stall_seconds; /* of real time that a node may take over one order */
    uint64_t extent[AXES], wraps[AXES];
    uint64_t hop_ns, link_mb_per_s;
    uint64_t service_ns, service_mb_per_s;

    /* The parameters whose names begin with MODEL_FAULT_PREFIX. */
    struct fault_switch faults;
    struct firmware_limits limits;

    /* These may differ from node to node. */
    struct firmware_costs costs;
    uint64_t injection_ns, injection_mb_per_s;
};

/* Takes NAME=INTEGER, or ends the program with a message. */
void model_set(struct model *model, const char *setting);

/* Ends the program with a message unless every parameter that the exact clock needs is set. */
void model_check(const struct model *model);

#endif
