/*
 * A libfabric provider over Portals, with what MPICH needs and no more. docs/mpi.md has the design.
 *
 * A process has one Portals interface and so one endpoint, and each file keeps its own part of that
 * endpoint's state. The caller serializes all calls (FI_THREAD_DOMAIN). Functions that libfabric's
 * tables name return a negative FI_ error on failure; a fault of the network ends the process.
 */
#ifndef PROVIDER_PROVIDER_H
#define PROVIDER_PROVIDER_H

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "protocol.h"

#ifndef container_of /* libfabric's headers had it until 2.0 */
#define container_of(part, type, field) ((type *)((char *)(part) - offsetof(type, field)))
#endif

#define PROVIDER_NAME "portals"
#define INJECT_LIMIT  64

/* How much is handed to Portals at once, which sizes the event queues. The rest waits its turn. */
#define POSTED_LIMIT   10240
#define BOUNCE_BLOCKS  256
#define EXPOSED_LIMIT  256
#define TRANSFER_LIMIT 128

#define ANY_PROCESS ((ptl_process_id_t){PTL_NID_ANY, PTL_PID_ANY})

/* What to tell the caller when an operation ends. */
struct completion {
    void *context;
    uint64_t flags; /* the kind of operation, and FI_COMPLETION if it wants an entry */
};

/* Owns a descriptor that is used once, and is called when Portals has finished with it. */
struct operation {
    void (*finish)(struct operation *operation);
};

struct peer {
    ptl_process_id_t id;
    unsigned credits; /* what we may still send it */
    unsigned owed;    /* what it has spent here and may have back */
    STAILQ_HEAD(, send) backlog;
    TAILQ_ENTRY(peer) blocked; /* linked while the backlog is not empty */
};

/* A message that has arrived. */
struct envelope {
    struct peer *source;
    ptl_match_bits_t bits;
    size_t length;
    union header header;
};

/* support.c */
_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));
void require(int result, const char *what);
void *allocate(size_t size);
void *allocate_zeroed(size_t count, size_t size);
bool single_buffer(const struct iovec *vector, size_t count, struct iovec *buffer);
ssize_t unsupported(void);
#define UNSUPPORTED ((void *)unsupported)
#define CLOSE_ONLY(function)                                                                       \
    {                                                                                              \
        .size = sizeof(struct fi_ops),                                                             \
        .close = (function),                                                                       \
        .bind = UNSUPPORTED,                                                                       \
        .control = UNSUPPORTED,                                                                    \
        .ops_open = UNSUPPORTED,                                                                   \
    }

/* network.c */
struct network {
    ptl_handle_ni_t ni;
    ptl_process_id_t self;
    unsigned job_size;
    ptl_handle_eq_t unexpected; /* messages that no posted receive took */
    ptl_handle_eq_t matched;    /* posted receives and control messages */
    ptl_handle_eq_t outgoing;   /* what this process started */
    bool is_settled;            /* all three were emptied after PtlIdle gave `settled_at` */
    ptl_seq_t settled_at;
};
extern struct network network;
int network_open(void);
void network_close(void);
void network_progress(void);
void network_poll_again(void);
void network_idle(void);
ptl_md_t descriptor(const void *start, size_t length, int threshold, unsigned options,
                    ptl_handle_eq_t eq, void *owner);
ptl_handle_me_t attach_anchor(enum portal portal);
void attach_catcher(ptl_handle_me_t anchor, ptl_match_bits_t bits, ptl_match_bits_t ignore,
                    ptl_handle_eq_t eq);

/* peer.c */
void peers_open(void);
void peers_close(void);
struct peer *peer_find(ptl_process_id_t id);
struct peer *peer_after(unsigned distance);

/* address.c */
int address_vector_open(struct fid_domain *domain, struct fi_av_attr *attributes,
                        struct fid_av **vector, void *context);
struct peer *address_peer(fi_addr_t address);

/* control.c */
unsigned credit_window(void);
unsigned control_event_limit(void);
void control_open(void);
void control_event(const ptl_event_t *event);
void control_barrier(void);
void credit_release(struct peer *peer, unsigned credits);
struct envelope envelope_open(const ptl_event_t *event);

/* slab.c */
ptl_handle_me_t slabs_open(void);
void slabs_close(void);
unsigned slabs_event_limit(void);
void slab_event(const ptl_event_t *event);

/* send.c */
struct send {
    const void *buffer;
    size_t length;
    ptl_match_bits_t bits;
    uint32_t data;
    struct completion completion;
    STAILQ_ENTRY(send) link;
    char copy[]; /* of an injected buffer, while in the backlog */
};
ssize_t send_start(fi_addr_t destination, const struct send *send);
void send_progress(void);
bool send_backlogged(void);

/* bounce.c */
void bounce_open(void);
bool bounce_put(const struct peer *peer, const struct send *send, union header header);
void bounce_event(const ptl_event_t *event);
bool bounce_busy(void);

/* expose.c */
void expose_open(void);
bool expose_put(const struct peer *peer, const struct send *send, union header header);

/* transfer.c */
struct transfer {
    struct operation operation;
    enum {
        TRANSFER_GET,
        TRANSFER_PUT
    } direction;
    struct iovec local;
    const struct peer *peer;
    enum portal portal;
    ptl_match_bits_t bits;
    size_t offset;
    void (*done)(struct transfer *transfer);
    STAILQ_ENTRY(transfer) link;
};
void transfer_start(struct transfer *transfer);
void transfer_progress(void);
bool transfer_waits(void);
bool transfer_busy(void);

/* receive.c */
struct receive {
    struct iovec buffer;
    const struct peer *source; /* NULL for any */
    ptl_match_bits_t tag;
    ptl_match_bits_t ignore;
    void *context;
    ptl_handle_me_t entry;
    bool unpostable; /* Portals refuses its buffer */
    TAILQ_ENTRY(receive) link;
};
void receive_open(ptl_handle_me_t end_of_receives);
void receive_close(void);
void receive_start(const struct receive *wanted);
void receive_progress(void);
bool receive_waits(void);
void receive_event(const ptl_event_t *event);
bool receive_matches(const struct receive *receive, const struct envelope *envelope);
struct receive *receive_take_waiting(const struct envelope *envelope);
void receive_finish(struct receive *receive, const struct envelope *envelope);
void receive_cancel(void *context);

/* unexpected.c */
void unexpected_close(void);
void unexpected_arrive(const struct envelope *envelope, const void *payload);
bool unexpected_deliver(struct receive *receive);
void unexpected_peek(const struct receive *wanted, bool claim);
int unexpected_deliver_claimed(const struct receive *wanted);

/* tagged.c, untagged.c, rma.c, region.c */
extern struct fi_ops_tagged tagged_operations;
extern struct fi_ops_msg untagged_operations;
extern struct fi_ops_rma rma_operations;
extern struct fi_ops_mr region_operations;
void untagged_close(void);
void untagged_arrive(const struct envelope *envelope, const void *payload);
void untagged_set_minimum(size_t room);
void regions_open(void);

/* completion.c */
int completion_queue_open(struct fid_domain *domain, struct fi_cq_attr *attributes,
                          struct fid_cq **queue, void *context);
void completion_add(const struct fi_cq_err_entry *entry);
bool completion_ready(void);
void complete(struct completion completion);

/* counter.c */
int counter_open(struct fid_domain *domain, struct fi_cntr_attr *attributes,
                 struct fid_cntr **counter, void *context);
void counter_increment(void);

/* endpoint.c */
int endpoint_open(struct fid_domain *domain, struct fi_info *info, struct fid_ep **endpoint,
                  void *context);
uint64_t endpoint_default_flags(void);
uint64_t endpoint_flags(uint64_t flags);

#endif
