/*
 * The PMI-1 server, through which MPI's ranks exchange their addresses. Each rank writes requests
 * and reads replies, one line of key=value words for each.
 */
#ifndef YOD_PMI_H
#define YOD_PMI_H

#include <stdbool.h>
#include <stdint.h>

#include "os/yod/placement.h"
#include "os/yod/support.h"

struct pmi_client {
    struct buffer request; /* an unfinished line */
    struct buffer replies; /* not read yet */
    bool in_barrier;
    bool finalized;
};

struct pmi {
    uint32_t job;
    uint32_t ranks;
    const struct placement *placement;
    struct pmi_client *clients;
    void *pairs;   /* the key-value store, a tree of tsearch(3) */
    void *ports;   /* likewise, those that ranks have published, by the name of their service */
    bool has_news; /* a rank has put something that the nodes have not been given */
    uint32_t in_barrier;
    uint32_t finalized;
    uint64_t barriers_opened;
    bool in_use;      /* some rank has said init, and so will wait for all the others */
    uint64_t signals; /* that ranks want sent to the whole job, from bit 0 for signal 1 */
    /* Set by the first rank that asks to abort, or that breaks the protocol. */
    char *abort_reason;
    int abort_status;
};

void pmi_open(struct pmi *pmi, uint32_t job, const struct placement *placement);
void pmi_close(struct pmi *pmi);

/* Takes bytes from a rank, cut anywhere, and answers each request that they complete. */
void pmi_write(struct pmi *pmi, uint32_t rank, const char *bytes, size_t length);

/* A full barrier stays shut while there is news: give the nodes the keys, and then open it. */
static inline bool pmi_holds_barrier(const struct pmi *pmi)
{
    return pmi->has_news && pmi->in_barrier == pmi->ranks;
}

/* Writes as many pairs as there is room for, and returns the bytes that they take. */
size_t pmi_export(const struct pmi *pmi, struct job_keys *keys, size_t room);
void pmi_open_barrier(struct pmi *pmi);

/* Gives a rank up to `capacity` bytes of its replies. Returns 0 if it has to wait. */
size_t pmi_read(struct pmi *pmi, uint32_t rank, char *bytes, size_t capacity);

#endif
