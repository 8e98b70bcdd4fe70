/*
 * Where messages land that no posted receive takes: a ring of slabs, which Portals fills in turn.
 *
 * Each message is copied out when its event is read, but its room is really free only once the
 * whole slab is posted again. So credits go back at once only for the oldest slab. The others then
 * hold nothing but unreturned credits, and are together large enough for all of those.
 */
#include <stdlib.h>

#include "provider.h"

#define SLAB_COUNT 9

struct debt {
    struct peer *peer;
    unsigned credits;
    struct debt *next;
};

struct slab {
    char *memory;
    bool full;
    struct debt *debts; /* to be released when this slab is the oldest */
};

static struct slab slabs[SLAB_COUNT];
static size_t slab_size;
static unsigned oldest;
static ptl_handle_me_t end_of_slabs;

/* Beyond those of messages: each slab's removal. */
unsigned slabs_event_limit(void)
{
    return SLAB_COUNT;
}

static void post(struct slab *slab)
{
    ptl_md_t md = descriptor(slab->memory, slab_size, PTL_MD_THRESH_INF,
                             PTL_MD_OP_PUT | PTL_MD_MAX_SIZE, network.unexpected, slab);
    md.max_size = SHORT_LIMIT;
    ptl_handle_me_t entry;
    ptl_handle_md_t handle;
    require(PtlMEMDPost(network.ni, end_of_slabs, ANY_PROCESS, 0, ~MATCH_LONG, PTL_UNLINK,
                        PTL_INS_BEFORE, md, PTL_UNLINK, &entry, &handle, PTL_EQ_NONE),
            "post a buffer for unexpected messages");
    slab->full = false;
}

/* Returns the entry that receives are to be posted ahead of. */
ptl_handle_me_t slabs_open(void)
{
    ptl_handle_me_t end_of_receives = attach_anchor(PORTAL_MESSAGE);
    end_of_slabs = attach_anchor(PORTAL_MESSAGE);
    attach_catcher(end_of_slabs, MATCH_LONG, ~MATCH_LONG, network.unexpected);

    size_t promised = (size_t)network.job_size * credit_window() * CREDIT_BYTES;
    slab_size = howmany(promised, SLAB_COUNT - 1) + SHORT_LIMIT;
    oldest = 0;
    for (unsigned i = 0; i < SLAB_COUNT; i++) {
        slabs[i] = (struct slab){.memory = allocate(slab_size)};
        post(&slabs[i]);
    }
    return end_of_receives;
}

static void clear_debts(struct slab *slab, bool release)
{
    while (slab->debts) {
        struct debt *debt = slab->debts;
        slab->debts = debt->next;
        if (release)
            credit_release(debt->peer, debt->credits);
        free(debt);
    }
}

void slabs_close(void)
{
    for (unsigned i = 0; i < SLAB_COUNT; i++) {
        clear_debts(&slabs[i], false);
        free(slabs[i].memory);
    }
}

/* A slab can finish before an older one, into which a slow message is still arriving. */
static void retire(struct slab *slab)
{
    slab->full = true;
    while (slabs[oldest].full) {
        post(&slabs[oldest]);
        oldest = (oldest + 1) % SLAB_COUNT;
        clear_debts(&slabs[oldest], true);
    }
}

static void release_room(struct slab *slab, const struct envelope *envelope)
{
    unsigned credits = message_cost(envelope->length);
    if (!slab || slab == &slabs[oldest]) {
        credit_release(envelope->source, credits);
        return;
    }
    struct debt *debt = allocate(sizeof *debt);
    *debt = (struct debt){envelope->source, credits, slab->debts};
    slab->debts = debt;
}

/* The header of a long message belongs to no slab, and has no payload. */
void slab_event(const ptl_event_t *event)
{
    struct slab *slab = event->md.user_ptr;
    if (event->type == PTL_EVENT_UNLINK) {
        retire(slab);
        return;
    }

    struct envelope envelope = envelope_open(event);
    const char *payload = slab ? slab->memory + event->offset : NULL;
    if (envelope.bits & MATCH_UNTAGGED)
        untagged_arrive(&envelope, payload);
    else
        unexpected_arrive(&envelope, payload);
    release_room(slab, &envelope);
}
