"""The allocator, on known shapes and against a search of every possibility."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cnw.machine.allocator import Claim, allocate, is_possible
from cnw.machine.torus import Torus

CUBE = Torus([4, 4, 4], [True] * 3)
RING = Torus([8, 1, 1], [True] * 3)
LINE = Torus([8, 1, 1], [False] * 3)
FEW = 8


def one(count, free, torus, **options):
    (nids,) = allocate([Claim(count, list(free))], torus, **options)
    return nids


def spread(nids, torus):
    return sum(torus.hops(*pair) for pair in combinations(nids, 2))


def solutions(claims, used=frozenset()):
    if not claims:
        yield []
        return
    for share in combinations([nid for nid in claims[0].nids if nid not in used], claims[0].count):
        for others in solutions(claims[1:], used.union(share)):
            yield [list(share), *others]


@st.composite
def any_claim(draw):
    nids = draw(st.permutations(range(FEW)))[: draw(st.integers(1, FEW))]
    listed, takes_rest = draw(st.booleans()), draw(st.integers(0, 3)) == 3
    count = 1 if takes_rest else draw(st.integers(1, 3))
    return Claim(count, nids if listed else sorted(nids), listed, takes_rest)


small_tori = st.builds(
    Torus,
    st.sampled_from([[8, 1, 1], [2, 2, 2], [3, 3, 1], [1, 2, 4]]),
    st.lists(st.booleans(), min_size=3, max_size=3),
)


def test_hops_go_the_short_way_round_only_on_a_ring():
    assert [RING.hops(1, nid) for nid in range(8)] == [1, 0, 1, 2, 3, 4, 3, 2]
    assert LINE.hops(0, 7) == 7
    assert (CUBE.hops(0, 63), Torus([4, 4, 4], [False, False, True]).hops(0, 63)) == (3, 7)


def test_a_compact_set_may_cross_the_wrap():
    free = [0, 2, 4, 7]
    assert (one(2, free, RING), one(2, free, LINE)) == ([0, 7], [0, 2])


def test_jobs_on_an_empty_machine_get_blocks():
    mesh = Torus([4, 4, 4], [False] * 3)
    assert one(1, range(64), mesh) == [0]
    assert one(8, range(64), mesh) == [0, 1, 4, 5, 16, 17, 20, 21]
    assert spread(one(16, range(64), CUBE), CUBE) <= spread(range(16), CUBE)


def test_a_hole_that_fits_is_preferred_to_the_lowest_nodes():
    assert one(4, [0, 2, 8, 10, 42, 43, 46, 47], CUBE) == [42, 43, 46, 47]


def test_scattering():
    assert one(2, range(8), LINE, scatter=True) == [0, 7]
    assert one(4, range(8), RING, scatter=True) == [0, 2, 4, 6]
    nids = one(8, range(64), CUBE, scatter=True)
    assert min(CUBE.hops(*pair) for pair in combinations(nids, 2)) >= 2


def test_programs_lie_together_and_near_a_listed_one():
    assert allocate([Claim(2, range(8)), Claim(1, [7], listed=True)], LINE) == [[5, 6], [7]]


def test_a_list_gives_way_to_a_program_with_no_other_choice():
    assert allocate([Claim(2, [5, 3, 1], listed=True), Claim(1, [3])], LINE) == [[5, 1], [3]]


def test_all_of_a_kind_is_not_spent_on_a_program_that_could_do_without():
    large = Claim(1, [0, 1, 2], takes_rest=True)
    assert allocate([Claim(1, range(5)), large], LINE) == [[3], [0, 1, 2]]
    assert allocate([Claim(1, range(5), takes_rest=True), large], LINE) == [[3, 4], [0, 1, 2]]


@pytest.mark.parametrize("size", [1, 2, 4, 5, 16, 64])
@pytest.mark.parametrize("scatter", [False, True])
def test_a_job_that_fills_a_machine_has_its_nodes_in_order(size, scatter):
    assert one(size, range(size), CUBE, scatter=scatter) == list(range(size))


def test_the_most_programs_on_the_most_nodes():
    choosy = [Claim(1, [nid]) for nid in range(31)]
    assert allocate([Claim(33, range(64)), *choosy], CUBE) == [
        list(range(31, 64)),
        *([nid] for nid in range(31)),
    ]


@given(st.lists(any_claim(), min_size=1, max_size=4), small_tori, st.booleans())
def test_whatever_can_be_met_is_met(claims, torus, scatter):
    assert is_possible(claims) == (next(solutions(claims), None) is not None)
    if not is_possible(claims):
        return
    shares = allocate(claims, torus, scatter=scatter)
    taken = [nid for share in shares for nid in share]
    assert len(taken) == len(set(taken))
    for claim, share in zip(claims, shares, strict=True):
        assert share == [nid for nid in claim.nids if nid in share]
        if claim.takes_rest:
            assert share and set(claim.nids) <= set(taken)
        else:
            assert len(share) == claim.count
    if claims[0].listed and not claims[0].takes_rest:
        assert shares[0] == next(solutions(claims))[0]
    assert allocate(claims, torus, scatter=scatter) == shares


@given(st.sets(st.integers(0, 63), min_size=5, max_size=12), st.integers(2, 5))
def test_a_set_is_nearly_the_most_compact_and_a_scattered_one_is_no_closer(free, count):
    best = min(spread(nids, CUBE) for nids in combinations(free, count))
    compact = spread(one(count, sorted(free), CUBE), CUBE)
    assert compact <= (best if count == 2 else 1.25 * best)
    assert compact <= spread(one(count, sorted(free), CUBE, scatter=True), CUBE)
