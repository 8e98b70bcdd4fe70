"""Where ranks run: modes, lists, kinds, rank orders, and jobs of several programs."""

import re
from typing import NamedTuple

import pytest

from cnw import paths
from cnw.machine import Spec, booted
from conftest import ON_CNW, only, run, slow
from watching import lease

YOD = paths.YOD
MIXED = """
base = "xt4"
layout = ["small", "large"]
kinds.small = {cores = 2, memory_mb = 256}
kinds.large = {cores = 6, memory_mb = 1024}
"""


class Rank(NamedTuple):
    rank: int
    part: int
    nid: int
    core: int
    neighbours: int
    """The sum of the ranks that MPI takes to share its memory."""
    mark: str
    argument: str


@pytest.fixture
def whereabouts(program):
    return program("mpi_whereabouts")


def ranks_of(result):
    assert (result.returncode, result.stderr) == (0, "")
    rows = (line.split(" ", 6) for line in result.stdout.splitlines())
    return sorted(Rank(*map(int, row[:5]), *row[5:]) for row in rows)


def by_node(ranks):
    """Each node's ranks, in the order of their cores."""
    nodes = {}
    for rank in sorted(ranks, key=lambda rank: rank.core):
        nodes.setdefault(rank.nid, []).append(rank.rank)
    return nodes


@pytest.mark.parametrize(
    ("yod", "method", "expected"),
    [
        ("cnw-gp", "0", {1: [0, 2, 4], 0: [1, 3]}),
        ("cnw-ap", "3", {1: [4, 0, 3], 0: [2, 1]}),
        slow("cnl-tuned", "2", {1: [0, 3, 4], 0: [1, 2]}),
    ],
    indirect=["yod"],
)
def test_ranks_lie_in_the_order_asked_for(yod, whereabouts, tmp_path, method, expected):
    (tmp_path / "MPICH_RANK_ORDER").write_text("4,0\n3-1\n")
    options = ["-list", "1,0", "-sz", 5, "-VN3", "-setenv", f"MPICH_RANK_REORDER_METHOD={method}"]
    ranks = ranks_of(yod(*options, whereabouts, cwd=tmp_path))
    assert by_node(ranks) == expected
    if yod.target == "cnl-tuned":
        assert all(rank.neighbours == sum(expected[rank.nid]) for rank in ranks)


@ON_CNW
def test_a_bad_order_starts_nothing(yod, tmp_path):
    (tmp_path / "order").write_text("0,1,1")
    variables = {"MPICH_RANK_REORDER_METHOD": "3", "MPICH_RANK_REORDER_FILE": "order"}
    result = yod("-sz", 3, "/bin/echo", cwd=tmp_path, env=variables)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr == "yod: order lists rank 1 twice\n"


@ON_CNW
def test_a_list_or_all_gives_the_size(yod, tmp_path):
    def hosts(*options, **more):
        return sorted(yod("-label", *options, "/bin/hostname", **more).stdout.splitlines())

    assert hosts("-list", "3,1..2") == ["[0] nid00003", "[1] nid00001", "[2] nid00002"]
    assert hosts("-sz", 2, "-scatter") == ["[0] nid00000", "[1] nid00002"]
    (tmp_path / "xt.conf").write_text("YOD_DEFAULT_MODE=VN2\n")
    everywhere = hosts("-sz", "all", env={"CNW_XT_CONF": str(tmp_path / "xt.conf")})
    assert everywhere == [f"[{rank}] nid0000{rank // 2}" for rank in range(8)]


@pytest.mark.slow
@ON_CNW
def test_a_job_that_a_list_sizes_does_not_shrink_around_a_busy_node(yod):
    with lease(f"--machine={yod.machine}", "--part=1:1::1"):
        whole = yod("-list", "0..2", "/bin/hostname")
        free = yod("-list", "0..2", "-sz", "all", "/bin/hostname")
    assert (whole.returncode, whole.stdout) == (2, "")
    assert "needs 3 nodes of 0..2" in whole.stderr
    assert sorted(free.stdout.split()) == ["nid00000", "nid00002"]


@only("cnw-ap", slow("cnl"))
def test_a_load_file_makes_one_job_of_several_programs(yod, program, whereabouts, tmp_path):
    other = program("mpi_whereabouts", "-no-pie")
    lines = [
        f"-sz 3 -VN4 -list 1 -setenv MARK=sea {whereabouts} 'grid in'",
        f"yod -sz 2 -VN2 -d 2 {other}",
    ]
    (tmp_path / "job").write_text("\r\n".join(lines), encoding="utf-8-sig")
    ranks = ranks_of(yod("-setenv", "MARK=all", "-F", tmp_path / "job"))
    assert [(rank.part, rank.nid == 1, rank.mark, rank.argument) for rank in ranks] == [
        *[(0, True, "sea", "grid in")] * 3,
        *[(1, False, "all", "-")] * 2,
    ]
    assert [rank.core // (1 + rank.part) for rank in ranks] == [1, 2, 3, 0, 1]


@ON_CNW
def test_mpiexec_is_another_spelling(yod, whereabouts):
    words = ["-n", 2, "-ppn", 2, "-genv", "MARK", "x", whereabouts, "a", ":", "-n", 1, whereabouts]
    ranks = ranks_of(run([paths.BIN / "mpiexec", *words], env={"CNW_MACHINE": yod.machine}))
    assert [(rank.part, rank.mark, rank.argument) for rank in ranks] == [
        *[(0, "x", "a")] * 2,
        (1, "x", "-"),
    ]


@pytest.mark.parametrize("clock", ["wall", pytest.param("exact", marks=pytest.mark.slow)])
def test_one_job_spans_kinds_of_node(runtime, whereabouts, tmp_path, clock):
    (tmp_path / "mixed.toml").write_text(MIXED)
    (tmp_path / "job").write_text(f"-sz 6 -VN6 {whereabouts}\n-sz 3 -VN2 -kind small {whereabouts}")
    with booted(Spec(clock=clock, nodes=3, model=str(tmp_path / "mixed.toml"))):
        result = run([YOD, "-clock", clock, "-F", tmp_path / "job"])
        result.stderr = re.sub("yod: simulated .*\n", "", result.stderr)
        assert by_node(ranks_of(result)) == {1: [0, 1, 2, 3, 4, 5], 0: [6, 7], 2: [8]}
        refusal = run([YOD, "-clock", clock, "-kind", "small", "-sz", 3, "-VN3", whereabouts])
        assert (refusal.returncode, "cores" in refusal.stderr) == (2, True)


@pytest.mark.slow
def test_thirty_two_programs_are_one_job(runtime, whereabouts, tmp_path):
    (tmp_path / "job").write_text("".join(f"{whereabouts} {part}\n" for part in range(32)))
    with booted(Spec(nodes=32, cores=1, memory=128 << 20)):
        ranks = ranks_of(run([YOD, "-F", tmp_path / "job"], timeout=900))
    assert [(rank.part, rank.argument) for rank in ranks] == [(n, str(n)) for n in range(32)]


@only("cnw-gp", slow("cnl"))
def test_what_a_rank_asks_of_yod_as_mpi_starts_does_not_grow_with_the_job(yod, whereabouts):
    def requests_of_rank_0(ranks):
        result = yod("-strace", "-sz", ranks, "-VN4", whereabouts)
        assert result.returncode == 0, result.stderr
        return len(re.findall(r"rank 0: write\(pmi,", result.stderr))

    assert requests_of_rank_0(8) == requests_of_rank_0(2) > 0
