"""What the machine changes: the XT3 against the XT4, and compact nodes against scattered ones."""

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks.varied import VariedCheck
from cnw.machine.allocator import Claim, allocate

FREE_NODES = 16


@rfm.simple_test
class generations(VariedCheck):
    descr = "Jaguar's XT3 nodes against its XT4 nodes, as in Worley (2007)"

    mode = parameter(["VN2"])
    benchmark = parameter(["commtest", "halo", "pop"])
    setting = parameter(["xt3", "xt4"])
    model = "jaguar"

    @run_after("init")
    def fill_nodes(self) -> None:
        if self.benchmark == "halo":
            self.num_tasks *= 2

    def yod_options(self) -> list[str]:
        return ["-kind", self.setting]


@rfm.simple_test
class allocation(VariedCheck):
    descr = "Four of 16 nodes, as close together as can be and as far apart"

    mode = parameter(["SN"])
    benchmark = parameter(["pallas", "pop"])
    setting = parameter(["compact", "scattered"])
    node_megabytes = 256  # since the job's machine has the nodes in between too

    def yod_options(self) -> list[str]:
        torus = self.spec.hardware.torus
        claim = Claim(self.layout.nodes, range(min(FREE_NODES, torus.places)))
        (nodes,) = allocate([claim], torus, scatter=self.setting == "scattered")
        return ["-list", ",".join(map(str, nodes))]
