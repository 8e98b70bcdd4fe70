/*
 * How a rank of CNW asks the PCT about /tmp. Each rank has one message's room at the PCT, by its
 * place on the node, and puts its request there, cut short after its payload. The reply comes to
 * the same portal at the rank: its header data is the result, and its payload the output.
 */
#ifndef OS_SCRATCH_MESSAGE_H
#define OS_SCRATCH_MESSAGE_H

#include <p3/system.h>
#include <stdint.h>

#define SCRATCH_PORTAL       7
#define SCRATCH_TRANSFER_MAX (64 << 10)

struct scratch_message {
    uint32_t operation;
    int32_t handle;
    int64_t argument[5];
    uint64_t epoch_ns;
    uint64_t output_bytes; /* that the rank has room for */
    char
        payload[SCRATCH_TRANSFER_MAX]; /* the bytes of a write, or else two paths with their NULs */
};

/* A rank's two pids have the same place. */
static inline uint32_t place_of_pid(uint32_t pid)
{
    return (pid - NIC_RANK_PID(0)) / (NIC_RANK_PID(1) - NIC_RANK_PID(0));
}

#endif
