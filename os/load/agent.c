#include "os/load/agent.h"
#include "portals/firmware/nic.h"

#include <p3/system.h>

#define INBOX_MESSAGES  16 /* in each of two slabs */
#define OUTBOX_MESSAGES 64 /* more than a job can have on their way: one a rank, and a few */
#define LOSSES_KEPT     16 /* more than can come while an offer is on its way */
#define NO_START_EVENTS PTL_MD_EVENT_START_DISABLE

_Static_assert(AGENT_EVENTS >= 2 * NIC_EVENTS, "one interrupt can deliver all that the NIC holds");

enum stage {
    IDLE,
    FETCHING,
    LOADED, /* or refused, with the image still here for the nodes below */
    RUNNING,
};

static const ptl_process_id_t from_the_nic = {PTL_NID_ANY, NIC_KERNEL_PID};
static const ptl_process_id_t any_system_process = {PTL_NID_ANY, NIC_SYSTEM_PID};

/* An event's user pointer is one of these members, which tells what it is about. */
static struct {
    struct load_message inbox[2][INBOX_MESSAGES];
    struct load_message outbox[OUTBOX_MESSAGES];
    char obituaries, image_events;
    ptl_handle_md_t outbox_md, image_md;
    uint32_t sent;
    ptl_handle_ni_t ni;
    ptl_handle_eq_t eq;
    const struct agent_kernel *kernel;
    enum stage stage;
    bool prepared;
    uint64_t ready_ns, start_ns;
    struct load_message offer, ended; /* the last of each */
    ptl_nid_t parent, lost[LOSSES_KEPT];
    uint32_t losses;
    struct agent_job job;
} agent;

static int attach(ptl_pt_index_t portal, ptl_process_id_t source, ptl_match_bits_t bits,
                  ptl_md_t md, ptl_handle_md_t *handle)
{
    ptl_handle_me_t me;
    int result = PtlMEAttach(agent.ni, portal, source, bits, 0, PTL_UNLINK, PTL_INS_AFTER, &me);

    if (result != PTL_OK)
        return result;
    result = PtlMDAttach(me, md, PTL_UNLINK, handle);
    if (result != PTL_OK)
        PtlMEUnlink(me);
    return result;
}

static int post_slab(struct load_message *slab)
{
    ptl_md_t md = {
        .start = slab,
        .length = sizeof agent.inbox[0],
        .threshold = INBOX_MESSAGES,
        .options = PTL_MD_OP_PUT | NO_START_EVENTS,
        .user_ptr = agent.inbox,
        .eq_handle = agent.eq,
    };
    ptl_handle_md_t handle;

    return attach(LOAD_PORTAL, any_system_process, 0, md, &handle);
}

static void send(ptl_nid_t nid, const struct load_message *message)
{
    uint32_t index = agent.sent++ % OUTBOX_MESSAGES;

    agent.outbox[index] = *message;
    PtlPutRegion(agent.outbox_md, index * sizeof *message, sizeof *message, PTL_NO_ACK_REQ,
                 (ptl_process_id_t){nid, NIC_SYSTEM_PID}, LOAD_PORTAL, 0, 0, 0, 0);
}

static struct load_message answer_to(const struct load_message *request, enum load_kind kind)
{
    return (struct load_message){
        .kind = kind, .job = request->job, .node = request->node, .yod = request->yod};
}

/* Tells yod whether this node takes the job that was offered. */
static void report(const struct load_message *offer, struct agent_refusal refusal)
{
    struct load_message message = answer_to(offer, refusal.reason ? LOAD_REFUSED : LOAD_READY);

    message.refused.reason = refusal.reason;
    message.refused.needed = refusal.needed;
    message.refused.available = refusal.available;
    send(offer->yod, &message);
}

static void end_job(void)
{
    if (agent.stage == IDLE)
        return;
    agent.stage = IDLE;
    /* A transfer of the image ends soon, one way or the other; its memory must last till then. */
    while (PtlMDUnlink(agent.image_md) == PTL_MD_IN_USE)
        continue;
    agent.kernel->end();
}

static uint64_t image_bits(void)
{
    return load_bits(agent.job.id, agent.offer.offer.root);
}

static int get_from_parent(uint64_t offset, uint64_t bytes)
{
    return PtlGetRegion(agent.image_md, offset, bytes,
                        (ptl_process_id_t){agent.parent, NIC_SYSTEM_PID}, LOAD_IMAGE_PORTAL, 0,
                        image_bits(), offset);
}

/* One descriptor takes the image from the node above, and then serves it to those below. */
static struct agent_refusal fetch_image(void)
{
    ptl_md_t md = {
        .length = agent.offer.offer.image_bytes,
        .threshold = PTL_MD_THRESH_INF,
        .options = PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE | NO_START_EVENTS,
        .user_ptr = &agent.image_events,
        .eq_handle = agent.eq,
    };

    if (md.length < sizeof(struct job_image) || md.length > PTL_MAX_TRANS_SZ)
        return (struct agent_refusal){.reason = LOAD_BAD_IMAGE};
    struct agent_refusal refusal = agent.kernel->reserve(md.length, &md.start);
    if (refusal.reason)
        return refusal;

    agent.stage = FETCHING;
    agent.prepared = false;
    agent.job = (struct agent_job){agent.offer.job, agent.offer.yod, md.start, NULL};
    agent.image_md = PTL_HANDLE_NONE;
    if (attach(LOAD_IMAGE_PORTAL, any_system_process, image_bits(), md, &agent.image_md) ||
        get_from_parent(0, md.length)) {
        end_job();
        refusal.reason = LOAD_FAILED;
    }
    return refusal;
}

static bool is_lost(ptl_nid_t yod)
{
    for (int i = 0; i < LOSSES_KEPT; i++)
        if (agent.lost[i] == yod)
            return true;
    return false;
}

static void on_offer(const struct load_message *offer, ptl_nid_t sender)
{
    struct agent_refusal refusal = {.reason = LOAD_BUSY};

    /* A parent's offer can be overtaken by the end of the same job, or of its yod. */
    if ((offer->job == agent.ended.job && offer->yod == agent.ended.yod) || is_lost(offer->yod))
        return;
    if (agent.stage == IDLE) {
        agent.offer = *offer;
        agent.parent = sender;
        refusal = fetch_image();
    }
    if (refusal.reason)
        report(offer, refusal);
}

static bool holds(const struct job_image *image, struct job_array array, uint64_t element_bytes)
{
    return array.offset <= image->size &&
           array.count <= (image->size - array.offset) / element_bytes;
}

static uint32_t index_in_image(void)
{
    return agent.offer.node - agent.offer.offer.root;
}

/* yod is trusted; this catches one of another version, and an image that came short. */
static bool is_sound(const struct job_image *image)
{
    if (image->magic != JOB_MAGIC || image->size != agent.offer.offer.image_bytes ||
        !holds(image, image->nodes, sizeof(struct job_node)) ||
        !holds(image, image->ranks, sizeof(uint32_t)) || !holds(image, image->keys, 1) ||
        !holds(image, image->files, sizeof(struct job_file)))
        return false;
    return image->files.count > 0 && index_in_image() < image->nodes.count;
}

void agent_prepared(struct agent_refusal refusal)
{
    agent.prepared = !refusal.reason;
    agent.ready_ns = agent.kernel->now_ns();
    report(&agent.offer, refusal);
}

static void tell_children(struct load_message message)
{
    const struct job_image *image = agent.job.image;
    const struct job_node *nodes = job_at(image, image->nodes.offset);
    uint64_t first_child = (uint64_t)LOAD_FAN_OUT * index_in_image() + 1;

    for (uint64_t i = first_child; i < first_child + LOAD_FAN_OUT && i < image->nodes.count; i++) {
        message.node = agent.offer.offer.root + i;
        send(nodes[i].nid, &message);
    }
}

static void on_image(const ptl_event_t *event)
{
    const struct job_image *image = agent.job.image;

    agent.stage = LOADED;
    if (event->ni_fail_type != PTL_NI_OK || event->mlength != event->rlength || !is_sound(image)) {
        report(&agent.offer, (struct agent_refusal){.reason = LOAD_BAD_IMAGE});
        return;
    }
    const struct job_node *nodes = job_at(image, image->nodes.offset);

    tell_children(agent.offer);
    agent.job.node = &nodes[index_in_image()];
    struct agent_refusal refusal = agent.kernel->prepare(&agent.job);
    if (refusal.reason != AGENT_LATER)
        agent_prepared(refusal);
}

/* The ranks are all in a barrier, so none is reading the keys. */
static void fetch_keys(uint64_t bytes)
{
    if (get_from_parent(agent.job.image->keys.offset, bytes) != PTL_OK)
        report(&agent.offer, (struct agent_refusal){.reason = LOAD_BAD_IMAGE});
}

static void send_receipt(void)
{
    PtlPutRegion(agent.outbox_md, 0, 0, PTL_NO_ACK_REQ,
                 (ptl_process_id_t){agent.job.yod, NIC_SYSTEM_PID}, LOAD_PORTAL, 0, 0, 0,
                 load_bits(agent.job.id, agent.offer.node));
}

/* A get fails only if the parent is lost, and then yod ends the job. */
static void on_keys(const ptl_event_t *event)
{
    struct load_message message = answer_to(&agent.offer, LOAD_KEYS);

    if (event->ni_fail_type != PTL_NI_OK)
        return;
    message.keys.bytes = event->mlength;
    tell_children(message);
    send_receipt();
}

static void on_signal(const struct load_message *message)
{
    for (uint64_t set = message->signal.set; set; set &= set - 1)
        agent.kernel->signal(__builtin_ctzll(set) + 1);
    if (message->signal.wants_receipt)
        send_receipt();
}

static void on_reply(const ptl_event_t *event)
{
    if (agent.stage == FETCHING)
        on_image(event);
    else if (agent.stage == RUNNING)
        on_keys(event);
}

static void on_end(const struct load_message *message, ptl_nid_t sender, bool is_ours)
{
    struct load_message answer = answer_to(message, LOAD_IDLE);
    bool has_run = is_ours && agent.stage == RUNNING;

    answer.idle.outer_ns = has_run ? agent.kernel->now_ns() - agent.ready_ns : 0;
    if (is_ours)
        end_job();
    answer.idle.inner_ns = has_run ? agent.kernel->now_ns() - agent.start_ns : 0;
    agent.ended = *message;
    send(sender, &answer);
}

static void on_message(const struct load_message *message, ptl_nid_t sender)
{
    bool is_ours =
        agent.stage != IDLE && message->job == agent.job.id && message->yod == agent.job.yod;

    if (message->kind == LOAD_OFFER) {
        on_offer(message, sender);
    } else if (message->kind == LOAD_END) {
        on_end(message, sender, is_ours);
    } else if (message->kind == LOAD_START && is_ours && agent.stage == LOADED && agent.prepared) {
        agent.stage = RUNNING;
        agent.start_ns = agent.kernel->now_ns();
        agent.kernel->start(message->start.epoch_ns);
    } else if (message->kind == LOAD_KEYS && is_ours && agent.stage == RUNNING) {
        fetch_keys(message->keys.bytes);
    } else if (message->kind == LOAD_SIGNAL && is_ours && agent.stage == RUNNING) {
        on_signal(message);
    }
}

static void on_inbox(const ptl_event_t *event)
{
    if (event->type == PTL_EVENT_UNLINK) {
        post_slab(event->md.start);
    } else if (event->ni_fail_type == PTL_NI_OK && event->mlength == sizeof(struct load_message)) {
        struct load_message message;

        __builtin_memcpy(&message, (char *)event->md.start + event->offset, sizeof message);
        on_message(&message, event->initiator.nid);
    }
}

/* If another node is lost, yod has heard too, and ends the job. A new fabric reuses the nids. */
static void on_obituary(ptl_nid_t lost)
{
    if (lost == PTL_NID_ANY) {
        __builtin_memset(agent.lost, 0, sizeof agent.lost);
        agent.ended = (struct load_message){0};
    } else {
        agent.lost[agent.losses++ % LOSSES_KEPT] = lost;
    }
    if (agent.stage != IDLE && (lost == agent.job.yod || lost == PTL_NID_ANY))
        end_job();
}

bool agent_handle(const ptl_event_t *event)
{
    const void *subject = event->md.user_ptr;

    if (subject == agent.inbox)
        on_inbox(event);
    else if (subject == &agent.obituaries)
        on_obituary(event->initiator.nid);
    else if (subject != &agent.image_events)
        return false;
    else if (event->type == PTL_EVENT_REPLY_END && event->md_handle == agent.image_md)
        on_reply(event);
    return true;
}

void agent_rank_ended(const struct load_rank_end *end)
{
    struct load_message message = answer_to(&agent.offer, LOAD_RANK_ENDED);

    message.ended = *end;
    if (agent.stage == RUNNING)
        send(agent.job.yod, &message);
}

int agent_start(ptl_handle_ni_t ni, ptl_handle_eq_t eq, const struct agent_kernel *kernel)
{
    ptl_md_t outbox = {
        .start = agent.outbox,
        .length = sizeof agent.outbox,
        .threshold = PTL_MD_THRESH_INF,
        .eq_handle = PTL_EQ_NONE,
    };
    ptl_md_t obituaries = {
        .threshold = PTL_MD_THRESH_INF,
        .options = PTL_MD_OP_PUT | NO_START_EVENTS,
        .user_ptr = &agent.obituaries,
        .eq_handle = eq,
    };
    ptl_handle_md_t handle;

    agent.ni = ni;
    agent.eq = eq;
    agent.kernel = kernel;
    int result = PtlMDBind(ni, outbox, PTL_RETAIN, &agent.outbox_md);
    for (int slab = 0; slab < 2 && result == PTL_OK; slab++)
        result = post_slab(agent.inbox[slab]);
    if (result == PTL_OK)
        result = attach(NIC_OBITUARY_PORTAL, from_the_nic, 0, obituaries, &handle);
    return result;
}
