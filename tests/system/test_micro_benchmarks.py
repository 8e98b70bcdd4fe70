"""The micro-benchmarks, from commtest to overlap: their output, their checks and refusals."""

import pytest

from cnw import paths
from cnw.results.catalogue import HALO_PROTOCOLS, MPI_PROTOCOLS, OVERLAP_ARRIVALS
from cnw.results.output import read_output
from cnw.results.parsers import measurements
from cnw.results.parsers.messages import placement
from conftest import ON_CNW, only, slow

INSTALLED = paths.LIBEXEC / "benchmarks"
SOURCES = paths.SOURCE / "benchmarks"
BRIEF = "--samples=1 --repetitions=1"
WRAPPED = "-Wl,--wrap=pread,--wrap=pwrite,--wrap=fsync,--wrap=mmap"
SMALL_FILES = "--bytes=4K --transfer-bytes=1000 --samples=1"

everywhere = only("cnw-gp", slow("cnw-ap"), slow("cnl"), slow("cnl-tuned"))
slowly_everywhere = only(*map(slow, ("cnw-gp", "cnw-ap", "cnl", "cnl-tuned")))


def words(command):
    name, *options = command.split()
    return [INSTALLED / name, *options]


def output_of(job):
    assert job.returncode == 0, job.stderr
    output = read_output(job.stdout.encode())
    assert measurements(output)
    return output


@pytest.fixture(scope="module")
def sabotaged(program):
    def linked(command):
        name, *options = command.split()
        sources = sorted([*SOURCES.glob(f"{name}/*.c"), *SOURCES.glob("common/*.c")])
        flags = "-O0", f"-I{SOURCES}", "-include", "tests/programs/short_work.h", WRAPPED
        return [program("micro_saboteur", *flags, *sources), *options]

    return linked


@everywhere
def test_commtest_runs_each_protocol_and_says_where_its_pairs_lie(yod):
    command = f"commtest one-near many-far --min-bytes=3 --max-bytes=48K --step=16K {BRIEF}"
    timings = output_of(yod("-sz", 4, "-VN2", *words(command))).all("timing")
    assert len(timings) == 2 * 2 * len(MPI_PROTOCOLS) * 2
    assert {timing.text("protocol") for timing in timings} == set(MPI_PROTOCOLS)
    assert {tuple(map(timing.text, ("pairing", "pairs", "path"))) for timing in timings} == {
        ("one-near", "1", "within"),
        ("many-far", "2", "between"),
    }


@slowly_everywhere
@pytest.mark.parametrize("order", ["smp", "wrap"])
def test_halo_runs_each_protocol_on_a_grid_with_an_odd_side(yod, order):
    command = words(f"halo --min-words=1 --max-words=8K --step=8K {BRIEF}")
    output = output_of(yod("-sz", 6, "-VN3", *command, env={"MPICH_RANK_REORDER_METHOD": order}))
    assert output.all("grid")[0].fields == {"rows": "3", "columns": "2"}
    assert placement(output) == order
    assert [timing.text("protocol") for timing in output.all("timing")][::2] == [*HALO_PROTOCOLS]


@slowly_everywhere
def test_iobench_verifies_both_layouts_and_leaves_nothing(yod, tmp_path):
    command = words("iobench --bytes=100001 --transfer-bytes=30000 --samples=2")
    found = measurements(output_of(yod("-sz", 3, "-VN2", *command, cwd=tmp_path)))
    assert [each.case for each in found][::2] == [
        f"posix-{layout}-{access}"
        for layout in ("per-process", "shared")
        for access in ("write", "read")
    ]
    assert not list(tmp_path.iterdir())


@everywhere
def test_overlap_times_each_arrival_alone_and_under_work(yod):
    output = output_of(yod("-sz", 2, "-SN", *words("overlap --max-bytes=64K --samples=2")))
    found = measurements(output)
    assert {(each.case, each.message_bytes, each.path) for each in found} == {
        (arrival, size, "between") for arrival in OVERLAP_ARRIVALS for size in (16384, 65536)
    }
    assert [0 <= each.value <= 100 for each in found if each.metric == "overlap"] == [True] * 8


@ON_CNW
def test_halo_trades_by_shmem(yod):
    command = words(f"halo shmem-put shmem-get --min-words=8K --max-words=8K {BRIEF}")
    timings = output_of(yod("-sz", 4, "-VN2", *command)).all("timing")
    assert [timing.text("protocol") for timing in timings] == ["shmem-put", "shmem-get"]


@ON_CNW
@pytest.mark.parametrize(
    ("ranks", "command", "victim", "complaint"),
    [
        (
            2,
            f"commtest one-near irecv-send --max-bytes=8 {BRIEF}",
            "short",
            "irecv-send of 8 bytes delivered wrong",
        ),
        (
            4,
            "halo send-recv --max-words=2 --samples=3",
            "once",
            "send-recv of 2 words delivered wrong",
        ),
        *(
            slow(4, f"halo irecv-send --max-words=2 --samples=1 {count}", "short", "wrong data")
            for count in ("--repetitions=1", "--repetitions=2 --budget-ms=10000")
        ),
        slow(4, "halo irecv-send --max-words=2 --samples=3", "late", "wrong data"),
        slow(2, "loggp --max-bytes=8", "sum", "allreduce delivered wrong data at 8 bytes"),
        (1, f"dgemm --max-order=16 {BRIEF}", "product", "the product of order 16 is wrong"),
        slow(1, f"dgemm --max-order=16 {BRIEF}", "idle", "the product of order 16 is wrong"),
        slow(1, "ftq --intervals=20", "", "the counts do not add up"),
        slow(1, "fwq --quanta=2", "", "the work gave a wrong result"),
        slow(1, "oscost --samples=1 --touch-bytes=8K", "dirty", "new memory was not clear"),
        (2, f"iobench shared-file {SMALL_FILES}", "offset", "iobench.shared ends early"),
        slow(2, f"iobench {SMALL_FILES}", "read", "does not hold what rank 1 wrote"),
        slow(2, f"iobench {SMALL_FILES}", "fsync", "cannot sync iobench.0: No space left"),
    ],
)
def test_wrong_data_fail_the_benchmark(yod, sabotaged, tmp_path, ranks, command, victim, complaint):
    job = yod("-sz", ranks, "-VN4", *sabotaged(command), env={"SABOTAGE": victim}, cwd=tmp_path)
    assert job.returncode == 1
    assert complaint in job.stderr
    assert job.stdout.endswith("end check=failed\n")
    assert not list(tmp_path.iterdir())


@ON_CNW
@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "victim"),
    [(f"dgemm --max-order=16 {BRIEF}", ""), (f"iobench {SMALL_FILES}", "partial")],
)
def test_another_blas_and_partial_writes_are_no_fault(yod, sabotaged, tmp_path, command, victim):
    assert output_of(yod(*sabotaged(command), env={"SABOTAGE": victim}, cwd=tmp_path))


@ON_CNW
def test_iobench_leaves_a_users_file_alone(yod, tmp_path):
    (tmp_path / "iobench.1").write_text("mine")
    job = yod("-sz", 2, "-VN2", *words(f"iobench {SMALL_FILES}"), cwd=tmp_path)
    assert job.returncode == 1
    assert "rank 1: cannot create iobench.1: File exists" in job.stderr
    assert "layout=file-per-process" not in job.stdout
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"iobench.1": "mine"}


@ON_CNW
@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("commtest one-far gossip", "commtest: there is nothing called 'gossip'"),
        ("halo", "halo: needs ranks for a grid of at least 2 by 2, and 1 make none"),
        slow("commtest", "commtest: needs an even number of ranks, not 1"),
        slow("commtest --min-bytes=9 --max-bytes=8", "--min-bytes is above --max-bytes"),
        slow("halo --min-words=9 --max-words=8", "--min-words is above --max-words"),
        slow("dgemm --max-order=8", "--min-order is above --max-order"),
        slow("dgemm --max-order=32K", "dgemm: not enough memory"),
        slow("ftq --interval-ns=10", "--interval-ns takes a whole number from 1000"),
        slow("fwq --quanta=many", "--quanta takes a whole number"),
        slow("oscost --messages=1", "oscost: --messages needs a rank on a second node"),
        slow("oscost --touch-bytes=1024M", "not enough memory for 11 samples"),
        slow("overlap", "overlap: needs 2 ranks, not 1"),
        slow("iobench striped", "iobench: there is nothing called 'striped'"),
    ],
)
def test_a_bad_request_gets_one_line(yod, command, complaint):
    job = yod(*words(command))
    assert (job.returncode, job.stdout) == (2, "")
    assert job.stderr.count(complaint) == 1
