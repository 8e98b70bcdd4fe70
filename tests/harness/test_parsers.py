from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import made_up
from cnw.results.schema import Measurement, ResultsError
from made_up import parse


def test_pallas_gives_every_sample_with_its_size_and_path():
    found = parse(made_up.pallas(10))
    assert found[0] == Measurement("pingpong", "time", "us", "lower", 9, 0, "within", sample=0)
    assert found[-1] == Measurement("barrier", "time", "us", "lower", 10, None, sample=0)
    assert len(found) == 3 * 6 + 1


def test_a_stream_also_gives_its_message_rate_and_bandwidth():
    text = made_up.output("pallas", "timing test=streaming path=between bytes=1000 samples_us=2")
    found = {each.metric: each.value for each in parse(text)}
    assert found == {"time": 2, "message_rate": 500_000, "bandwidth": 500}
    with pytest.raises(ResultsError, match="line 2 of the output: samples_us is not positive"):
        parse(text.replace("samples_us=2", "samples_us=0"))


def test_netpipe_gives_a_time_and_a_bandwidth_that_counts_each_direction():
    found = parse(made_up.netpipe(2, 1000, sizes=[2000]))
    assert found[:2] == [
        Measurement("put-pingpong", "time", "us", "lower", 4, 2000, "between", sample=0),
        Measurement("put-pingpong", "bandwidth", "MB/s", "higher", 500, 2000, "between", sample=0),
    ]
    assert [each.value for each in found if each.metric == "bandwidth"] == [500, 500, 1000] * 3


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("put-streaming", "put-gossip", "line 3 of the output: netpipe has no test 'put-gossip'"),
        (
            "samples_us=4.0",
            "samples_us=4,0",
            "line 2 of the output: a size or time is not positive",
        ),
        ("bytes=2000", "bytes=-1", "a size or time is not positive"),
    ],
)
def test_netpipe_output_that_gives_no_bandwidth_is_refused(old, new, complaint):
    with pytest.raises(ResultsError, match=complaint):
        parse(made_up.netpipe(2, 1000, sizes=[2000]).replace(old, new))


def test_selfish_gives_rates_and_the_trace():
    found = parse(made_up.selfish(25))
    figures = {each.metric: each.value for each in found if each.case == "noise"}
    assert figures == {
        "duration": 0.1,
        "loop_time": 9.5,
        "detour_rate": 250,
        "interrupt_rate": 250,
        "time_lost": 0.05,
        "longest_detour": 2000,
    }
    assert [each.start_ns for each in found if each.case == "trace"][:2] == [0, 4_000_000]


def test_interrupts_that_could_not_be_read_are_not_taken_for_none():
    found = parse(made_up.selfish(1).replace(" interrupts=1", ""))
    assert "interrupt_rate" not in {each.metric for each in found}


def test_stray_bytes_and_other_line_ends_change_nothing():
    clean = made_up.streams(500).encode()
    untidy = b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n\r\n\xff\xfe\x00 warning: a=b c\n")
    assert parse(untidy) == parse(clean)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("end check=passed", "", "stops before its 'end' line"),
        ("check=passed", "check=failed", "found its own data wrong"),
        ("format=1", "format=2", "has format 2"),
        ("benchmark name", "bench name", "has 0 'benchmark' lines"),
        ("loop_ns=9.5", "loop_ns=nan", "line 2 of the output: loop_ns='nan' is not a number"),
        ("loop_ns=9.5", "", "line 2 of the output has no loop_ns"),
        ("detours=2", "detours=3", "lacks some of its detours"),
        ("elapsed_ns=100000000", "elapsed_ns=0", "took no time"),
    ],
)
def test_output_that_cannot_be_trusted_is_refused(old, new, complaint):
    with pytest.raises(ResultsError, match=complaint):
        parse(made_up.selfish(2).replace(old, new))


@given(
    st.sampled_from([made_up.selfish(2), made_up.pallas(1), made_up.netpipe(1, 1)]),
    st.integers(0, 400),
    st.binary(),
)
def test_damage_anywhere_gives_figures_or_a_message(text, at, damage):
    data = text.encode()
    with suppress(ResultsError):
        assert all(isinstance(each.value, float) for each in parse(data[:at] + damage + data[at:]))
