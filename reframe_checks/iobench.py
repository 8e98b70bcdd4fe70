"""Bandwidth of yod's I/O service, with a file for each rank and with one for all."""

from itertools import product
from pathlib import Path

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks.base import BenchmarkCheck, program_named
from cnw.checks.sparing import SparingCheck, by_case
from cnw.checks.verdicts import require, require_all
from cnw.results.catalogue import IOBENCH_LAYOUTS
from cnw.results.output import Output
from cnw.results.schema import Measurement

SIZES = {"short": "--bytes 4M --transfer-bytes 1M", "full": "--bytes 32M --transfer-bytes 8M"}
SAMPLES = {"wall": 6, "exact": 1}


@rfm.simple_test
class iobench(SparingCheck):
    descr = "yod's I/O service: writes through fsync, then verified reads, in both layouts"

    short_modes = ("VN2",)

    def options(self) -> str:
        return f"{SIZES[self.size]} --samples {SAMPLES[self.spec.clock]}"

    def judge(self, output: Output) -> None:
        judge_rates(self, output)

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return by_case(found)


@rfm.simple_test
class buffered(BenchmarkCheck):
    descr = "Small writes and reads through iobuf, to the service node and back"

    mode = parameter(["VN2"])
    transfer = parameter(["64", "4K"])
    is_for_host = False

    @run_after("init")
    def load_iobuf(self) -> None:
        self.variant, self.valid_prog_environs = self.transfer, ["gp"]
        self.env_vars["IOBUF_PARAMS"] = "'iobench.*'"

    def locate(self) -> Path:
        return program_named("iobench")

    def options(self) -> str:
        return f"--bytes 2M --transfer-bytes {self.transfer} --samples {SAMPLES[self.spec.clock]}"

    def judge(self, output: Output) -> None:
        judge_rates(self, output)

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return by_case(found)


def judge_rates(check: BenchmarkCheck, output: Output) -> None:
    rates = {
        f"{record.text('layout')} {record.text('access')}": record.numbers("samples_mb_per_s")
        for record in output.all("bandwidth")
    }
    require_all(map(" ".join, product(IOBENCH_LAYOUTS, ("write", "read"))), rates)
    require(not list(Path(check.stagedir).glob("iobench.*")), "the job left its files behind")
    if check.spec.clock == "exact":
        most = check.spec.hardware.fabric_settings(check.spec.nodes)["service_mb_per_s"]
        for name, samples in rates.items():
            require(
                max(samples) <= most,
                f"{name} beat the service node's {most} MB/s, so it timed a cache",
            )
