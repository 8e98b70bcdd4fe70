from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reframe.core.exceptions import SanityError

import made_up
from cnw.checks.noise import require_claim
from cnw.results.reader import read_published
from cnw.results.schema import Measurement, ResultsError
from made_up import parse


def halo(nodes):
    places = (f"place rank={rank} node={node} core=0" for rank, node in enumerate(nodes))
    return made_up.output("halo", *places, "timing protocol=sendrecv words=2 samples_us=15")


COMMTEST = made_up.output(
    "commtest",
    *(
        f"timing pairing=one-far direction={way} protocol=sendrecv path=within bytes=8 samples_us=4"
        for way in ("unidirectional", "bidirectional")
    ),
)
DGEMM = made_up.output("dgemm", "rate order=16 samples_gflops=3", "rate order=32 samples_gflops=6")
FTQ = made_up.output(
    "ftq interval-ns=1000 intervals=8", "series rank=1 core=2 counts=100,100,90,50,100,100,0,100"
)
FWQ = made_up.output("fwq quanta=4", "series rank=1 core=-1 times_ns=1000,1050,1950,1000")
OSCOST = made_up.output(
    "oscost",
    "cost probe=null-trap rank=1 core=1 samples_ns=32",
    "cost probe=interrupt rank=0 core=0 samples_ns=500",
)
IOBENCH = made_up.output(
    "iobench bytes=4096 transfer-bytes=8192",
    "bandwidth layout=shared-file access=read samples_mb_per_s=9",
)
OVERLAP = made_up.output(
    "overlap",
    *(
        f"{kind} arrival=expected path=between bytes=64 samples_{figure}"
        for kind, figure in (("transfer", "us=4"), ("work", "us=8"), ("overlap", "percent=75"))
    ),
)


def test_overlap_gives_the_transfers_time_and_the_share_that_was_hidden():
    assert [(each.case, each.metric, each.value) for each in parse(OVERLAP)] == [
        ("expected", "time", 4),
        ("expected", "overlap", 75),
    ]


def test_commtest_counts_each_direction_of_one_pair():
    assert {(each.case, each.metric): each.value for each in parse(COMMTEST)} == {
        ("one-far-unidirectional-sendrecv", "time"): 4,
        ("one-far-unidirectional-sendrecv", "bandwidth"): 2,
        ("one-far-bidirectional-sendrecv", "time"): 4,
        ("one-far-bidirectional-sendrecv", "bandwidth"): 4,
    }


@pytest.mark.parametrize(
    ("nodes", "order"),
    [("aabb", "smp"), ("abab", "wrap"), ("abba", "other"), ("abcd", "smp"), ("abca", "wrap")],
)
def test_halo_names_the_placement_that_its_ranks_report(nodes, order):
    assert parse(halo(nodes)) == [
        Measurement(f"{order}-sendrecv", "time", "us", "lower", 15, 8, sample=0)
    ]


def test_dgemm_and_oscost_name_their_figures_as_the_papers_do():
    published = read_published().query("benchmark in ('dgemm', 'kernel')")
    names = set(published[["case", "metric", "unit", "better"]].itertuples(index=False, name=None))
    ours = {
        (each.case, each.metric, each.unit, each.better): each.value
        for each in parse(DGEMM) + parse(OSCOST)
    }
    assert [ours[name] for name in sorted(names)] == [6, 0.5, 32]


def test_iobench_gives_the_size_of_its_calls():
    assert parse(IOBENCH) == [
        Measurement("posix-shared-read", "bandwidth", "MB/s", "higher", 9, 4096, sample=0)
    ]


@pytest.mark.parametrize(
    ("text", "figures", "starts"),
    [(FTQ, [250_000, 20, 1000], [0, 1000, 2000]), (FWQ, [200_000, 19, 950], [0, 1000, 2050])],
)
def test_quanta_give_their_disturbances_and_their_trace(text, figures, starts):
    found = parse(text)
    assert [each.metric for each in found[:3]] == ["disturbance_rate", "time_lost", "largest_loss"]
    assert [each.value for each in found[:3]] == pytest.approx(figures)
    assert [each.start_ns for each in found[3:6]] == starts


@pytest.mark.parametrize(
    ("text", "old", "new", "complaint"),
    [
        (COMMTEST, "=unidirectional", "=sideways", "line 2 .* no direction 'sideways'"),
        (COMMTEST, "samples_us=4", "samples_us=0", "samples_us is not positive"),
        (halo("aabb"), "place rank=3", "lost rank=3", "one 'place' line for each rank"),
        (DGEMM, "gflops=6", "gflops=-nan", "is not a number"),
        (FTQ, ",0,100", ",0", "counts is not 8 counts"),
        (FTQ, ",0,100", ",-1,100", "counts is not 8 counts"),
        (FTQ, "100,100,90,50,100,100,0,100", "1,1,1,1,1,1,0,1", "too little work"),
        (FWQ, "1950", "0", "times_ns is not positive"),
        (IOBENCH, "shared-file", "striped", "no layout 'striped'"),
        (OVERLAP, "=expected", "=late", "no arrival 'late'"),
    ],
)
def test_output_that_cannot_be_trusted_is_refused(text, old, new, complaint):
    with pytest.raises(ResultsError, match=complaint):
        parse(text.replace(old, new))


@given(
    st.sampled_from([COMMTEST, halo("abab"), DGEMM, FTQ, FWQ, OSCOST, IOBENCH, OVERLAP]),
    st.integers(0, 250),
    st.text("0123456789,-.e= \n", max_size=4),
)
def test_damage_anywhere_gives_figures_or_a_message(text, at, damage):
    with suppress(ResultsError):
        assert all(each.value >= 0 for each in parse(text[:at] + damage + text[at + 1 :]))


@pytest.mark.parametrize(
    ("os", "core", "usual", "wrong"),
    [("cnw", 0, 0, 10), ("cnl", 3, 260, 100), ("cnl", 3, 240, 1000), ("cnl-tuned", 3, 0, 250)],
)
def test_each_kernel_must_make_the_noise_that_it_claims(os, core, usual, wrong):
    def judge(rate):
        require_claim(os, Measurement("noise", "disturbance_rate", "1/s", "lower", rate, core=core))

    judge(usual)
    with pytest.raises(SanityError, match=f"{wrong} disturbances a second"):
        judge(wrong)
