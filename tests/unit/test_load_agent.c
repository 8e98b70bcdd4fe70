/* A node's side of the load protocol, over real Portals and a kernel that only takes notes. */
#include "os/load/agent.h"
#include "tests/unit/lone_ni.h"

#include <p3/system.h>
#include <string.h>

#define NODES     30 /* the root and three levels below it */
#define YOD       0x1000000
#define FIRST_NID 100

static struct image {
    struct job_image header;
    struct job_file program;
    struct job_node nodes[NODES];
} image, copy;

static struct {
    struct agent_refusal reserving, preparing;
    int reserved, prepared, started, ended;
    uint32_t nid, signal;
} kernel;

static uint32_t job, yod = YOD; /* the agent remembers both, so each test takes new ones */

static struct agent_refusal reserve(uint64_t bytes, void **memory)
{
    assert_int_equal(bytes, sizeof copy);
    *memory = memset(&copy, 0, sizeof copy);
    kernel.reserved += !kernel.reserving.reason;
    return kernel.reserving;
}

static struct agent_refusal prepare(const struct agent_job *given)
{
    assert_memory_equal(given->image, &image, sizeof image);
    kernel.nid = given->node->nid;
    kernel.prepared++;
    return kernel.preparing;
}

static void start(uint64_t epoch_ns __attribute__((unused)))
{
    kernel.started++;
}

static void take_signal(uint32_t number)
{
    kernel.signal = number;
}

static void end(void)
{
    kernel.ended++;
}

static void run_agent(void)
{
    for (ptl_event_t event; PtlEQGet(lone.eq, &event) == PTL_OK;)
        assert_true(agent_handle(&event));
}

static struct ptl_header from_system(ptl_nid_t nid, enum ptl_message_kind kind, uint8_t portal,
                                     uint32_t length)
{
    struct ptl_header header = lone_request(kind, portal == LOAD_IMAGE_PORTAL ? job : 0, length);

    header.source_nid = nid;
    header.source_pid = portal == NIC_OBITUARY_PORTAL ? NIC_KERNEL_PID : NIC_SYSTEM_PID;
    header.portal = portal;
    return header;
}

static void tell(ptl_nid_t sender, struct load_message message)
{
    assert_true(
        lone_arrive(from_system(sender, PTL_MESSAGE_PUT, LOAD_PORTAL, sizeof message), &message));
    run_agent();
}

static struct load_message order(enum load_kind kind)
{
    return (struct load_message){.kind = kind, .job = job, .yod = yod, .offer = {sizeof image}};
}

static void lose(ptl_nid_t nid)
{
    assert_true(lone_arrive(from_system(nid, PTL_MESSAGE_PUT, NIC_OBITUARY_PORTAL, 0), NULL));
    run_agent();
}

static struct load_message expect(ptl_nid_t target, enum load_kind kind)
{
    struct ptl_transfer put = lone_take_sent();
    struct load_message message = *(const struct load_message *)put.buffer.address;

    lone_finish(&put);
    assert_int_equal(put.header.target_nid, target);
    assert_int_equal(message.kind, kind);
    return message;
}

static void serve_image(ptl_nid_t parent, uint32_t bytes)
{
    struct ptl_transfer get = lone_take_sent();

    assert_true(get.header.kind == PTL_MESSAGE_GET && get.header.target_nid == parent);
    assert_true(get.header.portal == LOAD_IMAGE_PORTAL && get.header.match_bits == job);
    assert_true(lone_arrive(lone_response(&get.header, bytes), &image));
    run_agent();
}

/* Offers the agent the last node, which has no children. */
static void offer_leaf(ptl_nid_t parent)
{
    struct load_message offer = order(LOAD_OFFER);

    offer.node = NODES - 1;
    tell(parent, offer);
}

static void load_leaf(void)
{
    offer_leaf(yod);
    serve_image(yod, sizeof image);
}

static void end_job(void)
{
    tell(yod, order(LOAD_END));
    expect(yod, LOAD_IDLE);
    assert_int_equal(kernel.ended, kernel.reserved);
    job++;
}

/* Each reading is a nanosecond after the last. */
static uint64_t now_ns(void)
{
    static uint64_t readings;

    return ++readings;
}

static int set_up(void **state)
{
    static const struct agent_kernel calls = {reserve, prepare, start, take_signal, end, now_ns};

    memset(&kernel, 0, sizeof kernel);
    image.header = (struct job_image){
        .magic = JOB_MAGIC,
        .size = sizeof image,
        .files = {offsetof(struct image, program), 1},
        .nodes = {offsetof(struct image, nodes), NODES},
    };
    for (int i = 0; i < NODES; i++)
        image.nodes[i].nid = FIRST_NID + i;
    job++;
    yod++;
    return lone_open(state) || agent_start(lone.ni, lone.eq, &calls);
}

static int tear_down(void **state)
{
    end_job();
    assert_int_equal(lone.sent_taken, lone.sent_count);
    return lone_close(state);
}

/* The one agent plays each node in turn, with the offer that it made as that node's parent. */
TEST(the_fan_out_reaches_every_node_once)
{
    struct load_message offers[NODES] = {order(LOAD_OFFER)};
    ptl_nid_t parents[NODES] = {yod};
    int offered = 1;

    for (int node = 0; node < NODES; node++) {
        assert_true(node < offered);
        offers[node].job = job;
        tell(parents[node], offers[node]);
        serve_image(parents[node], sizeof image);
        assert_int_equal(kernel.nid, FIRST_NID + node);
        assert_in_range(lone.sent_count - lone.sent_taken, 1, LOAD_FAN_OUT + 1);
        for (; lone.sent_count - lone.sent_taken > 1; offered++) {
            assert_true(offered < NODES);
            offers[offered] = expect(FIRST_NID + offered, LOAD_OFFER);
            parents[offered] = FIRST_NID + node;
            assert_true(lone_arrive(
                from_system(FIRST_NID + offered, PTL_MESSAGE_GET, LOAD_IMAGE_PORTAL, sizeof image),
                NULL));
        }
        assert_int_equal(expect(yod, LOAD_READY).node, node);
        end_job();
    }
}

TEST(a_job_starts_once_and_only_when_prepared)
{
    struct load_message signal = order(LOAD_SIGNAL);

    kernel.preparing.reason = AGENT_LATER;
    load_leaf();
    tell(yod, order(LOAD_START));
    assert_int_equal(kernel.started, 0);
    agent_prepared((struct agent_refusal){0});
    expect(yod, LOAD_READY);
    tell(yod, order(LOAD_START));
    tell(yod, order(LOAD_START));
    assert_int_equal(kernel.started, 1);

    signal.signal.set = 1 << (15 - 1);
    tell(yod, signal);
    assert_int_equal(kernel.signal, 15);
    agent_rank_ended(&(struct load_rank_end){.rank = 3});
    assert_int_equal(expect(yod, LOAD_RANK_ENDED).ended.rank, 3);
    end_job();
    agent_rank_ended(&(struct load_rank_end){.rank = 4});
}

TEST(only_a_job_that_ran_is_timed)
{
    for (uint64_t has_run = 0; has_run <= 1; has_run++, job++) {
        load_leaf();
        expect(yod, LOAD_READY);
        if (has_run)
            tell(yod, order(LOAD_START));
        tell(yod, order(LOAD_END));
        struct load_idle idle = expect(yod, LOAD_IDLE).idle;
        assert_int_equal(idle.outer_ns, 2 * has_run);
        assert_int_equal(idle.inner_ns, 2 * has_run);
    }
}

TEST(the_kernels_refusals_reach_yod)
{
    kernel.reserving = (struct agent_refusal){LOAD_NO_MEMORY, 9, 5};
    offer_leaf(FIRST_NID);
    struct load_message answer = expect(yod, LOAD_REFUSED);
    assert_int_equal(answer.refused.reason, LOAD_NO_MEMORY);
    assert_true(answer.refused.needed == 9 && answer.refused.available == 5);
    end_job();

    kernel.reserving.reason = 0;
    kernel.preparing.reason = LOAD_NO_CORES;
    load_leaf();
    assert_int_equal(expect(yod, LOAD_REFUSED).refused.reason, LOAD_NO_CORES);
    tell(yod, order(LOAD_START));
    assert_int_equal(kernel.started, 0);
}

TEST(a_short_or_foreign_image_is_refused)
{
    offer_leaf(yod);
    serve_image(yod, sizeof image - 1);
    assert_int_equal(expect(yod, LOAD_REFUSED).refused.reason, LOAD_BAD_IMAGE);
    end_job();
    image.header.magic++;
    load_leaf();
    assert_int_equal(expect(yod, LOAD_REFUSED).refused.reason, LOAD_BAD_IMAGE);
    assert_int_equal(kernel.prepared, 0);
}

TEST(another_yod_can_neither_take_the_node_nor_end_its_job)
{
    struct load_message other = order(LOAD_OFFER);

    load_leaf();
    expect(yod, LOAD_READY);
    other.yod = YOD - 1;
    tell(other.yod, other);
    assert_int_equal(expect(other.yod, LOAD_REFUSED).refused.reason, LOAD_BUSY);
    other.kind = LOAD_END;
    tell(other.yod, other);
    expect(other.yod, LOAD_IDLE);
    lose(other.yod);
    assert_int_equal(kernel.ended, 0);
}

TEST(losing_yod_frees_the_node_even_in_the_middle_of_a_fetch)
{
    offer_leaf(FIRST_NID);
    struct ptl_transfer get = lone_take_sent();
    lose(yod++);
    assert_int_equal(kernel.ended, 1);
    assert_false(lone_arrive(lone_response(&get.header, sizeof image), &image));

    load_leaf();
    expect(yod, LOAD_READY);
    tell(yod, order(LOAD_START));
    lose(yod);
    assert_int_equal(kernel.ended, 2);
}

TEST(a_new_fabric_ends_the_job_and_may_use_a_lost_yods_nid)
{
    lose(yod + 1);
    load_leaf();
    expect(yod, LOAD_READY);
    lose(PTL_NID_ANY);
    assert_int_equal(kernel.ended, 1);
    yod++;
    load_leaf();
    expect(yod, LOAD_READY);
}

TEST(an_offer_that_comes_after_the_end_is_ignored)
{
    tell(yod, order(LOAD_END));
    expect(yod, LOAD_IDLE);
    offer_leaf(FIRST_NID);
    job++;
    lose(yod);
    lose(YOD);
    offer_leaf(FIRST_NID);
    assert_int_equal(kernel.reserved, 0);
}

#define AGENT_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        AGENT_TEST(the_fan_out_reaches_every_node_once),
        AGENT_TEST(a_job_starts_once_and_only_when_prepared),
        AGENT_TEST(only_a_job_that_ran_is_timed),
        AGENT_TEST(the_kernels_refusals_reach_yod),
        AGENT_TEST(a_short_or_foreign_image_is_refused),
        AGENT_TEST(another_yod_can_neither_take_the_node_nor_end_its_job),
        AGENT_TEST(losing_yod_frees_the_node_even_in_the_middle_of_a_fetch),
        AGENT_TEST(a_new_fabric_ends_the_job_and_may_use_a_lost_yods_nid),
        AGENT_TEST(an_offer_that_comes_after_the_end_is_ignored),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
