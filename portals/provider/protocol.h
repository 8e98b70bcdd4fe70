/*
 * What two providers say to each other.
 *
 * A short message is one put. It lands in a posted receive or else in a slab. A long message is
 * one put too, but of an unexpected one only the header is kept, so the sender exposes its buffer
 * until either a receive acknowledges the put or the receiver fetches the data with a get.
 */
#ifndef PROVIDER_PROTOCOL_H
#define PROVIDER_PROTOCOL_H

#include <portals3.h>

enum portal {
    PORTAL_MESSAGE = 8, /* posted receives, then slabs, then the catcher of long headers */
    PORTAL_EXPOSED,     /* the buffers of long messages, matched by slot */
    PORTAL_REGION,      /* registered memory, matched by key */
    PORTAL_CONTROL,     /* puts of no bytes, whose match bits are an enum control */
};

enum control {
    CONTROL_CREDIT,  /* header data: the credits returned */
    CONTROL_BARRIER, /* header data: the round of the closing barrier */
};

/* A message's match bits are its tag and these. */
#define MATCH_LONG     (1ULL << 63)
#define MATCH_UNTAGGED (1ULL << 62)
#define MATCH_TAG      (MATCH_UNTAGGED - 1)
#define MATCH_ANYTHING (~0ULL)

/* The longest short message. Untagged messages are always short. */
#define SHORT_LIMIT 16384

/* One credit pays for this many bytes of a slab, and for one message's events. */
#define CREDIT_BYTES 1024

/* A message's header data. */
union header {
    ptl_hdr_data_t bits;
    struct {
        uint32_t data;      /* the caller's, for the receiver's completion */
        uint16_t credits;   /* returned to the receiver in passing */
        uint16_t slot : 15; /* where a long message is exposed */
        uint16_t hurry : 1; /* slots are running out: fetch it without waiting for a receive */
    };
};

_Static_assert(sizeof(union header) == sizeof(ptl_hdr_data_t), "the header must fit a put");

static inline unsigned message_cost(size_t length)
{
    if (length == 0 || length > SHORT_LIMIT)
        return 1;
    return (length + CREDIT_BYTES - 1) / CREDIT_BYTES;
}

#endif
