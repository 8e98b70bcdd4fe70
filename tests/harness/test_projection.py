"""The projection's simulation, against closed forms and against plain loops."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import made_up
from cnw.projection import layout, validation
from cnw.projection.costs import Costs, Message
from cnw.projection.noise import SILENCE, Cores, Trace
from cnw.projection.simulation import Machine, run_times
from cnw.projection.timeline import Event, read_timeline
from cnw.projection.validation import FREE_MESSAGES
from cnw.results.output import read_output
from cnw.results.schema import ResultsError

MESSAGE = Message(send=1, sent=1, receive=2, one_way=10, swap=12, double_swap=20, allreduce=15)
COSTS = Costs({8: MESSAGE})


def quiet_time(timeline, nodes, costs=COSTS):
    return run_times(timeline, costs, SILENCE, nodes, 1, 1).item()


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.booleans(), min_size=2, max_size=12).filter(
        lambda lost: any(lost) and not all(lost)
    ),
    st.integers(0, 11),
    st.lists(st.tuples(st.integers(0, 15), st.integers(1, 30)), max_size=6),
)
def test_work_ends_where_a_count_of_free_nanoseconds_does(lost, offset, waits_and_works):
    starts = np.flatnonzero(lost).astype(float)
    trace = Trace(starts, np.ones_like(starts), len(lost))
    cores = Cores(trace, np.zeros((1, 1)), np.full((1, 1), float(offset)), np.full((1, 1), -np.inf))
    now = 0
    for wait, work in waits_and_works:
        now += wait
        cores.wait_until(np.full((1, 1), float(now)))
        cores.work(work)
        left = work
        while left:
            left -= not lost[(now + offset) % len(lost)]
            now += 1
        # Work that ends just as a detour begins may be said to end with it.
        assert cores.now.item() == now or (
            cores.now.item() > now and lost[(now + offset) % len(lost)]
        )
        now = int(cores.now.item())


@pytest.mark.parametrize("ranks", [1, 2, 24, 256, 4096])
def test_a_barrier_under_periodic_noise_follows_the_closed_form(ranks):
    expected = validation.expected_barrier_delay(ranks, 100e3, 10e6, 250e3)
    trace = Trace.periodic(100, 250e3)
    projected = validation.projected_barrier_delay(ranks, 100e3, trace, 400_000 // ranks)
    assert projected == pytest.approx(expected, rel=0.03)


def test_the_closed_form_has_the_right_limits():
    assert validation.expected_barrier_delay(1, 10, 100, 5) == pytest.approx(0.1 * 5 + 0.05 * 2.5)
    assert validation.expected_barrier_delay(10**6, 10, 100, 5) == pytest.approx(5)


def test_equal_noise_costs_a_large_machine_more_when_it_is_rare():
    steps = [Event("allreduce", 100e3)] * 20

    def slowdown(hertz, nodes):
        trace = Trace.periodic(hertz, 0.025e9 / hertz)
        return run_times(steps, FREE_MESSAGES, trace, nodes, 8, 1).mean() / 2e6

    assert slowdown(100_000, 1) == pytest.approx(1 / 0.975, abs=1e-3)
    assert slowdown(100_000, 4096) < 1.03
    assert slowdown(100, 4096) > 3


@pytest.mark.parametrize(
    ("nodes", "time"), [(1, 0), (2, 15), (8, 39), (1024, 123), (3, 3 + 10 + 12 + 10)]
)
def test_an_allreduce_takes_a_swap_for_each_doubling_and_two_passes_for_the_rest(nodes, time):
    # With three nodes, the rank that folded in finds its partner's message waiting.
    saved = (MESSAGE.latency + MESSAGE.gap(1)) * (nodes == 3)
    assert quiet_time([Event("allreduce", 100, 8)], nodes) == 100 + time - saved


@pytest.mark.parametrize(
    ("nodes", "is_periodic", "time"), [(1, True, 0), (2, True, 20), (2, False, 12), (25, False, 20)]
)
def test_a_halo_costs_what_its_number_of_neighbours_did(nodes, is_periodic, time):
    assert quiet_time([Event("halo", 100, 8, 2, 0, is_periodic)], nodes) == 100 + time


def test_a_late_peers_message_is_spared_the_gap_but_not_its_senders_first():
    for transfer, arrives in ((0, 1000 + 2 + 7), (5, 1000 + 2 + 5 + 7)):
        cores = Cores.at_random(SILENCE, 5, 1, 1)
        cores.now[0] = 1000
        costs = Costs({8: MESSAGE._replace(transfer=transfer)})
        Machine(cores, costs).replay(Event("halo", 0, 8, 1, 0, True))
        assert cores.now[1:3, 0].tolist() == [arrives + MESSAGE.receive, 20]


@pytest.mark.parametrize("wind", [(1, 1), (-1, 1), (1, -1), (-1, -1)])
def test_a_wavefront_fills_its_pipeline_and_then_delivers_a_chunk_a_stage(wind):
    chunks = [Event("wave", 100, 8, wind=wind)] * 7
    assert quiet_time(chunks, 6 * 5, FREE_MESSAGES) == 100 * (5 + 4 + 7)
    assert quiet_time(chunks[:1], 2) == 100 + 10 + 100


def test_longer_routes_add_their_hops():
    assert quiet_time([Event("allreduce", 0, 8)], 4, Costs({8: MESSAGE}, hop=1000)) == 27 + 1000
    assert layout.hops(1000, np.array([0, 0, 0]), np.array([9, 555, 110])).tolist() == [1, 15, 2]


@pytest.mark.parametrize(
    ("ranks", "axes", "parts"),
    [
        (32, 3, [4, 4, 2]),
        (32, 2, [8, 4]),
        (7, 3, [7, 1, 1]),
        (100_000, 2, [400, 250]),
        (27, 3, [3, 3, 3]),
    ],
)
def test_ranks_are_laid_out_as_the_proxies_do(ranks, axes, parts):
    assert layout.factorize(ranks, axes) == parts


def test_one_seed_gives_one_result_and_another_gives_another():
    def times(seed):
        steps = [Event("allreduce", 1e5, 8), Event("wave", 1e4, 8, wind=(1, 1))]
        return run_times(steps, COSTS, Trace.periodic(1000, 25e3), 12, 5, seed).tolist()

    assert times(1) == times(1) != times(2)


def test_costs_lie_between_the_measured_sizes_and_grow_beyond_them():
    costs = Costs.of_loggp(read_output(made_up.loggp(1).encode()), 0)
    assert [costs.of(size).send for size in (0, 8, 508, 1008, 2016)] == [
        1000,
        1000,
        1500,
        2000,
        4000,
    ]
    with pytest.raises(ResultsError, match="two sizes"):
        Costs.of_loggp(read_output(made_up.loggp(1, sizes=[8]).encode()), 0)


def test_a_timeline_is_read_whole_or_not_at_all():
    text = made_up.timeline(
        "kind=halo work_ns=5 bytes=16 axes=3 axis=2 periodic=1",
        "kind=wave work_ns=6 bytes=8 wind=1,-1",
    )
    assert read_timeline(read_output(text.encode())) == [
        Event("halo", 5, 16, 3, 2, True),
        Event("wave", 6, 8, wind=(1, -1)),
    ]
    with pytest.raises(ResultsError, match="no whole timeline"):
        read_timeline(read_output(text.replace("event kind=wave", "lost").encode()))
