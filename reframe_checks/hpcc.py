"""HPC Challenge: HPL, PTRANS, STREAM, RandomAccess and FFT, as in the papers' tables."""

import math
from dataclasses import replace

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks import session
from cnw.checks.job import RANKS
from cnw.checks.layouts import MIXED
from cnw.checks.outside import BuiltCheck
from cnw.checks.scaled import LARGE_PAGES, SMALL_PAGES, Scaled
from cnw.outside import built
from cnw.results.catalogue import HPCC_TESTS, MIXED_NOTE, RANKS_PER_NODE
from cnw.results.schema import Measurement

MIXED_RANKS = 6
# HPL's order, from which HPCC sizes every other test.
ORDERS = {"short": 160, "full": 704}
# The least at which STREAM's, RandomAccess's and FFT's data outgrow xt4's caches, even in SN.
LARGE_ORDER = 1472
BLOCK = 32

# A value begins each line, and HPCC ignores the rest of it.
INPUT = """\
HPCC's input, as CNW's check wrote it
-
unused
8 output goes to a file
1 problem
{order} its order
1 block size
{block}
0 ranks are numbered by rows
1 grid
{rows} rows
{columns} columns
16.0 the largest residual that passes
1 way to factor a panel
2 right-looking
1 width at which recursion stops
4
1 way to divide a panel
2 in halves
1 way to factor by recursion
1 Crout's
1 broadcast
1 the modified ring
1 depth of look-ahead
1
2 rows are swapped both ways
64 changing at this width
0 L1 is transposed
0 U is transposed
1 equilibration is on
8 doubles of alignment
-
0 further orders for PTRANS
0
0 further block sizes for PTRANS
0
"""


class HpccCheck(Scaled, BuiltCheck):
    recipe = built.HPCC
    kept_files = ("hpccoutf.txt",)

    def order(self) -> int:
        raise NotImplementedError

    def options(self) -> str:
        return ""

    def inputs(self) -> dict[str, str]:
        rows = math.isqrt(self.num_tasks)
        grid = {"rows": rows, "columns": self.num_tasks // rows}
        return {"hpccinf.txt": INPUT.format(order=self.order(), block=BLOCK, **grid)}

    def expected(self) -> list[tuple[str, None]]:
        return [(test, None) for test in HPCC_TESTS]

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {test: [each for each in found if each.case == test] for test in HPCC_TESTS}


@rfm.simple_test
class hpcc(HpccCheck):
    descr = "HPC Challenge 1.5.0, unmodified"

    mode = parameter([*RANKS_PER_NODE, MIXED])
    ranks = parameter([MIXED_RANKS], inherit_params=True)
    effort = 8.0

    @run_after("init")
    def choose_cases(self) -> None:
        if self.ranks == MIXED_RANKS and self.mode != MIXED:
            self.valid_systems = []
        elif self.size == "short" and self.valid_systems and not self.is_on_host:
            self._spare_the_host()

    def _spare_the_host(self) -> None:
        """Whatever the order, HPCC's rings move a gigabyte for each rank."""
        if self.ranks > MIXED_RANKS:  # The 2008 report has these only for GP against AP.
            self.valid_systems = ["%os=cnw"] if self.pages == LARGE_PAGES else []
        else:
            self.keep_to_papers()

    def order(self) -> int:
        return ORDERS[self.size]

    def measure(self, record: session.Job) -> list[Measurement]:
        found = super().measure(record)
        return [replace(each, note=MIXED_NOTE) for each in found] if self.mode == MIXED else found


@rfm.simple_test
class hpcc_large(HpccCheck):
    descr = "HPCC beyond the caches, on CNW, for the node model's fidelity"

    is_for_host = False
    effort = 60.0

    @run_after("init")
    def choose_cases(self) -> None:
        """Those of the 2008 report: each mode with large pages, and SN with small ones."""
        self.keep_to("cnw")
        if (
            self.seed != 1
            or self.ranks != RANKS
            or (self.pages == SMALL_PAGES and self.mode != "SN")
        ):
            self.valid_systems = []

    def order(self) -> int:
        return LARGE_ORDER
