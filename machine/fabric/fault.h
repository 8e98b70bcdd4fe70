/* The fault switch, which makes the wire lose, damage and repeat packets, by lot. */
#ifndef MACHINE_FABRIC_FAULT_H
#define MACHINE_FABRIC_FAULT_H

#include "os/include/lot.h"

#include <stdbool.h>

#define MILLION 1000000

/* A packet suffers at most one. */
enum fault {
    FAULT_DROP,
    FAULT_CORRUPT,
    FAULT_DUPLICATE,
    FAULT_NONE,
    FAULTS,
};

struct fault_switch {
    uint64_t per_million[FAULT_NONE];
    uint64_t lot;    /* begins as the seed */
    uint64_t *fates; /* how many packets have met each enum fault */
};

static inline bool fault_switch_is_on(const struct fault_switch *faults)
{
    const uint64_t *rates = faults->per_million;

    return rates[FAULT_DROP] || rates[FAULT_CORRUPT] || rates[FAULT_DUPLICATE];
}

static inline enum fault fault_draw(struct fault_switch *faults)
{
    uint64_t ticket = draw(&faults->lot) % MILLION;
    enum fault fault = FAULT_DROP;

    for (; fault < FAULT_NONE && ticket >= faults->per_million[fault]; fault++)
        ticket -= faults->per_million[fault];
    faults->fates[fault]++;
    return fault;
}

#endif
