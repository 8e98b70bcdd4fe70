"""netpipe on real nodes, its check, and what it finds by the exact clock."""

import pytest

from cnw import paths
from cnw.analysis import netpipe
from cnw.machine import model
from cnw.results.catalogue import NETPIPE_DIRECTIONS, NETPIPE_TESTS
from cnw.results.folders import run_folders
from cnw.results.output import read_output
from cnw.results.reader import read_run
from conftest import ON_CNW, run
from simulated import BENCHMARKS, EXACT_HANG_SECONDS, Job, on, patient

NETPIPE = BENCHMARKS / "netpipe"
BRIEF = ["--samples=1", "--repetitions=2"]
INJECTION_MB_PER_S = model.load("xt4").node_settings(0)["injection_mb_per_s"]


def timings_of(job):
    assert job.returncode == 0, job.stderr
    return read_output(job.stdout.encode()).all("timing")


@pytest.mark.parametrize(
    ("yod", "mode", "path"),
    [
        ("cnw-gp", "-SN", "between"),
        ("cnw-ap", "-VN2", "within"),
        pytest.param("cnl", "-SN", "between", marks=pytest.mark.slow),
        pytest.param("cnl-tuned", "-VN2", "within", marks=pytest.mark.slow),
    ],
    indirect=["yod"],
)
def test_every_test_passes_its_own_check(yod, mode, path):
    job = yod("-sz", 2, mode, NETPIPE, "--min-bytes=65533", "--max-bytes=65539", *BRIEF)
    found = [
        (each.text("test"), each.whole("bytes"), each.text("path")) for each in timings_of(job)
    ]
    assert found == [(test, size, path) for test in NETPIPE_TESTS for size in (65533, 65536, 65539)]


@ON_CNW
def test_operands_choose_the_tests_and_the_sizes_are_netpipes(yod):
    job = yod("-sz", 2, "-VN2", NETPIPE, "Streaming", "mpi", "get", "--max-bytes=48", *BRIEF)
    sizes = 1, 2, 3, 4, 6, 8, 12, 13, 16, 19, 21, 24, 27, 29, 32, 35, 45, 48
    assert [(each.text("test"), each.whole("bytes")) for each in timings_of(job)] == [
        (test, size) for test in ("get-streaming", "mpi-streaming") for size in sizes
    ]


@pytest.mark.slow
def test_the_longest_stream_overflows_no_queue(yod):
    longest = ["--max-bytes=1", "--samples=1", "--repetitions=16K", "--budget-ms=3600000"]
    (timing,) = timings_of(yod("-sz", 2, "-SN", NETPIPE, "put", "streaming", *longest))
    assert timing.whole("repetitions") == 16384


@ON_CNW
@pytest.mark.parametrize(
    ("sabotage", "test"),
    [
        ("short", "put-streaming"),
        ("short", "get-pingpong"),
        ("short", "mpi-bidirectional"),
        ("long", "put-pingpong"),
    ],
)
def test_a_message_that_is_one_byte_off_is_noticed(yod, program, sabotage, test):
    folder = paths.SOURCE / "benchmarks"
    sources = sorted([*folder.glob("netpipe/*.c"), *folder.glob("common/*.c")])
    wrapped = "-Wl,--wrap=PtlPutRegion,--wrap=PtlGetRegion"
    sabotaged = program("netpipe_saboteur", f"-I{folder}", *sources, wrapped, "-lportals")
    options = [*test.split("-"), "--min-bytes=1K", "--max-bytes=1K", *BRIEF]
    job = yod("-sz", 2, "-VN2", sabotaged, *options, env={"SABOTAGE": sabotage})
    assert job.returncode == 1
    assert f"{test} of 1024 bytes delivered wrong data" in job.stderr
    assert job.stdout.endswith("end check=failed\n")


@ON_CNW
@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "needs exactly 2 ranks, not 1"),
        ("swap", "there is no transport or pattern 'swap'"),
        ("--min-bytes=9 --max-bytes=11", "no size lies from --min-bytes 9 to --max-bytes 11"),
    ],
)
def test_a_bad_request_gets_one_line(yod, words, complaint):
    job = yod("-sz", 1, NETPIPE, *words.split())
    assert (job.returncode, job.stdout) == (2, "")
    assert job.stderr.count(f"netpipe: {complaint}") == 1


@patient
@on("cnw-gp", "cnw-ap", slow=["cnl", "cnl-tuned"])
def test_large_puts_and_gets_reach_95_percent_of_the_modelled_bandwidth(kernel):
    words = "put get --min-bytes=1M --max-bytes=1M --samples=1 --repetitions=1"
    timings = Job(kernel, "-sz 2 -SN", (NETPIPE, *words.split())).output.all("timing")
    assert len(timings) == 6
    for timing in timings:
        transport, pattern = timing.text("test").split("-")
        share = timing.number("mb_per_s") / (NETPIPE_DIRECTIONS[pattern] * INJECTION_MB_PER_S)
        print(f"{transport} {pattern}: {share:.2%}")
        # A get's request may queue behind a window of the other get's reply, which is an eighth.
        least = 0.85 if (transport, pattern) == ("get", "bidirectional") else 0.95
        assert least <= share <= 1


@patient
def test_the_check_stores_its_curves_and_the_narrowest_bandwidth(tmp_path, monkeypatch):
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "my runs"))
    machine = tmp_path / "narrow.toml"
    machine.write_text('base = "xt4"\nlink_mb_per_s = 700\n')
    case = [
        "-x",
        "npmpi",
        "--system",
        "qemu:cnw",
        "-p",
        "ap",
        "-S",
        f"machine={machine}",
        "-S",
        "size=short",
    ]
    command = [paths.BIN / "reframe", "-r", "netpipe", *case, "-S", "executable_opts=--max-bytes=2"]
    session = run(command, timeout=EXACT_HANG_SECONDS)
    assert session.returncode == 0, session.stdout
    assert "put_latency" in session.stdout

    (folder,) = run_folders()
    figures = netpipe.figures(read_run(folder).rows)
    assert sorted(figures["transport"] + "-" + figures["pattern"]) == sorted(NETPIPE_TESTS)
    assert set(figures["modelled_mb_per_s"]) == {700, 1400}
    assert set(figures["peak_bytes"]) == {2}
    assert (figures["one_byte_us"] > 0).all()
