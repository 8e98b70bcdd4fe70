"""Jobs on private exact machines. One seed repeats, so a worker runs each job once."""

import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import pytest

from cnw import paths
from cnw.results.output import read_output
from conftest import CONFIGURATIONS, run

BENCHMARKS = paths.LIBEXEC / "benchmarks"
EXACT_HANG_SECONDS = 1500
"""The first job of a kind boots its kernel, for a snapshot."""

patient = pytest.mark.timeout(2 * EXACT_HANG_SECONDS)


def on(*usual, slow=()):
    """Run a test in these configurations, and with the slow tests in those."""
    rare = (pytest.param(name, marks=pytest.mark.slow) for name in slow)
    return pytest.mark.parametrize("kernel", [*usual, *rare])


@dataclass(frozen=True)
class Job:
    kernel: str
    options: str
    """yod's."""
    command: tuple
    changes: str = ""
    """Lines of a machine file that is otherwise `base`."""
    base: str = "plain"
    """Without the node model, time counts instructions, and the job is quicker."""
    rest: str | None = None

    def run(self):
        target, portals = CONFIGURATIONS[self.kernel]
        # Ranks read their environment, so it must not change from test to test.
        environment = {"PYTEST_CURRENT_TEST": ""} | ({"CNW_REST": self.rest} if self.rest else {})
        with tempfile.TemporaryDirectory() as folder:
            machine = Path(folder, "variant.toml")
            machine.write_text(f'base = "{self.base}"\n{self.changes}\n')
            where = ["-clock", "exact", "-machine", machine, "-target", target, "-portals", portals]
            command = [paths.YOD, *where, *self.options.split(), *self.command]
            done = run(command, env=environment, timeout=EXACT_HANG_SECONDS)
        assert done.returncode == 0, done.stderr
        assert done.stderr.endswith(" lost to the pause rule\n"), done.stderr
        return done

    @property
    def result(self):
        return _first_result(self)

    @property
    def output(self):
        return read_output(self.result.stdout.encode())

    @property
    def times_ns(self):
        """What exact_probe printed."""
        return [float(line) for line in self.result.stdout.splitlines()]


_first_result = functools.cache(Job.run)


def pallas(kernel, options, words, **settings):
    return Job(kernel, options, (BENCHMARKS / "pallas", *words.split()), **settings)


def pingpong(kernel, mode, **settings):
    """Shared memory is so quick that it takes many repetitions to average the quantum out."""
    repetitions = 4000 if (kernel, mode) == ("cnl-tuned", "-VN2") else 30
    words = f"PingPong --max-bytes=64K --step=16 --samples=3 --repetitions={repetitions}"
    return latencies(pallas(kernel, f"-sz 2 {mode}", words, **settings).output)


def latencies(output):
    """pallas's medians in microseconds, by test and size."""
    found = {
        (timing.text("test"), int(timing.fields.get("bytes", 0))): median(
            timing.numbers("samples_us")
        )
        for timing in output.all("timing")
    }
    assert found
    return found


def largest_change(before, after):
    """Between two sets of latencies, as a fraction."""
    assert before.keys() == after.keys()
    changes = {key: abs(after[key] / before[key] - 1) for key in before}
    worst = max(changes, key=changes.get)
    print(f"{worst} moved most, by {changes[worst]:.3%}: {before[worst]} to {after[worst]} us")
    return changes[worst]
