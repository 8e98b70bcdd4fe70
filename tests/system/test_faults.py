"""The fault switch, and the firmware's recovery from it, on real nodes."""

import dataclasses
import json
import re
from contextlib import contextmanager

import pytest

from cnw import paths
from cnw.machine import Faults, Spec, booted, counters, describe
from conftest import CONFIGURATIONS, run, slow
from mpi_cases import CASES
from simulated import EXACT_HANG_SECONDS

POOL = 4
PERCENT = 5
HARSH = Faults(PERCENT, PERCENT, PERCENT, pools=POOL, timeout_us=1000)
SENDERS = 15
FULL = 100_000
FEW = 3000
MEMORY = {"cnw": 256 << 20, "cnl": 512 << 20}
NAME = "faulty"
WARNING = f"cnw: machine '{NAME}' has its fault switch on ({HARSH})"

pytestmark = [pytest.mark.timeout(2 * EXACT_HANG_SECONDS), pytest.mark.usefixtures("runtime")]


@contextmanager
def faulty(kernel, clock, nodes, cores, faults=HARSH):
    """Gives a function that runs a job, and returns its output."""
    target, portals = CONFIGURATIONS[kernel]
    where = ["-machine", NAME, "-clock", clock, "-target", target, "-portals", portals]

    def yod(*arguments):
        result = run([paths.YOD, *where, *arguments], timeout=EXACT_HANG_SECONDS)
        assert result.returncode == 0, result.stderr
        assert "has its fault switch on" in result.stderr
        return result

    with booted(Spec(target, clock, nodes, cores, MEMORY[target], faults=faults), NAME):
        yield yod


@pytest.fixture
def overload(program):
    return program("portals_overload", "-lportals")


def check_arrivals(output, messages):
    kinds = [int(count) for count in re.findall(r"=(\d+)", output)]
    assert (len(kinds), sum(kinds)) == (3, messages)
    assert min(kinds) > messages // 4


def check_recovery(messages):
    """Loading the job strains the NICs too, so the bounds grow with the messages."""
    counts = counters.read(describe(NAME))
    packets, (receiver, *senders) = counts["packets"], counts["nics"]
    for fate in ("dropped", "corrupted", "duplicated"):
        assert 100 * packets[fate] / sum(packets.values()) == pytest.approx(PERCENT, abs=1)

    assert receiver["counters"]["messages_received"] >= messages
    for name in ("packets_damaged", "packets_repeated", "packets_out_of_order"):
        assert receiver["counters"][name] > messages // 20, name
    assert receiver["counters"]["packets_refused"] > 0
    assert receiver["pools"]["held_packets"].items() >= {"size": POOL, "most": POOL}.items()
    assert receiver["pools"]["pendings"]["size"] == POOL
    assert receiver["pools"]["pendings"]["most"] >= POOL - 1  # the last is kept for responses
    for name in ("rewinds", "timeouts", "packets_resent"):
        assert min(sender["counters"][name] for sender in senders) > 0, name
    assert sum(sender["counters"]["packets_resent"] for sender in senders) > messages // 10
    print(packets, *counters.show_nic(receiver), *counters.show_nic(senders[-1]), sep="\n")
    return counts


@pytest.mark.parametrize(
    ("kernel", "senders", "messages"),
    [
        ("cnw-gp", SENDERS, FEW),
        slow("cnw-ap", SENDERS, FEW),
        slow("cnl", 4, FEW),
        *(slow(kernel, SENDERS, FULL) for kernel in ("cnw-gp", "cnw-ap", "cnl")),
    ],
)
def test_every_message_arrives_once_and_in_order(overload, kernel, senders, messages):
    """The receiver's neighbours send nothing, since GP would copy theirs past the wire."""
    ranks = 4 + senders
    with faulty(kernel, "wall", nodes=-(-ranks // 4), cores=4) as yod:
        check_arrivals(yod("-sz", ranks, "-VN4", overload, senders, messages).stdout, messages)
        check_recovery(messages)


@pytest.mark.parametrize(
    ("kernel", "clock", "messages"),
    [
        ("cnw-ap", "wall", FEW),
        *(slow(kernel, "wall", FULL) for kernel in ("cnw-gp", "cnw-ap")),
        *(slow(kernel, "exact", FULL) for kernel in ("cnw-ap", "cnl")),
    ],
)
def test_senders_outnumber_the_sources(overload, kernel, clock, messages):
    """Sixteen Linux nodes that boot at once by the wall clock would misjudge their clocks' rate."""
    with faulty(kernel, clock, nodes=1 + SENDERS, cores=1) as yod:
        check_arrivals(yod("-sz", 1 + SENDERS, "-SN", overload, SENDERS, messages).stdout, messages)
        receiver = check_recovery(messages)["nics"][0]
    sources = receiver["pools"]["sources"]
    assert sources["size"] == sources["most"] == 2 * POOL + 1
    assert receiver["counters"]["evictions"] > messages // 100


@pytest.mark.slow
def test_the_exact_clock_repeats_the_faults_of_a_seed(overload):
    def outcomes(seed, jobs):
        with faulty("cnw-gp", "exact", 3, 1, dataclasses.replace(HARSH, seed=seed)) as yod:
            for _ in range(jobs):
                result = yod("-sz", 3, "-SN", overload, 2, 300)
                check_arrivals(result.stdout, 300)
                yield result.stderr.splitlines()[-1], counters.read(describe(NAME))

    (first, again), (other,) = outcomes(seed=1, jobs=2), outcomes(seed=2, jobs=1)
    assert first == again
    assert first[0].startswith("yod: simulated") and first[0] != other[0]
    assert 0 < first[1]["packets"]["dropped"] != other[1]["packets"]["dropped"]


@pytest.mark.parametrize(
    ("kernel", "name"),
    [
        ("cnw-ap", "mpi_collectives"),
        *(slow(kernel, "mpi_messages") for kernel in ("cnw-gp", "cnw-ap", "cnl")),
        *(slow(kernel, "mpi_floods") for kernel in ("cnw-gp", "cnw-ap", "cnl")),
    ],
)
def test_mpi_is_right_all_the_same(program, kernel, name):
    with faulty(kernel, "wall", nodes=2, cores=2) as yod:
        result = yod("-sz", 4, "-VN2", program(name))
        assert counters.read(describe(NAME))["packets"]["dropped"] > 0
    verdicts = [line.split()[0] for line in result.stdout.splitlines()]
    assert verdicts == ["ok"] * len(CASES[name])


def test_the_switch_from_the_command_line(cnw, overload):
    """Service processes cross the same wire."""
    here = ("--machine", NAME)
    rates = ("--drop", PERCENT, "--corrupt", PERCENT, "--duplicate", PERCENT)
    boot = cnw("boot", *here, "--cores", 1, *rates, "--pools", POOL, "--resend-after", 1000)
    try:
        assert f"Its fault switch is on: {HARSH}." in boot.stdout
        job = cnw("service", *here, "-sz", 1 + SENDERS, overload, SENDERS, FEW)
        machine = json.loads(cnw("status", *here, "--json").stdout)
        lines = cnw("status", *here).stdout.splitlines()
    finally:
        cnw("shutdown", *here)
    assert (job.returncode, job.stderr) == (0, f"{WARNING}, so its timings are not results\n")
    check_arrivals(job.stdout, FEW)
    assert Faults(**machine["faults"]) == HARSH
    assert machine["counts"]["packets"]["dropped"] > FEW // 20
    assert lines[1] == f"Its fault switch is on: {HARSH}."
    assert lines[2].startswith(f"Packets: {machine['counts']['packets']['dropped']} dropped, ")
