"""An ELF file as the profiler needs it: its pages of code, and the names of its functions."""

import bisect
import subprocess
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.segments import InterpSegment, NoteSegment

from cnw.errors import UsageError

PAGE_BYTES = 4096
DEBUG_FILES = Path("/usr/lib/debug/.build-id")
NO_NAME = "(no symbol)"
CODE_KINDS = "tTwWi"


class Symbol(NamedTuple):
    address: int
    size: int
    """0 if it is not known, and the function then reaches to the next."""
    name: str
    is_resolver: bool = False
    """It only picks one of several versions, as `memset` does."""


class Functions:
    def __init__(self, symbols: Iterable[Symbol]) -> None:
        """Of several names for one function, the plainest stands for it."""
        self._all = sorted(symbols, key=lambda each: (each.address, -_ugliness(each.name)))
        self._starts = [each.address for each in self._all]

    def name_at(self, address: int) -> str:
        if not (index := bisect.bisect_right(self._starts, address)):
            return NO_NAME
        start, size, name, _ = self._all[index - 1]
        return name if not size or address < start + size else NO_NAME

    def named(self, name: str) -> Symbol | None:
        """A C++ function's parameters may be left out."""
        names = ((each, (each.name, each.name.partition("(")[0])) for each in self._all)
        return next(
            (each for each, own in names if name in own and "[clone" not in each.name), None
        )


class Object:
    def __init__(self, path: Path, part: str) -> None:
        """`part` is the part of the system that it belongs to."""
        self.path, self.part = path, part
        self.pages: dict[int, int] = {}
        """The address of each page of code, by the sum that the emulator knows it by."""
        try:
            with path.open("rb") as file:
                self._read(ELFFile(file), path.read_bytes())
        except ELFError as error:
            raise UsageError(f"{path} is no ELF program or library: {error}") from None

    def _read(self, elf: ELFFile, contents: bytes) -> None:
        self.entry: int = elf["e_entry"]
        loaders = (each for each in elf.iter_segments() if isinstance(each, InterpSegment))
        self.loader = next((each.get_interp_name() for each in loaders), None)
        self._with_symbols = _debug_file(elf) or self.path
        self._sums: dict[int, int] = {}
        for segment in elf.iter_segments("PT_LOAD"):
            if not segment["p_flags"] & P_FLAGS.PF_X:
                continue
            start, shift = segment["p_offset"], segment["p_vaddr"] - segment["p_offset"]
            for offset in range(_page_of(start), start + segment["p_filesz"], PAGE_BYTES):
                page = contents[offset : offset + PAGE_BYTES].ljust(PAGE_BYTES, b"\0")
                self._sums[offset + shift] = zlib.crc32(page) << 32 | zlib.adler32(page)
        self.pages = {total: address for address, total in self._sums.items()}

    def place_of(self, address: int) -> int:
        """How the emulator is told of an address here: its page's sum, plus its offset there."""
        return (self._sums[_page_of(address)] + address % PAGE_BYTES) % 2**64

    @cached_property
    def functions(self) -> Functions:
        return Functions([*self._symbols(self._with_symbols), *self._symbols(self.path, "-D")])

    def lines_at(self, addresses: Sequence[int]) -> list[str]:
        """The innermost function, inlined or not, and its line, where there is debugging data."""
        command = ["addr2line", "--functions", "--demangle", "--basenames", "-e"]
        asked = "".join(f"{address:x}\n" for address in addresses)
        answer = _output([*command, self._with_symbols], asked)
        return [
            self.functions.name_at(address) if "?" in line else f"{name} {line.split()[0]}"
            for address, name, line in zip(addresses, answer[::2], answer[1::2], strict=True)
        ]

    @staticmethod
    def _symbols(path: Path, *options: str) -> Iterable[Symbol]:
        for line in _output(["nm", "--defined-only", "--demangle", "-f", "posix", *options, path]):
            name, kind, address, size = line.rsplit(" ", 3)
            if kind in CODE_KINDS:
                yield Symbol(
                    int(address, 16), int(size or "0", 16), name.partition("@")[0], kind == "i"
                )


def _page_of(address: int) -> int:
    return address - address % PAGE_BYTES


def _ugliness(name: str) -> int:
    return len(name) + 100 * (len(name) - len(name.lstrip("_")))


def _debug_file(elf: ELFFile) -> Path | None:
    """Where Debian's -dbg and -dbgsym packages put the symbols of a stripped file."""
    segments = (each for each in elf.iter_segments() if isinstance(each, NoteSegment))
    notes = (note for segment in segments for note in segment.iter_notes())
    ids = (note["n_desc"] for note in notes if note["n_type"] == "NT_GNU_BUILD_ID")
    return next(filter(Path.exists, (DEBUG_FILES / i[:2] / f"{i[2:]}.debug" for i in ids)), None)


def _output(command: Sequence[str | Path], text: str = "") -> list[str]:
    """A file without symbols makes these tools complain, and is no error."""
    answer = subprocess.run(command, input=text, capture_output=True, errors="replace")
    return answer.stdout.splitlines()
