/* The fabric's routes and links, and the heap that orders its packets. */
#include "machine/fabric/torus.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define HOP_NS      50
#define BYTE_A_NS   1000 /* in megabytes a second */
#define BYTES       1000
#define START_NS    7000
#define FIFTY_DAYS  (50 * 86400 * 1000000000LL)
#define PARCELS     500
#define ROUTE(...)  (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__}))
#define AT(x, y, z) ((x) + 5 * (y) + 5 * 4 * (z))

static struct model model;
static struct torus torus;
static struct parcel *made; /* a list, to be freed */

static int set_up(void **state __attribute__((unused)))
{
    model = (struct model){.extent = {5, 4, 3}, .hop_ns = HOP_NS, .link_mb_per_s = BYTE_A_NS};
    torus_make(&torus, &model);
    return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
    for (struct parcel *next; made; made = next) {
        next = made->next;
        free(made);
    }
    free(torus.links);
    return 0;
}

static struct parcel *parcel_at(uint32_t router, int64_t time, enum wire_kind kind)
{
    struct wire_packet packet = {.header = {.kind = kind, .length = BYTES - sizeof packet.header}};
    struct parcel *parcel = parcel_make(&packet, wire_size(&packet));

    parcel->router = router;
    parcel->time = parcel->tail = time;
    parcel->next = made;
    return made = parcel;
}

static struct parcel *travel(uint32_t from, uint32_t to)
{
    struct parcel *parcel = parcel_at(from, START_NS, WIRE_DATA);

    for (uint64_t hops = 0; parcel->router != to; hops++) {
        assert_true(hops < torus_routers(&model));
        torus_hop(&torus, parcel, to);
    }
    return parcel;
}

static void assert_route(const uint32_t *routers, size_t count)
{
    struct parcel *parcel = parcel_at(routers[0], START_NS, WIRE_DATA);

    for (size_t i = 1; i < count; i++) {
        torus_hop(&torus, parcel, routers[count - 1]);
        assert_int_equal(parcel->router, routers[i]);
    }
}

TEST(a_route_goes_along_x_then_y_then_z)
{
    assert_route(ROUTE(AT(0, 0, 0), AT(1, 0, 0), AT(2, 0, 0), AT(2, 1, 0), AT(2, 1, 1)));
    assert_route(ROUTE(AT(2, 1, 1), AT(1, 1, 1), AT(0, 1, 1), AT(0, 0, 1), AT(0, 0, 0)));
}

TEST(each_axis_wraps_only_if_it_is_told_to)
{
    const uint32_t far_ends[AXES] = {AT(4, 0, 0), AT(0, 3, 0), AT(0, 0, 2)};

    for (int wrapped = 0; wrapped < AXES; wrapped++) {
        for (int axis = 0; axis < AXES; axis++)
            model.wraps[axis] = axis == wrapped;
        for (int axis = 0; axis < AXES; axis++) {
            uint32_t end = far_ends[axis];
            uint32_t stride = end / (model.extent[axis] - 1);
            struct parcel *out = parcel_at(0, START_NS, WIRE_DATA);
            struct parcel *back = parcel_at(end, START_NS, WIRE_DATA);

            torus_hop(&torus, out, end);
            torus_hop(&torus, back, 0);
            assert_int_equal(out->router, axis == wrapped ? end : stride);
            assert_int_equal(back->router, axis == wrapped ? 0 : end - stride);
        }
    }
}

TEST(a_ring_is_taken_the_shorter_way_and_forwards_if_neither_is)
{
    model.wraps[0] = model.wraps[1] = true;
    assert_route(ROUTE(AT(0, 0, 0), AT(1, 0, 0), AT(2, 0, 0)));
    assert_route(ROUTE(AT(0, 0, 0), AT(4, 0, 0), AT(3, 0, 0)));
    assert_route(ROUTE(AT(0, 0, 0), AT(0, 1, 0), AT(0, 2, 0)));
    assert_route(ROUTE(AT(0, 2, 0), AT(0, 3, 0), AT(0, 0, 0)));
}

TEST(a_packet_pays_for_each_hop_but_for_its_length_only_once)
{
    const struct parcel *parcel = travel(AT(0, 0, 0), AT(4, 3, 2));

    assert_int_equal(parcel->time, START_NS + (4 + 3 + 2) * HOP_NS);
    assert_int_equal(parcel->tail, parcel->time + BYTES);
}

TEST(only_packets_that_cross_a_link_the_same_way_contend)
{
    assert_int_equal(travel(AT(1, 1, 1), AT(2, 1, 1))->time, START_NS + HOP_NS);
    assert_int_equal(travel(AT(2, 1, 1), AT(1, 1, 1))->time, START_NS + HOP_NS);
    assert_int_equal(travel(AT(1, 1, 1), AT(0, 1, 1))->time, START_NS + HOP_NS);
    assert_int_equal(travel(AT(1, 1, 1), AT(1, 2, 1))->time, START_NS + HOP_NS);
    assert_int_equal(travel(AT(0, 1, 1), AT(2, 1, 1))->time, START_NS + BYTES + HOP_NS);
}

TEST(the_slowest_link_sets_the_tail_wherever_it_lies)
{
    for (int slow = 0; slow < 2; slow++) {
        struct link links[2] = {{.mb_per_s = BYTE_A_NS}, {.mb_per_s = BYTE_A_NS}};
        struct parcel *parcel = parcel_at(0, START_NS, WIRE_DATA);

        links[slow].mb_per_s /= 4;
        link_carry(&links[0], parcel);
        link_carry(&links[1], parcel);
        assert_int_equal(parcel->tail, START_NS + 4 * BYTES);
    }
}

TEST(an_acknowledgement_neither_waits_nor_takes_room)
{
    struct link link = {.latency_ns = HOP_NS, .mb_per_s = BYTE_A_NS};
    struct parcel *ack = parcel_at(0, START_NS, WIRE_ACK);
    struct parcel *second = parcel_at(0, START_NS, WIRE_MESSAGE);

    link_carry(&link, parcel_at(0, START_NS, WIRE_DATA));
    link_carry(&link, ack);
    link_carry(&link, second);
    assert_int_equal(ack->tail, START_NS + HOP_NS);
    assert_int_equal(second->time, START_NS + BYTES + HOP_NS);
}

TEST(fractions_of_a_nanosecond_add_up_even_after_fifty_days)
{
    struct link link = {.mb_per_s = 16UL * BYTE_A_NS};

    for (int i = 0; i < 16; i++)
        link_carry(&link, parcel_at(0, FIFTY_DAYS, WIRE_DATA));
    assert_int_equal(made->tail, FIFTY_DAYS + BYTES);
}

TEST(the_heap_gives_the_earliest_and_of_equals_the_oldest)
{
    struct parcel_heap heap = {0};

    for (int i = 0; i < PARCELS; i++) {
        heap_add(&heap, parcel_at(0, i * 37 % 41, WIRE_DATA));
        if (i % 3 == 0)
            heap_add(&heap, heap_take(&heap));
    }
    assert_int_equal(heap.count, PARCELS);
    for (const struct parcel *last = heap_take(&heap), *next; heap.count; last = next) {
        next = heap_take(&heap);
        assert_true(last->time < next->time ||
                    (last->time == next->time && last->serial < next->serial));
    }
    free(heap.parcels);
}

#define TORUS_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TORUS_TEST(a_route_goes_along_x_then_y_then_z),
        TORUS_TEST(each_axis_wraps_only_if_it_is_told_to),
        TORUS_TEST(a_ring_is_taken_the_shorter_way_and_forwards_if_neither_is),
        TORUS_TEST(a_packet_pays_for_each_hop_but_for_its_length_only_once),
        TORUS_TEST(only_packets_that_cross_a_link_the_same_way_contend),
        TORUS_TEST(the_slowest_link_sets_the_tail_wherever_it_lies),
        TORUS_TEST(an_acknowledgement_neither_waits_nor_takes_room),
        TORUS_TEST(fractions_of_a_nanosecond_add_up_even_after_fifty_days),
        TORUS_TEST(the_heap_gives_the_earliest_and_of_equals_the_oldest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
