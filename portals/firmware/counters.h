/* What a NIC has done since it started, and how full its pools have been. */
#ifndef PORTALS_FIRMWARE_COUNTERS_H
#define PORTALS_FIRMWARE_COUNTERS_H

#include <p3/base.h>

#define FIRMWARE_COUNTS(each)                                                                      \
    each(commands)                               /* taken from any mailbox */                      \
        each(interrupts)                         /* raised */                                      \
        each(messages_sent)                      /* requests and responses, each once */           \
        each(messages_received) each(bytes_sent) /* of their payloads */                           \
        each(bytes_received) each(packets_sent)  /* of every kind, each time */                    \
        each(packets_received) each(packets_resent)                                                \
            each(packets_damaged)  /* that failed the CRC */                                       \
        each(packets_repeated)     /* that had come before */                                      \
        each(packets_out_of_order) /* that came after a gap */                                     \
        each(packets_refused)      /* for which there was no room */                               \
        each(rewinds)              /* times that it went back because a peer asked */              \
        each(timeouts)             /* and because a peer was silent */                             \
        each(evictions)            /* sources taken from one peer for another */

#define FIRMWARE_POOLS(each)                                                                       \
    each(pendings) each(sources) each(held_packets) each(transmit_fifo) each(events)

struct firmware_gauge {
    uint64_t size;
    uint64_t most; /* ever in use at once */
    uint64_t used; /* as the last round of work ended */
};

#define FIRMWARE_COUNT(name) uint64_t name;
#define FIRMWARE_POOL(name)  struct firmware_gauge name;

struct firmware_counters {
    FIRMWARE_COUNTS(FIRMWARE_COUNT)
    FIRMWARE_POOLS(FIRMWARE_POOL)
};

#endif
