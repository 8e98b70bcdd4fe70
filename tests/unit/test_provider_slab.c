/*
 * The provider's promise that credits never outrun its slabs. Senders here spend every credit they
 * are given and finish their messages in a random order, which real nodes seldom do.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "portals/provider/provider.h"

#define PEERS       12
#define WINDOW      24
#define POSTS_LIMIT 100000
#define STEPS       200000
#define SLOWNESS    500 /* the odds against a slow sender's message ending on its turn */

struct posted {
    ptl_md_t md;
    size_t used;
    unsigned arriving;
};

struct sender {
    struct peer peer;
    struct posted *into; /* NULL between messages */
    ptl_event_t event;
};

struct network network = {.job_size = PEERS};

static struct posted posts[POSTS_LIMIT];
static struct posted *filling = posts;
static unsigned post_count;
static struct sender senders[PEERS];
static unsigned delivered;

int PtlMEMDPost(ptl_handle_ni_t ni, ptl_handle_me_t base, ptl_process_id_t id,
                ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t me_unlink,
                ptl_ins_pos_t position, ptl_md_t md, ptl_unlink_t md_unlink, ptl_handle_me_t *me,
                ptl_handle_md_t *md_handle, ptl_handle_eq_t empty)
{
    (void)ni, (void)base, (void)id, (void)bits, (void)ignore, (void)me_unlink, (void)position;
    (void)md_unlink, (void)empty;
    assert_true(post_count < POSTS_LIMIT - 1);
    *me = *md_handle = post_count;
    posts[post_count++].md = md;
    return PTL_OK;
}

const char *PtlErrorStr(unsigned code)
{
    return code == PTL_OK ? "ok" : "error";
}

ptl_md_t descriptor(const void *start, size_t length, int threshold, unsigned options,
                    ptl_handle_eq_t eq, void *owner)
{
    return (ptl_md_t){(void *)start, length, threshold, 0, options, owner, eq};
}

ptl_handle_me_t attach_anchor(enum portal portal)
{
    return portal;
}

void attach_catcher(ptl_handle_me_t anchor, ptl_match_bits_t bits, ptl_match_bits_t ignore,
                    ptl_handle_eq_t eq)
{
    (void)anchor, (void)bits, (void)ignore, (void)eq;
}

unsigned credit_window(void)
{
    return WINDOW;
}

void credit_release(struct peer *peer, unsigned credits)
{
    peer->credits += credits;
    assert_true(peer->credits <= WINDOW);
}

struct envelope envelope_open(const ptl_event_t *event)
{
    return (struct envelope){.source = &senders[event->initiator.pid].peer,
                             .length = event->rlength};
}

void unexpected_arrive(const struct envelope *envelope, const void *payload)
{
    const unsigned char *bytes = payload;
    assert_int_equal(bytes[0], envelope->source->id.pid);
    assert_int_equal(bytes[envelope->length - 1], envelope->source->id.pid);
    delivered++;
}

void untagged_arrive(const struct envelope *envelope, const void *payload)
{
    unexpected_arrive(envelope, payload);
}

static bool is_spent(const struct posted *slab)
{
    return slab->md.length - slab->used < slab->md.max_size;
}

static void start_message(struct sender *sender)
{
    size_t length = 1 + random() % SHORT_LIMIT;
    if (sender->peer.credits < message_cost(length))
        return;
    sender->peer.credits -= message_cost(length);

    assert_true(filling < posts + post_count); /* or Portals would drop it */
    sender->into = filling;
    sender->event = (ptl_event_t){
        .type = PTL_EVENT_PUT_END,
        .initiator = sender->peer.id,
        .rlength = length,
        .offset = filling->used,
        .md = filling->md,
    };
    memset((char *)filling->md.start + filling->used, (int)sender->peer.id.pid, length);
    filling->used += length;
    filling->arriving++;
    if (is_spent(filling))
        filling++;
}

static void end_message(struct sender *sender)
{
    struct posted *slab = sender->into;
    sender->into = NULL;
    slab_event(&sender->event);
    if (--slab->arriving == 0 && is_spent(slab))
        slab_event(&(ptl_event_t){.type = PTL_EVENT_UNLINK, .md = slab->md});
}

static void slow_senders_never_cause_a_drop(void **state)
{
    (void)state;
    srandom(1);
    slabs_open();
    for (unsigned i = 0; i < PEERS; i++)
        senders[i].peer = (struct peer){.id.pid = i, .credits = WINDOW};

    for (int step = 0; step < STEPS; step++) {
        struct sender *sender = &senders[random() % PEERS];
        bool slow = sender->peer.id.pid > 1;
        if (!sender->into)
            start_message(sender);
        else if (!slow || random() % SLOWNESS == 0)
            end_message(sender);
    }

    for (unsigned i = 0; i < PEERS; i++) {
        if (senders[i].into)
            end_message(&senders[i]);
    }
    for (unsigned i = 0; i < PEERS; i++)
        assert_int_equal(senders[i].peer.credits, WINDOW);
    assert_true(delivered > STEPS / SLOWNESS);
    slabs_close();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(slow_senders_never_cause_a_drop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
