"""The checks of the applications' proxies."""

import math
from dataclasses import replace
from pathlib import Path

from reframe.core.builtins import parameter, run_after

from cnw.checks import session
from cnw.checks.base import BenchmarkCheck, program_named, require
from cnw.checks.choices import MOST_NODES
from cnw.checks.job import RANKS
from cnw.checks.scaled import Scaled
from cnw.results.catalogue import PROXY_AGREEMENT, RANKS_PER_NODE
from cnw.results.output import Output
from cnw.results.parsers.proxies import answers
from cnw.results.schema import Measurement

MOST_RANKS = MOST_NODES * max(RANKS_PER_NODE.values())
# These choose a method, and every other setting in a header helps to define the problem.
METHODS = {
    *("ranks", "scaling", "output", "overlap", "solver", "allreduce", "split"),
    *("balance", "remap", "dynamics-ranks", "stride", "planes", "timeline", "least-iterations"),
}


def require_same_answers(output: Output, job: str) -> None:
    """Jobs with one problem must give one answer."""
    problem = " ".join(f"{k}={v}" for k, v in output.header.fields.items() if k not in METHODS)
    found = answers(output)
    first_job, first = session.current().answers.setdefault(problem, (job, found))
    for name, value in first.items():
        require(
            math.isclose(found.get(name, math.nan), value, rel_tol=PROXY_AGREEMENT),
            f"the answer for {name} is {found.get(name)}, but {value} in job {first_job}",
        )


class ProxyCheck(BenchmarkCheck):
    """Of the proxy that begins the subclass's name."""

    family = "proxies"
    ending = ""  # of the program's name
    effort = 2.0

    def locate(self) -> Path:
        return program_named(type(self).__name__.partition("_")[0] + self.ending)

    def options(self) -> str:
        return f"--size emulated {self.further_options()}"

    def further_options(self) -> str:
        return ""

    def judge(self, output: Output) -> None:
        require_same_answers(output, self._record.name)

    def measure(self, record: session.Job) -> list[Measurement]:
        """A variant's name goes before that of each phase."""
        return [
            replace(each, case="/".join(filter(None, (self.variant, each.case))))
            for each in super().measure(record)
        ]

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        total, *others = found
        merits = (each for each in others if each.metric != "time")
        return {
            "time": [replace(total, value=total.value * 1e3, unit="ms")],
            **{
                f"{each.metric}{each.case.removeprefix(self.variant).replace('/', '_', 1)}": [each]
                for each in merits
            },
        }


class ApplicationCheck(Scaled, ProxyCheck):
    """In the papers' layouts, with each size of page."""

    had_16_ranks = True
    """In the 2008 report. If not, nor has the short size."""

    @run_after("init")
    def spare_cases(self) -> None:
        if self.size == "full" or self.is_on_host:
            return
        if self.ranks > RANKS and not self.had_16_ranks:
            self.valid_systems = []
        self.keep_to_papers()


class MethodCheck(ProxyCheck):
    """Of something that the papers varied on Catamount alone, as the short size does."""

    @run_after("init")
    def spare_kernels(self) -> None:
        if self.size == "short" and self.valid_systems and not self.is_on_host:
            self.valid_systems: list[str] = ["%os=cnw"]
            self.valid_prog_environs = ["gp"]


class ScalingCheck(MethodCheck):
    """From one rank to 16, on full nodes. The short size leaves out 8."""

    mode = parameter(["VN4"])
    scaling = parameter(["weak", "strong"])
    ranks = parameter([2**power for power in range(MOST_RANKS.bit_length())])
    valid_systems: list[str]

    @run_after("init")
    def take_scale(self) -> None:
        self.num_tasks, self.variant, self.scale = self.ranks, self.scaling, f"{self.ranks}ranks"
        if self.size == "short" and self.ranks not in (1, 2, RANKS, MOST_RANKS):
            self.valid_systems = []

    def further_options(self) -> str:
        return f"--scaling {self.scaling}"

    def has_fixed_ranks(self) -> bool:
        return True


class FlagsCheck(MethodCheck):
    """Of the same source, compiled in several ways."""

    mode = parameter(["VN4"])
    flags = parameter(["O0", "O2", "O3", "fast"])

    @run_after("init")
    def choose_program(self) -> None:
        self.variant = self.flags
        self.ending = "" if self.flags == "O2" else f"-{self.flags}"
