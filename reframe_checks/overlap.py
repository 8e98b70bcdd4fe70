"""How much of a long message's transfer is hidden while its receiver computes."""

from dataclasses import replace
from itertools import product

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks import session
from cnw.checks.base import BenchmarkCheck, require, require_all
from cnw.checks.sparing import by_case
from cnw.results.catalogue import OVERLAP_ARRIVALS, RENDEZVOUS_SUFFIX
from cnw.results.output import Output
from cnw.results.schema import Measurement

SIZES = {"short": "--min-bytes 64K --max-bytes 1M", "full": "--max-bytes 4M"}
SAMPLES = {"wall": 10, "exact": 3}
RENDEZVOUS_BYTES = 8192
MOST_PERCENT = 50


@rfm.simple_test
class overlap(BenchmarkCheck):
    descr = "Overlap of a receive with computation, as CNW runs MPICH and with MPICH's rendezvous"

    mode = parameter(["SN"])
    protocol = parameter(["direct", "rendezvous"])
    num_tasks = 2

    @run_after("init")
    def choose_protocol(self) -> None:
        self.variant = self.protocol
        if self.protocol == "rendezvous":
            self.env_vars["MPIR_CVAR_CH4_OFI_EAGER_THRESHOLD"] = RENDEZVOUS_BYTES

    def options(self) -> str:
        return f"{SIZES[self.size]} --samples {SAMPLES[self.spec.clock]}"

    def judge(self, output: Output) -> None:
        sizes = output.sweep("min-bytes", "max-bytes", output.header.whole("step"))
        hidden = {
            f"{record.text('arrival')} {record.whole('bytes')}": record.number("median_percent")
            for record in output.all("overlap")
        }
        require_all((f"{each} {size}" for each, size in product(OVERLAP_ARRIVALS, sizes)), hidden)
        if self.spec.clock == "exact" and self.protocol == "direct":
            percent = hidden[f"expected {sizes[-1]}"]
            require(percent > MOST_PERCENT, f"only {percent:.0f}% of a long transfer was hidden")

    def measure(self, record: session.Job) -> list[Measurement]:
        suffix = "" if self.protocol == "direct" else RENDEZVOUS_SUFFIX
        return [replace(each, case=each.case + suffix) for each in super().measure(record)]

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        largest = max(sample.message_bytes or 0 for sample in found)
        wanted = "overlap", largest
        return by_case([each for each in found if (each.metric, each.message_bytes) == wanted])
