"""The check of one of our own benchmarks, which all print records of one format."""

from pathlib import Path

from cnw import paths, spack
from cnw.checks import session, slurm
from cnw.checks.job import JobCheck
from cnw.checks.verdicts import require, require_all
from cnw.results import parsers
from cnw.results.output import Output, read_output
from cnw.results.schema import Measurement

__all__ = ["BenchmarkCheck", "BorrowingCheck", "program_named", "require", "require_all"]

PROGRAMS = paths.LIBEXEC / "benchmarks"


def program_named(name: str) -> Path:
    """Spack's build, after `make spack`, and otherwise that of `make`. A cluster has its own."""
    if session.current().choices.system == "cluster":
        return slurm.cluster_program(name, is_dry_run=session.current().is_dry_run)
    return spack.program(name) or PROGRAMS / name


class BenchmarkCheck(JobCheck):
    """Runs the benchmark that the subclass is named after."""

    def judge(self, output: Output) -> None:
        """Raise SanityError unless the output holds all that it should."""
        raise NotImplementedError

    def locate(self) -> Path:
        return program_named(type(self).__name__)

    def measure(self, record: session.Job) -> list[Measurement]:
        record.spack_spec = spack.spec_of(self.program)
        standard_output, _ = record.collect()
        output = read_output(standard_output)
        found = parsers.measurements(output)
        record.placement = [place.fields for place in output.all("place")]
        self.judge(output)
        return found


class BorrowingCheck(BenchmarkCheck):
    """Runs the benchmarks of other checks, which its parameter `benchmark` names."""

    def locate(self) -> Path:
        return program_named(self.benchmark)

    def judge(self, output: Output) -> None:
        """Each benchmark's own check looks into its output."""
