"""The benchmarks on real nodes: what they print, what they refuse, and that their checks bite."""

import pytest

from cnw import paths
from cnw.results.catalogue import PALLAS_STREAM, PALLAS_TESTS
from cnw.results.output import read_output
from conftest import ON_CNW, only, slow

INSTALLED = paths.LIBEXEC / "benchmarks"
SOURCES = paths.SOURCE / "benchmarks"
BRIEF = ["--samples", "1", "--repetitions", "1"]


def output_of(job):
    assert job.returncode == 0, job.stderr
    return read_output(job.stdout.encode())


@pytest.fixture(scope="module")
def sabotaged(program):
    def linked(name):
        sources = sorted([*SOURCES.glob(f"{name}/*.c"), *SOURCES.glob("common/*.c")])
        return program("saboteur", "-O0", f"-I{SOURCES}", *sources, "-Wl,--wrap=aligned_alloc")

    return linked


@only("cnw-gp", slow("cnw-ap"), slow("cnl"), slow("cnl-tuned"))
@pytest.mark.parametrize("step", [512, slow(2048)])
def test_pallas_passes_its_own_check_from_0_bytes_up(yod, step):
    sizes = f"--max-bytes={step**2}", f"--step={step}"
    job = yod("-sz", 3, "-VN2", INSTALLED / "pallas", *sizes, *BRIEF)
    timings = output_of(job).all("timing")
    tests = tuple(dict.fromkeys(timing.text("test") for timing in timings))
    assert tests == (*PALLAS_TESTS, PALLAS_STREAM)
    alltoall = [timing.whole("bytes") for timing in timings if timing.text("test") == "alltoall"]
    assert alltoall == [0, 1, step, step**2]


@ON_CNW
@pytest.mark.parametrize(("mode", "path"), [("-SN", "between"), ("-VN2", "within")])
def test_pingpong_says_where_its_messages_went(yod, mode, path):
    job = yod("-sz", 2, mode, INSTALLED / "pallas", "PingPong", "--max-bytes=0", *BRIEF)
    assert [timing.text("path") for timing in output_of(job).all("timing")] == [path]


@ON_CNW
def test_selfish_says_when_its_trace_is_full_and_counts_on(yod):
    options = ["--duration-ms=20", "--threshold-ns=1", "--capacity=5"]
    output = output_of(yod("-sz", 2, "-VN2", INSTALLED / "selfish", *options))
    assert [rank.whole("core") for rank in output.all("noise")] == [2, 3]
    assert all(rank.whole("full") and rank.whole("detours") > 5 for rank in output.all("noise"))
    assert [detour.whole("rank") for detour in output.all("detour")] == [0] * 5 + [1] * 5


@ON_CNW
@pytest.mark.parametrize(
    ("call", "test"),
    [
        ("recv", "pingpong"),
        ("alltoall", "alltoall"),
        *(slow("recv", test) for test in ("pingping", "exchange")),
        *(slow(test, test) for test in ("sendrecv", *PALLAS_TESTS[5:-1])),
        slow("irecv", PALLAS_STREAM),
    ],
)
def test_pallas_notices_one_wrong_byte(yod, sabotaged, call, test):
    options = [test, "--max-bytes=1K", "--step=1K", *BRIEF]
    job = yod("-sz", 2, "-VN2", sabotaged("pallas"), *options, env={"SABOTAGE": call})
    assert job.returncode == 1
    assert f"{test} of 1024 bytes delivered wrong data" in job.stderr


@ON_CNW
@pytest.mark.parametrize(
    ("name", "options", "victim", "complaint"),
    [
        ("streams", ["--elements=1K", "--samples=1"], "memory", "element 1023 is wrong"),
        ("selfish", ["--duration-ms=5", "--threshold-ns=1", "--capacity=64"], "trace", "add up"),
    ],
)
def test_the_others_notice_wrong_data(yod, sabotaged, name, options, victim, complaint):
    job = yod("-sz", 2, "-VN2", sabotaged(name), *options, env={"SABOTAGE": victim})
    assert job.returncode == 1
    assert complaint in job.stderr
    assert job.stdout.endswith("end check=failed\n")


@ON_CNW
@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        (["pallas"], "pallas: needs at least 2 ranks"),
        (["pallas", "gossip"], "pallas: there is nothing called 'gossip'"),
        (["selfish", "--messages=1"], "selfish: --messages needs a rank on a second node"),
        (["streams", "--elements=1024M"], "streams: not enough memory"),
    ],
)
def test_a_bad_request_gets_one_line(yod, command, complaint):
    job = yod("-sz", 1, INSTALLED / command[0], *command[1:])
    assert (job.returncode, job.stdout) == (2, "")
    assert job.stderr.count(complaint) == 1
