/*
 * Tagged receives that have no message yet.
 *
 * A receive is posted to Portals, which then does the matching, unless an unexpected message that
 * might be its own is unread or Portals has no room. Until then it waits here and is matched in
 * software. Every posted receive is older than every waiting one, which keeps MPI's order.
 */
#include <stdlib.h>

#include "provider.h"

/* The caller may be about to compute, so a refused receive is worth a few more tries. */
#define POST_RETRIES 3

TAILQ_HEAD(receives, receive);

static struct receives posted = TAILQ_HEAD_INITIALIZER(posted);
static struct receives waiting = TAILQ_HEAD_INITIALIZER(waiting);
static unsigned entries_in_use;
static ptl_handle_me_t anchor;

void receive_open(ptl_handle_me_t end_of_receives)
{
    anchor = end_of_receives;
    entries_in_use = 0;
}

void receive_close(void)
{
    TAILQ_CONCAT(&waiting, &posted, link);
    struct receive *next;
    for (struct receive *receive = TAILQ_FIRST(&waiting); receive; receive = next) {
        next = TAILQ_NEXT(receive, link);
        free(receive);
    }
    TAILQ_INIT(&waiting);
}

bool receive_matches(const struct receive *receive, const struct envelope *envelope)
{
    return ((receive->tag ^ envelope->bits) & ~receive->ignore & MATCH_TAG) == 0 &&
           (!receive->source || receive->source == envelope->source);
}

static bool try_post(struct receive *receive)
{
    if (receive->unpostable || entries_in_use == POSTED_LIMIT)
        return false;

    ptl_md_t md = descriptor(receive->buffer.iov_base, receive->buffer.iov_len, 1,
                             PTL_MD_OP_PUT | PTL_MD_TRUNCATE, network.matched, receive);
    ptl_handle_md_t handle;
    int result =
        PtlMEMDPost(network.ni, anchor, receive->source ? receive->source->id : ANY_PROCESS,
                    receive->tag, receive->ignore | MATCH_LONG, PTL_UNLINK, PTL_INS_BEFORE, md,
                    PTL_UNLINK, &receive->entry, &handle, network.unexpected);
    /* Programs do name more room than they have, and work as long as the message is short. */
    if (result == PTL_MD_ILLEGAL || result == PTL_SEGV)
        receive->unpostable = true;
    else if (result != PTL_MD_NO_UPDATE && result != PTL_NO_SPACE && result != PTL_ME_LIST_TOO_LONG)
        require(result, "post a receive");
    return result == PTL_OK;
}

void receive_progress(void)
{
    struct receive *receive;
    while ((receive = TAILQ_FIRST(&waiting)) && try_post(receive)) {
        TAILQ_REMOVE(&waiting, receive, link);
        TAILQ_INSERT_TAIL(&posted, receive, link);
        entries_in_use++;
    }
}

bool receive_waits(void)
{
    return !TAILQ_EMPTY(&waiting);
}

void receive_start(const struct receive *wanted)
{
    struct receive *receive = allocate(sizeof *receive);
    *receive = *wanted;
    if (unexpected_deliver(receive))
        return;

    /* Reading the events first costs no trap, and saves one if the message is among them. */
    TAILQ_INSERT_TAIL(&waiting, receive, link);
    for (int tries = 0; tries <= POST_RETRIES && receive_waits(); tries++)
        network_progress();
}

/* Removes and returns the oldest waiting receive that the message matches, or NULL. */
struct receive *receive_take_waiting(const struct envelope *envelope)
{
    for (struct receive *each = TAILQ_FIRST(&waiting); each; each = TAILQ_NEXT(each, link)) {
        if (receive_matches(each, envelope)) {
            TAILQ_REMOVE(&waiting, each, link);
            return each;
        }
    }
    return NULL;
}

/* Reports and frees a receive, which is in no list and has as much of the message as fits. */
void receive_finish(struct receive *receive, const struct envelope *envelope)
{
    size_t kept = MIN(envelope->length, receive->buffer.iov_len);
    completion_add(&(struct fi_cq_err_entry){
        .op_context = receive->context,
        .flags = FI_TAGGED | FI_RECV | FI_REMOTE_CQ_DATA,
        .len = kept,
        .buf = receive->buffer.iov_base,
        .data = envelope->header.data,
        .tag = envelope->bits & MATCH_TAG,
        .olen = envelope->length - kept,
        .err = kept < envelope->length ? FI_ETRUNC : 0,
    });
    free(receive);
}

void receive_event(const ptl_event_t *event)
{
    if (event->type == PTL_EVENT_UNLINK) {
        entries_in_use--;
        return;
    }
    struct receive *receive = event->md.user_ptr;
    struct envelope envelope = envelope_open(event);
    TAILQ_REMOVE(&posted, receive, link);
    receive_finish(receive, &envelope);
    credit_release(envelope.source, message_cost(envelope.length));
}

static struct receive *find_context(const struct receives *list, const void *context)
{
    struct receive *receive = TAILQ_FIRST(list);
    while (receive && receive->context != context)
        receive = TAILQ_NEXT(receive, link);
    return receive;
}

/* False if a message got there first. */
static bool try_unpost(const struct receive *receive)
{
    int result = PtlMEUnlink(receive->entry);
    if (result == PTL_ME_INVALID || result == PTL_ME_IN_USE)
        return false;
    require(result, "cancel a receive");
    entries_in_use--;
    return true;
}

/* The receive gets exactly one completion: FI_ECANCELED, or its message's if that was sooner. */
void receive_cancel(void *context)
{
    struct receives *list = &waiting;
    struct receive *receive = find_context(list, context);
    if (!receive) {
        list = &posted;
        receive = find_context(list, context);
        if (!receive || !try_unpost(receive))
            return;
    }
    TAILQ_REMOVE(list, receive, link);
    free(receive);
    completion_add(&(struct fi_cq_err_entry){
        .op_context = context, .flags = FI_TAGGED | FI_RECV, .err = FI_ECANCELED});
}
