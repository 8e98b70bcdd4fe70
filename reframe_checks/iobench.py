"""Bandwidth of yod's I/O service, with a file for each rank and with one for all."""

from itertools import product
from pathlib import Path

import reframe as rfm

from cnw.checks.sparing import SparingCheck, by_case
from cnw.checks.verdicts import require, require_all
from cnw.results.output import Output
from cnw.results.schema import IOBENCH_LAYOUTS, Measurement

SIZES = {"short": "--bytes 4M --transfer-bytes 1M", "full": "--bytes 32M --transfer-bytes 8M"}
SAMPLES = {"wall": 6, "exact": 1}


@rfm.simple_test
class iobench(SparingCheck):
    descr = "yod's I/O service: writes through fsync, then verified reads, in both layouts"

    short_modes = ("VN2",)

    def options(self) -> str:
        return f"{SIZES[self.size]} --samples {SAMPLES[self.spec.clock]}"

    def judge(self, output: Output) -> None:
        rates = {
            f"{record.text('layout')} {record.text('access')}": record.numbers("samples_mb_per_s")
            for record in output.all("bandwidth")
        }
        require_all(map(" ".join, product(IOBENCH_LAYOUTS, ("write", "read"))), rates)
        require(not list(Path(self.stagedir).glob("iobench.*")), "the job left its files behind")
        if self.spec.clock == "exact":
            most = self.spec.hardware.fabric_settings(self.spec.nodes)["service_mb_per_s"]
            for name, samples in rates.items():
                require(
                    max(samples) <= most,
                    f"{name} beat the service node's {most} MB/s, so it timed a cache",
                )

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return by_case(found)
