/* Tagged messages that no posted receive took, oldest first. */
#include <stdlib.h>
#include <string.h>

#include "provider.h"

struct message {
    struct envelope envelope;
    enum {
        DATA_HERE,      /* in the payload */
        DATA_AT_SENDER, /* exposed there, until a receive says where it should go */
        DATA_ON_ITS_WAY,
    } state;
    struct transfer fetch;
    struct receive *receive; /* matched, and awaiting the fetch */
    void *claimant;          /* the context of the peek that claimed it */
    TAILQ_ENTRY(message) link;
    char payload[];
};

TAILQ_HEAD(messages, message);

static struct messages unmatched = TAILQ_HEAD_INITIALIZER(unmatched);
static struct messages claimed = TAILQ_HEAD_INITIALIZER(claimed);

void unexpected_close(void)
{
    TAILQ_CONCAT(&unmatched, &claimed, link);
    struct message *next;
    for (struct message *message = TAILQ_FIRST(&unmatched); message; message = next) {
        next = TAILQ_NEXT(message, link);
        free(message);
    }
    TAILQ_INIT(&unmatched);
}

static void copy_to(struct receive *receive, const struct envelope *envelope, const void *payload)
{
    size_t length = MIN(envelope->length, receive->buffer.iov_len);
    if (length)
        memcpy(receive->buffer.iov_base, payload, length);
    receive_finish(receive, envelope);
}

static void fetch(struct message *message, struct iovec buffer, void (*done)(struct transfer *))
{
    message->state = DATA_ON_ITS_WAY;
    message->fetch = (struct transfer){
        .direction = TRANSFER_GET,
        .local = {buffer.iov_base, MIN(buffer.iov_len, message->envelope.length)},
        .peer = message->envelope.source,
        .portal = PORTAL_EXPOSED,
        .bits = message->envelope.header.slot,
        .done = done,
    };
    transfer_start(&message->fetch);
}

static void fetched_to_receive(struct transfer *transfer)
{
    struct message *message = container_of(transfer, struct message, fetch);
    receive_finish(message->receive, &message->envelope);
    free(message);
}

/* Takes over a message and a receive that are in no list, and frees both in the end. */
static void deliver(struct message *message, struct receive *receive)
{
    message->receive = receive;
    if (message->state == DATA_HERE) {
        copy_to(receive, &message->envelope, message->payload);
        free(message);
    } else if (message->state == DATA_AT_SENDER) {
        fetch(message, receive->buffer, fetched_to_receive);
    }
}

static void fetched_to_payload(struct transfer *transfer)
{
    struct message *message = container_of(transfer, struct message, fetch);
    message->state = DATA_HERE;
    if (message->receive)
        deliver(message, message->receive);
}

static struct message *new_message(const struct envelope *envelope, size_t room)
{
    struct message *message = allocate(sizeof *message + room);
    *message = (struct message){.envelope = *envelope, .state = DATA_AT_SENDER};
    return message;
}

static void keep(const struct envelope *envelope, const void *payload)
{
    bool needs_room = payload || envelope->header.hurry;
    struct message *message = new_message(envelope, needs_room ? envelope->length : 0);
    TAILQ_INSERT_TAIL(&unmatched, message, link);
    if (payload) {
        memcpy(message->payload, payload, envelope->length);
        message->state = DATA_HERE;
    } else if (envelope->header.hurry) {
        fetch(message, (struct iovec){message->payload, envelope->length}, fetched_to_payload);
    }
}

/* The payload is only lent, and is NULL for a long message. */
void unexpected_arrive(const struct envelope *envelope, const void *payload)
{
    struct receive *receive = receive_take_waiting(envelope);
    if (!receive)
        keep(envelope, payload);
    else if (payload)
        copy_to(receive, envelope, payload);
    else
        deliver(new_message(envelope, 0), receive);
}

static struct message *find_match(const struct receive *receive)
{
    struct message *message = TAILQ_FIRST(&unmatched);
    while (message && !receive_matches(receive, &message->envelope))
        message = TAILQ_NEXT(message, link);
    return message;
}

/* Takes over the receive if a message here matches it. */
bool unexpected_deliver(struct receive *receive)
{
    struct message *message = find_match(receive);
    if (!message)
        return false;
    TAILQ_REMOVE(&unmatched, message, link);
    deliver(message, receive);
    return true;
}

/* Reports the first match, or FI_ENOMSG. A claimed message is kept for this context alone. */
void unexpected_peek(const struct receive *wanted, bool claim)
{
    struct fi_cq_err_entry entry = {.op_context = wanted->context, .flags = FI_TAGGED | FI_RECV};
    struct message *message = find_match(wanted);
    if (message) {
        entry.flags |= FI_REMOTE_CQ_DATA;
        entry.len = message->envelope.length;
        entry.data = message->envelope.header.data;
        entry.tag = message->envelope.bits & MATCH_TAG;
    } else {
        entry.err = FI_ENOMSG;
    }
    completion_add(&entry);

    if (message && claim) {
        message->claimant = wanted->context;
        TAILQ_REMOVE(&unmatched, message, link);
        TAILQ_INSERT_TAIL(&claimed, message, link);
    }
}

int unexpected_deliver_claimed(const struct receive *wanted)
{
    struct message *message = TAILQ_FIRST(&claimed);
    while (message && message->claimant != wanted->context)
        message = TAILQ_NEXT(message, link);
    if (!message)
        return -FI_ENOMSG;

    struct receive *receive = allocate(sizeof *receive);
    *receive = *wanted;
    TAILQ_REMOVE(&claimed, message, link);
    deliver(message, receive);
    return 0;
}
