"""The site's IOR, on yod's I/O service: writes timed through fsync, and then verified reads."""

from dataclasses import replace

import reframe as rfm
from reframe.core.builtins import parameter

from cnw.checks import session
from cnw.checks.outside import InstalledCheck, chosen
from cnw.checks.verdicts import require
from cnw.results.catalogue import IOBUF_SUFFIX
from cnw.results.schema import Measurement

TRANSFER_BYTES = 16 * 1024
BLOCKS = {"short": "-b 256k -s 2", "full": "-b 4m -s 2 -i 3"}
LAYOUTS = {"per-process": "-F", "shared": ""}
DATA_FILE = "ior.data"
# Each rank reads what another node wrote, so no cache has it, and compares every byte.
METHOD = "-w -e -r -R -C -G 1"
OPERATIONS = ("write", "read")


@rfm.simple_test
class ior(InstalledCheck):
    descr = "IOR, as the site has installed it"

    # Where MPI shares no memory IOR takes each rank for a node, and -C would stay within one.
    mode = parameter(["SN"])
    api = parameter(["posix", "mpiio"])
    files = parameter(LAYOUTS)
    iobuf = parameter(["off", "on"])

    @property
    def variant(self) -> str:
        return f"{self.api}-{self.files}{self._suffix}"

    @property
    def is_for_host(self) -> bool:
        """It is yod that loads iobuf."""
        return self.iobuf == "off"

    @property
    def _suffix(self) -> str:
        return IOBUF_SUFFIX if self.iobuf == "on" else ""

    def program_name(self) -> str:
        return "ior"

    def options(self) -> str:
        sizes = f"-t {TRANSFER_BYTES} {BLOCKS[self.size]}"
        return f"-a {self.api.upper()} {LAYOUTS[self.files]} {sizes} {METHOD} -o {DATA_FILE}"

    def yod_options(self) -> list[str]:
        return ["-setenv", f"IOBUF_PARAMS={f'{DATA_FILE}*' if self.iobuf == 'on' else ''}"]

    def expected(self) -> list[tuple[str, int]]:
        return [(f"{self.api}-{self.files}-{each}", TRANSFER_BYTES) for each in OPERATIONS]

    def measure(self, record: session.Job) -> list[Measurement]:
        found = super().measure(record)
        if self.spec.clock == "exact":
            most = self.spec.hardware.fabric_settings(self.spec.nodes)["service_mb_per_s"]
            rates = [each.value for each in found if each.metric == "bandwidth"]
            require(
                all(rate <= most for rate in rates),
                f"IOR beat the service node's {most} MB/s, so it timed a cache",
            )
        return [replace(each, case=each.case + self._suffix) for each in found]

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {
            each: chosen(
                found, f"{self.api}-{self.files}-{each}{self._suffix}", "bandwidth", TRANSFER_BYTES
            )
            for each in OPERATIONS
        }
