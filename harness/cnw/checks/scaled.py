"""The further cases of the papers' applications: 16 ranks, and small pages."""

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks.choices import MOST_NODES
from cnw.checks.job import RANKS
from cnw.checks.layouts import MIXED_CORES

SMALL_PAGES, LARGE_PAGES = "4k", "2m"


class Scaled(rfm.RegressionTestPlugin):
    """4 ranks in each mode and 16 in VN4, with each size of page that the kernel offers.

    It goes before the check's other base, as in `class name(Scaled, BenchmarkCheck)`.
    """

    ranks = parameter([RANKS, RANKS * MOST_NODES])
    pages = parameter([LARGE_PAGES, SMALL_PAGES])
    valid_systems: list[str]

    def page_size(self) -> str:
        return str(self.pages)

    def keep_to(self, *kernels: str) -> None:
        """Those of them that have this case's pages, in GP alone."""
        has_pages = [os for os in kernels if (os, self.pages) != ("cnl", LARGE_PAGES)]
        self.valid_prog_environs = ["gp"]
        self.valid_systems = [f"%os={os}" for os in has_pages if self.valid_systems]

    def keep_to_papers(self) -> None:
        """CNW's GP and cnl in each layout. The other kernels and pages only on one full node."""
        is_one_full_node = self.mode == self.modes_that_fit()[-1] and self.ranks == RANKS
        if self.pages == SMALL_PAGES:
            self.keep_to("cnl", *(["cnw"] if is_one_full_node else []))
        elif not is_one_full_node:
            self.keep_to("cnw")

    @run_after("init")
    def take_scale(self) -> None:
        self.num_tasks = self.ranks
        self.scale = f"{self.ranks}ranks-{self.pages}"
        is_whole = not self.layout.is_mixed or self.ranks % MIXED_CORES == 0
        if self.layout.nodes > MOST_NODES or not is_whole:
            self.valid_systems = []
        elif self.valid_systems and self.pages == LARGE_PAGES:
            self.valid_systems = [f"%pages={LARGE_PAGES}"]
