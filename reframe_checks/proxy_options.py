"""The choices of method that Worley (2007) and the 2008 report tried in POP, CAM and PSTSWM."""

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks.proxy import MethodCheck
from cnw.results.catalogue import RANKS_PER_NODE

RANKS = 8
LEVELS = 4
STEPS = 2
LARGEST_SHORT = 42
POP = {
    "plain": "",
    "chronopoulos-gear": "--solver chronopoulos-gear",
    "by-node": "--allreduce by-node",
    "both": "--solver chronopoulos-gear --allreduce by-node",
    "output-tmp": "--output tmp",
    "output-shared": "--output shared",
}
CAM = {
    "unbalanced": "--balance off",
    "alltoallv": "",
    "point-to-point": "--remap point-to-point",
    "half-stride-1": f"--dynamics-ranks {RANKS // 2}",
    "half-stride-2": f"--dynamics-ranks {RANKS // 2} --stride 2",
}


class OptionsCheck(MethodCheck):
    """On four nodes of two ranks, as on the XT4 that Worley had."""

    mode = parameter(["VN2"])
    num_tasks = RANKS

    @run_after("init")
    def name_variant(self) -> None:
        self.variant = self.method


@rfm.simple_test
class pop_options(OptionsCheck):
    descr = "The POP proxy with each solver, allreduce and place for its output"

    method = parameter(POP)

    def further_options(self) -> str:
        return POP[self.method]


@rfm.simple_test
class cam_options(OptionsCheck):
    descr = "The CAM proxy with each way to balance and place its work"

    method = parameter(CAM)

    def further_options(self) -> str:
        return CAM[self.method]


@rfm.simple_test
class pstswm_sizes(MethodCheck):
    descr = "The PSTSWM proxy from T5 to T85, as one copy on a node and as two"

    mode = parameter(["SN", "VN2"])
    truncation = parameter([5, 10, 21, 42, 85])

    @run_after("init")
    def keep_to_one_node(self) -> None:
        self.num_tasks, self.variant = RANKS_PER_NODE[self.mode], f"t{self.truncation}"
        if self.size == "short" and self.truncation > LARGEST_SHORT:
            self.valid_systems = []

    def further_options(self) -> str:
        return f"--split levels --truncation {self.truncation} --levels {LEVELS} --steps {STEPS}"
