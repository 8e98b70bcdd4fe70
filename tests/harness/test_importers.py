"""The readers of benchmarks' output, on the made-up files of tests/outputs."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import made_up
from cnw.importers import read
from cnw.results.reader import read_published
from cnw.results.schema import ResultsError

FOLDER = Path(__file__).parents[1] / "outputs"
OUTPUTS = {file.stem: file.read_text() for file in sorted(FOLDER.iterdir()) if file.suffix != ".md"}
OUTPUTS["pallas"] = made_up.pallas(10)
WITHOUT_END_MARK = ("osu", "netpipe", "pmb")
every_output = pytest.mark.parametrize("name", OUTPUTS)


def reading(name, old="", new=""):
    assert old in OUTPUTS[name]
    return read(OUTPUTS[name].replace(old, new, 1).encode())


def values(found, case, metric):
    return [each.value for each in found.measurements if (each.case, each.metric) == (case, metric)]


def lost(name, found):
    """The figures of the whole output that are not found. None may be found that it lacks."""
    whole = reading(name).measurements
    assert set(found.measurements) <= set(whole)
    return [each for each in whole if each not in found.measurements]


@pytest.mark.parametrize(
    ("name", "benchmark", "version", "ranks", "count"),
    [
        ("osu_latency", "osu", "7.3", 2, 9),
        ("osu_bibw_old", "osu", "2.2", 2, 4),
        ("osu_mbw_mr", "osu", "7.3", 8, 6),
        ("osu_collectives", "osu", "5.6.2", None, 11),
        ("imb", "imb", "2021.3", 4, 18),
        ("pmb", "imb", "2.2", 4, 14),
        ("hpcc", "hpcc", "1.4.1", 4, 11),
        ("ior", "ior", "3.3.0", 8, 24),
        ("ior_old", "ior", "2.10.1", 16, 4),
        ("ior_verbose", "ior", "4.0.0", 4, 6),
        ("netpipe_file", "netpipe", "", 2, 6),
        ("netpipe_console", "netpipe", "", 2, 4),
        ("pallas", "pallas", "1", 4, 19),
    ],
)
def test_the_content_tells_the_program(name, benchmark, version, ranks, count):
    found = reading(name)
    assert (found.benchmark, found.version, found.ranks) == (benchmark, version, ranks)
    assert (len(found.measurements), found.problems) == (count, [])


@pytest.mark.parametrize(
    ("name", "case", "metric", "unit", "expected"),
    [
        ("osu_latency", "latency", "time", "us", {1: 1.25, 2: 1.5, 4: 12.75}),
        ("osu_latency", "latency", "time_p99", "us", {1: 2.1, 2: 2.2, 4: 23.3}),
        ("osu_bibw_old", "bibw", "bandwidth", "MB/s", {1: 2.5, 2: 5.125, 4: 10.25, 8: 120.75}),
        ("osu_mbw_mr", "mbw_mr", "message_rate", "1/s", {8: 2e6, 16: 1.5e6}),
        ("osu_mbw_mr", "mbw_mr", "bandwidth_p50", "MB/s", {8: 15.5, 16: 23.5}),
        ("osu_collectives", "alltoall", "time_max", "us", {4: 7, 8: 7.5}),
        ("osu_collectives", "barrier", "time", "us", {None: 13.25}),
        ("osu_collectives", "ibcast", "overlap", "%", {1: 20}),
        ("imb", "pingpong", "time", "us", {0: 2, 2048: 4, 4096: 5}),
        ("imb", "pingpong", "bandwidth", "MB/s", {2048: 512, 4096: 819.2}),
        ("imb", "sendrecv", "time", "us", {4096: 7}),
        ("imb", "barrier", "time_max", "us", {None: 11}),
        ("hpcc", "hpl", "rate", "GFLOP/s", {None: 17.5}),
        ("hpcc", "stream", "bandwidth", "GB/s", {None: 10}),
        ("hpcc", "star-stream-triad", "bandwidth", "GB/s", {None: 2.5}),
        ("hpcc", "randomaccess", "rate", "GUP/s", {None: 0.0125}),
        ("hpcc", "single-dgemm", "rate", "GFLOP/s", {None: 4.75}),
        ("hpcc", "pingpong", "time_max", "us", {8: 6.5}),
        ("hpcc", "random-ring", "bandwidth", "GB/s", {2_000_000: 0.625}),
        ("ior_old", "mpiio-shared-write", "bandwidth_mean", "MB/s", {65536: 209.7152}),
        ("ior_verbose", "mpiio-shared-read", "bandwidth", "MB/s", {65536: 524.288}),
        ("ior_verbose", "mpiio-shared-write", "time", "s", {65536: 0.25}),
        ("netpipe_file", "mpi-pingpong", "time", "us", {2: 5, 1024: 8, 2**20: 1000}),
        ("netpipe_console", "mpi-bidirectional", "time", "us", {1024: 8, 2**20: 1000}),
    ],
)
def test_figures(name, case, metric, unit, expected):
    found = [m for m in reading(name).measurements if (m.case, m.metric) == (case, metric)]
    assert {each.message_bytes: each.value for each in found} == expected
    assert {each.unit for each in found} == {unit}


def test_names_and_units_are_the_papers():
    columns = ["benchmark", "case", "metric", "unit", "better"]
    published = set(read_published()[columns].itertuples(index=False, name=None))
    for name, benchmark, count in (("hpcc", "hpcc", 5), ("imb", "pallas", 3)):
        ours = {(benchmark, m.case, m.metric, m.unit, m.better) for m in reading(name).measurements}
        assert len(ours & published) == count


def test_imb_gives_each_table_its_ranks_and_group():
    times = [each for each in reading("imb").measurements if each.metric == "time"]
    assert [(each.case, each.ranks, each.sample) for each in times[2:]] == [
        ("pingpong", 2, None),
        ("sendrecv", 4, None),
        ("multi-barrier", 2, 0),
        ("multi-barrier", 2, 1),
        ("barrier", 4, None),
    ]
    assert [each.ranks for each in reading("pmb").measurements] == [2] * 7 + [4] * 7


def test_the_rows_of_imb_tell_its_megabyte_whatever_its_version():
    assert values(reading("pmb"), "sendrecv", "bandwidth") == [2097.152, 1048.576]
    assert values(reading("pmb", "V2.2", "2019"), "sendrecv", "bandwidth") == [2097.152, 1048.576]
    assert values(reading("imb", "2021.3", "4.1"), "sendrecv", "bandwidth") == [1024]


def test_ior_gives_each_iteration():
    writes = [
        (each.sample, each.value, each.message_bytes)
        for each in reading("ior").measurements
        if (each.case, each.metric) == ("posix-per-process-write", "bandwidth")
    ]
    assert writes == [(0, 104.8576, 2**20), (1, 209.7152, 2**20)]


def test_ior_takes_no_rounded_transfer_size():
    text = OUTPUTS["ior"].replace("1 MiB", "1.43 MiB").replace("1048576", "1500000")
    assert {each.message_bytes for each in read(text.encode()).measurements} == {1_500_000}


def test_the_tests_of_an_old_ior_script_are_one_run():
    first = OUTPUTS["ior_old"].partition("Run finished")[0]
    found = read((first + OUTPUTS["ior_old"].replace("= 16", "= 8")).encode())
    assert not found.problems
    assert {(each.ranks, each.note) for each in found.measurements} == {(16, ""), (8, "test 1")}


@pytest.mark.parametrize("style", [{"separators": ",:"}, {"indent": 4, "sort_keys": True}])
def test_json_may_be_laid_out_again(style):
    data = json.loads(re.sub(r"(?m)^[A-Z].*", "", OUTPUTS["ior_verbose"]))
    assert read(json.dumps(data, **style).encode()) == reading("ior_verbose")


def test_json_may_give_whole_numbers_a_point():
    assert reading("ior_verbose", '"tasks": 4', '"tasks": 4.0') == reading("ior_verbose")


def test_a_run_that_died_within_its_title_leaves_the_next_its_name():
    assert reading("osu_mbw_mr", "# OSU", "# OSU MPI La# OSU") == reading("osu_mbw_mr")
    assert reading("osu_mbw_mr", "# OSU", "benchmark name=pal# OSU") == reading("osu_mbw_mr")


def test_a_megabit_of_netpipe_is_binary():
    assert values(reading("netpipe_file"), "mpi-pingpong", "bandwidth")[1:] == [128, 1048.576]
    assert values(reading("netpipe_console"), "mpi-bidirectional", "bandwidth")[1] == 2097.152


def test_netpipes_file_is_of_the_pattern_that_is_named():
    found = read(OUTPUTS["netpipe_file"].encode(), "bidirectional").measurements[-1]
    assert (found.case, found.message_bytes, found.value) == ("mpi-bidirectional", 2**19, 1048.576)
    assert (found.note, reading("netpipe_file").measurements[0].note) == (
        "",
        "taken to be ping-pong",
    )


def each_line(form):
    return lambda text: "".join(form.format(line) for line in text.splitlines()).encode()


DISGUISES = {
    "crlf": each_line("{}\r\n"),
    "terminal": each_line("\x1b[0m{}\r\r\n"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "stray byte": lambda text: b"\xef\xbb\xbf" + text.encode() + b"caf\xe9\n",
    "no last line end": lambda text: text.rstrip().encode(),
    "yod": each_line("[0] {}\n"),
    "each write": lambda text: each_line("[0] {}\n")(text.replace("   ", "   [0] ")),
    "srun": each_line(" 0: {}\n"),
    "open mpi": each_line("[1,0]<stdout>:{}\n"),
    "chatter": each_line("[n1:77] UCX WARN 3 ports are down\n2 more processes sent help\n{}\n"),
}


@every_output
def test_what_launchers_and_editors_add_changes_nothing(name):
    for disguise, change in DISGUISES.items():
        assert read(change(OUTPUTS[name])) == reading(name), disguise


@pytest.mark.parametrize(
    ("name", "old", "new", "problem", "losses"),
    [
        ("osu_latency", "Pass", "Fail", "line 5: validation failed", 3),
        ("osu_latency", "1.50", "-nan", "line 6: time is '-nan'", 1),
        ("osu_latency", "1.50", "-1.00", "line 6: time is '-1.00'", 1),
        ("osu_latency", "1.50", "1,50", "line 6: time is '1,50'", 1),
        ("osu_latency", "1.50", "1e999", "line 6: time is '1e999'", 1),
        ("osu_latency", "1.50 ", "", "line 6: a row has 4 cells in place of 5", 3),
        ("osu_latency", "\n1 ", "\nwarning: port 1 ", "line 5: a row has 7 cells", 3),
        ("osu_latency", "P99 Tail Lat(us)", "Jitter(ms)", "line 4: the column 'Jitter(ms)'", 3),
        (
            "osu_latency",
            "30\n",
            "30\nslurmstepd: JOB 7 CANCELLED AT 9\n",
            "line 8: the job fail",
            0,
        ),
        ("osu_latency", "30\n", "30\n\0\0\0\0", "line 8: the output is damaged", 0),
        ("osu_latency", "30\n", "30\n1 1.00 Pass 1.00 1.00\n", "line 8: a second run", 0),
        ("osu_bibw_old", "4\t\t10.250000\n", "", "line 5: rows are missing between 2 and 8", 1),
        ("osu_mbw_mr", "size: 64", "size: varied", "line 2: the tables of -V", 6),
        ("imb", "1000         5.00       819.20", "time-out.;", "line 19: pingpong gave up", 2),
        ("imb", "1024.00         0.00", "1024.00         3.00", "line 26: validation failed", 4),
        ("imb", "\n\n\n# All", "\n1: Error Barrier,size = 0\n# All", "line 43: validation", 18),
        ("imb", "# Barrier\n", "# Barrier\n# Bcast\n", "not in the output: bcast", 0),
        ("imb", "512.00", "inf", "line 18: bandwidth is 'inf'", 1),
        ("pmb", "\n      1048576           40      1800", "\n#", "stops short", 4),
        ("hpcc", "Success=1", "Success=0", "line 15: validation failed", 11),
        ("hpcc", "Success=1\n", "", "the summary lacks Success", 11),
        ("hpcc", "PASSED", "FAILED", "line 11: validation failed in HPL", 1),
        ("hpcc", "(passed)", "(failed)", "line 5: validation failed in MPIRandomAccess", 1),
        ("hpcc", "with error 0", "with error 2", "line 8: validation failed in StarSTREAM", 3),
        ("hpcc", "Triad=2.5", "Triad=-1", "line 23: StarSTREAM_Triad is -1", 2),
        ("hpcc", "GBs=1.5", "GBs=-nan", "line 20: PTRANS_GBs is '-nan'", 1),
        ("ior", "100.00 ", "-nan ", "line 15: the write's bandwidth is '-nan'", 6),
        ("ior", "100.00 ", "0.000000 ", "line 15: the write's bandwidth is 0.000000", 6),
        ("ior", "150.00", "-nan", "line 23: the write's bandwidth_mean is '-nan'", 0),
        ("ior", "read      2000", "ready      2000", "has 1 of its 2 read results", 6),
        ("ior", "remove", "WARNING: Incorrect data on read\nremove", "line 17: validation", 24),
        ("ior", "remove", "ERROR: cannot read\nremove", "line 17: IOR failed", 0),
        ("ior_old", "200.00", "nan", "line 12: the write's bandwidth_mean is 'nan'", 4),
        ("ior_verbose", "50.0000", "-nan", "line 18: the write's bandwidth is '-nan'", 3),
        ("netpipe_file", "976.562500", "inf", "line 2: the rate is 'inf'", 2),
        ("netpipe_file", "976.562500", "1024.000000", "line 2: size, rate and time do not", 2),
        ("netpipe_console", "1953.12 Mbps in", "Integrity check failed", "line 5: validation", 2),
        ("pallas", "check=passed", "check=failed", "line 6: pallas found its own data wrong", 19),
        ("pallas", "us=9", "us=-1", "line 2: a figure is negative", 19),
        ("pallas", "us=9", "us=-nan", "line 2: samples_us='-nan", 19),
    ],
)
def test_a_fault_is_reported_and_costs_only_its_figures(name, old, new, problem, losses):
    found = reading(name, old, new)
    assert any(problem in each for each in found.problems), found.problems
    assert len(lost(name, found)) == losses


@every_output
def test_an_appended_run_is_reported_and_not_read(name):
    text = OUTPUTS[name]
    for later in (text.replace("00", "11"), OUTPUTS["imb" if name == "hpcc" else "hpcc"]):
        if name != "netpipe_file" or not later.startswith("#"):
            found = read((text + later).encode())
            (problem,) = found.problems
            assert "a second run" in problem
            assert int(re.search(r"\d+", problem)[0]) > text.count("\n")
            assert not lost(name, found)


def read_if_recognised(text):
    try:
        return read(text.encode())
    except ResultsError:
        return None


@every_output
def test_a_cut_at_any_line_gives_no_wrong_number(name):
    lines = OUTPUTS[name].splitlines(keepends=True)
    for count in range(len(lines)):
        if found := read_if_recognised("".join(lines[:count])):
            lost(name, found)
            assert found.problems or name.startswith(WITHOUT_END_MARK) or lines[count:] == ["}\n"]


@settings(max_examples=500)
@given(st.sampled_from(list(OUTPUTS)), st.data(), st.sampled_from(["", "\n", "\nJob ended\n"]))
def test_a_cut_at_any_byte_gives_no_wrong_number(name, data, sequel):
    text = OUTPUTS[name][: data.draw(st.integers(0, len(OUTPUTS[name])))]
    if found := read_if_recognised(text + sequel):
        lost(name, found)


@settings(max_examples=300)
@given(st.sampled_from(list(OUTPUTS)), st.data(), st.text('0129 .-e#=:{}"\n²x', max_size=6))
def test_damage_gives_figures_or_problems_and_no_crash(name, data, rubbish):
    text = OUTPUTS[name]
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 80))
    if found := read_if_recognised(text[:start] + rubbish + text[end:]):
        assert found.measurements or found.problems
        assert all(0 <= each.value < float("inf") for each in found.measurements)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [(b"", "empty"), (b"1 2 3\n4 5 6\n", "not the output of OSU"), (bytes(range(256)), "not the")],
)
def test_other_files_are_refused(data, complaint):
    with pytest.raises(ResultsError, match=complaint):
        read(data)
