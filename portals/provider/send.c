/* Sending in order. What lacks credits or room joins its peer's backlog, and the call returns. */
#include <stdlib.h>
#include <string.h>

#include "provider.h"

static TAILQ_HEAD(, peer) blocked_peers = TAILQ_HEAD_INITIALIZER(blocked_peers);

static bool try_send(struct peer *peer, const struct send *send)
{
    unsigned cost = message_cost(send->length);
    if (peer->credits < cost)
        return false;

    union header header = {.data = send->data, .credits = peer->owed};
    bool sent = send->length > SHORT_LIMIT ? expose_put(peer, send, header)
                                           : bounce_put(peer, send, header);
    if (sent) {
        peer->credits -= cost;
        peer->owed = 0;
    }
    return sent;
}

static void postpone(struct peer *peer, const struct send *send)
{
    size_t copied = send->completion.flags & FI_INJECT ? send->length : 0;
    struct send *kept = allocate(sizeof *kept + copied);
    *kept = *send;
    if (copied)
        kept->buffer = memcpy(kept->copy, send->buffer, copied);

    if (STAILQ_EMPTY(&peer->backlog))
        TAILQ_INSERT_TAIL(&blocked_peers, peer, blocked);
    STAILQ_INSERT_TAIL(&peer->backlog, kept, link);
}

static size_t length_limit(const struct send *send)
{
    if (send->completion.flags & FI_INJECT)
        return INJECT_LIMIT;
    return send->bits & MATCH_UNTAGGED ? SHORT_LIMIT : PTL_MAX_TRANS_SZ;
}

ssize_t send_start(fi_addr_t destination, const struct send *send)
{
    struct peer *peer = address_peer(destination);
    if (!peer)
        return -FI_EINVAL;
    if (send->length > length_limit(send))
        return -FI_EMSGSIZE;

    if (!STAILQ_EMPTY(&peer->backlog) || !try_send(peer, send)) {
        postpone(peer, send);
        network_progress(); /* a caller that only injects never polls */
    }
    return 0;
}

static void send_backlog(struct peer *peer)
{
    struct send *send;
    while ((send = STAILQ_FIRST(&peer->backlog))) {
        if (!try_send(peer, send))
            return;
        STAILQ_REMOVE_HEAD(&peer->backlog, link);
        free(send);
    }
    TAILQ_REMOVE(&blocked_peers, peer, blocked);
}

void send_progress(void)
{
    struct peer *next;
    for (struct peer *peer = TAILQ_FIRST(&blocked_peers); peer; peer = next) {
        next = TAILQ_NEXT(peer, blocked);
        send_backlog(peer);
    }
}

bool send_backlogged(void)
{
    return !TAILQ_EMPTY(&blocked_peers);
}
