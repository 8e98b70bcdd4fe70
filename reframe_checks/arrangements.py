"""What CNW gains from shared memory, and what each kernel gains from a core of its own."""

import reframe as rfm
from reframe.core.builtins import parameter

from cnw.checks.proxy import require_same_answers
from cnw.checks.varied import VariedCheck
from cnw.results.catalogue import NOT_SHARING, PROXIES, SHARING, SPARE_CORE_PROXIES
from cnw.results.output import Output

POOL = "64M"


class ArrangementCheck(VariedCheck):
    """Four ranks on one node. Each kernel has its usual set-up, and CNW also has `-shm`."""

    mode = parameter(["VN4"])
    setting = parameter([NOT_SHARING, SHARING])

    def kernels(self) -> list[str]:
        return ["%os=cnw"] if self.setting == SHARING else ["*"]

    def yod_options(self) -> list[str]:
        return ["-shm", POOL] if self.setting == SHARING else []

    def judge(self, output: Output) -> None:
        if self.benchmark in PROXIES:
            require_same_answers(output, self._record.name)


@rfm.simple_test
class sharing(ArrangementCheck):
    descr = "Pallas and the proxies on a full node of CNW, with MPI's shared memory"

    benchmark = parameter(["pallas", *PROXIES])

    def kernels(self) -> list[str]:
        """The proxies' own checks have them in the usual set-up."""
        return (
            [] if self.setting == NOT_SHARING and self.benchmark in PROXIES else super().kernels()
        )


@rfm.simple_test
class spare_core(ArrangementCheck):
    descr = "Pallas and four proxies on a node that has a fifth core, for the kernel"

    benchmark = parameter(["pallas", *SPARE_CORE_PROXIES])
    model = "spare"
