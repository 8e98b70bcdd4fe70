/*
 * Flow control and the closing barrier: the messages that providers send for themselves.
 *
 * Portals drops what it has no room for, so each process keeps a window of room for each peer, and
 * a sender spends credits against it. They come back once the receiver has read the message's
 * event and emptied its place in the slab, whether or not a receive has matched it.
 */
#include "provider.h"

/* Windows, in credits. They shrink as the job grows, to keep their sum near the budget. */
#define WINDOW_BUDGET  960
#define WINDOW_LARGEST 240
#define WINDOW_LEAST   24

#define BARRIER_ROUND_LIMIT 32

static ptl_handle_md_t nothing; /* the source of every control message */
static unsigned return_threshold;
static uint32_t barrier_rounds_heard;

unsigned credit_window(void)
{
    return MAX(WINDOW_LEAST, MIN(WINDOW_BUDGET / network.job_size, WINDOW_LARGEST));
}

/* A debt too small to be worth a message must still leave the peer enough for any send. */
static unsigned smallest_return(void)
{
    return MIN(credit_window() / 2, credit_window() - message_cost(SHORT_LIMIT));
}

/* How many control messages can be unread. They need no credits, since this bounds them. */
unsigned control_event_limit(void)
{
    return network.job_size * (credit_window() / smallest_return()) + BARRIER_ROUND_LIMIT;
}

void control_open(void)
{
    return_threshold = smallest_return();
    barrier_rounds_heard = 0;
    attach_catcher(attach_anchor(PORTAL_CONTROL), 0, MATCH_ANYTHING, network.matched);
    ptl_md_t md = descriptor(NULL, 0, PTL_MD_THRESH_INF, 0, PTL_EQ_NONE, NULL);
    require(PtlMDBind(network.ni, md, PTL_RETAIN, &nothing), "bind a descriptor");
}

static void send_control(const struct peer *peer, enum control kind, ptl_hdr_data_t value)
{
    require(PtlPut(nothing, PTL_NO_ACK_REQ, peer->id, PORTAL_CONTROL, 0, kind, 0, value),
            "send a control message");
}

void control_event(const ptl_event_t *event)
{
    if (event->match_bits == CONTROL_CREDIT)
        peer_find(event->initiator)->credits += event->hdr_data;
    else
        barrier_rounds_heard |= 1U << event->hdr_data;
}

/* Notes that the peer's room is free again. Small debts wait to ride on our next message to it. */
void credit_release(struct peer *peer, unsigned credits)
{
    peer->owed += credits;
    if (peer->owed < return_threshold)
        return;
    send_control(peer, CONTROL_CREDIT, peer->owed);
    peer->owed = 0;
}

/* Describes the message whose arrival this is, and takes the credits that rode on it. */
struct envelope envelope_open(const ptl_event_t *event)
{
    struct envelope envelope = {
        .source = peer_find(event->initiator),
        .bits = event->match_bits,
        .length = event->rlength,
        .header.bits = event->hdr_data,
    };
    envelope.source->credits += envelope.header.credits;
    return envelope;
}

/*
 * Returns when every process has called it. MPICH has no barrier of its own at the end, and a
 * process that left early could not return the credits that another needs to empty its backlog.
 */
void control_barrier(void)
{
    for (unsigned round = 0; 1U << round < network.job_size; round++) {
        const struct peer *peer = peer_after(1U << round);
        if (!peer)
            return; /* start-up failed before the addresses were exchanged */
        send_control(peer, CONTROL_BARRIER, round);
        while (!(barrier_rounds_heard & 1U << round)) {
            network_idle();
            network_progress();
        }
    }
}
