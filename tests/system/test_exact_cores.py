"""By the exact clock a core's time is its own, and its only noise is its kernel's."""

import pytest

from simulated import BENCHMARKS, Job, on, patient

pytestmark = patient

TURNS = 1_000_000
TUNED_TURNS = 10 * TURNS  # just after a launch, one detour of its core 0 can take 0.2 ms
MESSAGES = 25
TICKS_PER_SECOND = 250
NS_PER_SECOND = 1e9

durations = pytest.mark.parametrize("duration_ms", [40, pytest.param(200, marks=pytest.mark.slow)])


@pytest.fixture
def spread(program, kernel):
    """Between the quickest rank and the slowest, in all the jobs that these options describe."""

    def over(*shapes):
        turns = TUNED_TURNS if kernel == "cnl-tuned" else TURNS
        jobs = [Job(kernel, shape, (program("exact_probe"), "compute", turns)) for shape in shapes]
        times = [time for job in jobs for time in job.times_ns]
        assert len(times) == sum(int(shape.split()[1]) for shape in shapes)
        print(f"the loop took {min(times)} to {max(times)} ns")
        return max(times) / min(times) - 1

    return over


@on("cnw-gp", slow=["cnw-ap", "cnl", "cnl-tuned"])
def test_a_fixed_loop_takes_the_same_time_in_every_mode(spread):
    assert spread("-sz 1 -SN", "-sz 2 -VN2", "-sz 4 -VN4") <= 0.01


@on(slow=["cnw-gp", "cnl"])
def test_a_fixed_loop_takes_the_same_time_on_1_and_16_nodes(spread):
    assert spread("-sz 1 -SN", "-sz 16 -SN -memory 256M") <= 0.01


def noise_by_core(kernel, duration_ms, messages=0):
    options = f"--duration-ms={duration_ms}", "--threshold-ns=100", f"--messages={messages}"
    job = Job(kernel, f"-sz {5 if messages else 4} -VN4", (BENCHMARKS / "selfish", *options))
    ranks = sorted(job.output.all("noise"), key=lambda rank: rank.whole("core"))
    print(*(rank.fields for rank in ranks), sep="\n")
    assert [rank.whole("core") for rank in ranks] == [0, 1, 2, 3]
    assert all(rank.whole("arrived") == messages for rank in ranks if messages)
    return ranks


def detour_rate(rank):
    return rank.number("detours") / rank.number("elapsed_ns") * NS_PER_SECOND


def is_silent(rank):
    return rank.number("widest_ns") <= 2 * rank.number("loop_ns") and not rank.whole("interrupts")


@durations
def test_cnl_ticks_on_every_core(duration_ms):
    rates = [detour_rate(rank) for rank in noise_by_core("cnl", duration_ms)]
    assert rates == pytest.approx([TICKS_PER_SECOND] * 4, rel=0.2)


@durations
def test_cnl_tuned_leaves_its_isolated_cores_next_to_alone(duration_ms):
    housekeeper, *isolated = map(detour_rate, noise_by_core("cnl-tuned", duration_ms))
    assert housekeeper >= 0.8 * TICKS_PER_SECOND
    assert max(isolated) <= 0.1 * TICKS_PER_SECOND


@durations
@on("cnw-gp")
def test_cnw_leaves_no_gap_above_twice_the_loop(kernel, duration_ms):
    assert all(map(is_silent, noise_by_core(kernel, duration_ms)))


def test_messages_for_any_core_disturb_core_0_alone_in_gp():
    first, *others = noise_by_core("cnw-gp", 10, MESSAGES)
    assert first.whole("detours") == first.whole("interrupts") >= 4 * MESSAGES
    assert all(map(is_silent, others))


def test_messages_disturb_no_core_in_ap():
    assert all(map(is_silent, noise_by_core("cnw-ap", 10, MESSAGES)))


@on(slow=["cnl", "cnl-tuned"])
def test_messages_disturb_core_0_on_linux(kernel):
    first, *others = noise_by_core(kernel, 10, MESSAGES)
    assert first.whole("detours") >= 4 * MESSAGES
    assert max(rank.whole("detours") for rank in others) < MESSAGES
