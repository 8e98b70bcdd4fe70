"""Whose code each block is. The emulator tells only its address and the sum of its page."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cnw import caching, paths
from cnw.compare.sides import Side
from cnw.errors import MachineError, UsageError
from cnw.machine import images, linux_image
from cnw.profile.objects import NO_NAME, PAGE_BYTES, Functions, Object, Symbol

PROGRAM, LIBRARIES, KERNEL, SERVICES, UNKNOWN = PARTS = (
    "program",
    "libraries",
    "kernel",
    "system's processes",
    "unknown",
)
KEPT_LISTINGS = 4
KERNEL_START = 1 << 63
NAMES = ["part", "object", "function"]


class Code:
    """All that a side's nodes may run for one job."""

    def __init__(self, side: Side, command: Sequence[str], libraries: Sequence[Path]) -> None:
        self._side = side
        program, *shipped = map(Path, _yod(side, "-dry_run", "--", *command).splitlines())
        self._program = Object(program, PROGRAM)
        self._job = [self._program]
        self._job += [Object(path, LIBRARIES) for path in [*filter(_is_elf, shipped), *libraries]]

    def start(self) -> int:
        """The place of a rank's first instruction."""
        loader = self._program.loader
        first = Object(Path(loader), LIBRARIES) if loader else self._program
        return first.place_of(first.entry)

    def place_of(self, function: str) -> int:
        """In the first file that has it, as the loader would choose. That has copies of its own."""
        for each in sorted(self._job, key=lambda each: str(each.path) == self._program.loader):
            if symbol := each.functions.named(function):
                if symbol.is_resolver:
                    raise UsageError(
                        f"{function} is chosen as {each.path.name} loads; name a caller"
                    )
                return each.place_of(symbol.address)
        raise UsageError(f"neither {self._program.path.name} nor its libraries have {function}")

    def named(self, blocks: pd.DataFrame, by_line: bool) -> pd.DataFrame:
        """`blocks`, with the columns of NAMES."""
        keys = ["address", "page", "is_in_elf"]
        distinct = blocks[keys].drop_duplicates()
        rest, found = distinct[distinct["address"] < KERNEL_START], []
        for each in [*self._job, *self._system()]:
            is_own = rest["page"].isin(each.pages)
            if each not in self._job:  # CNW's carry the vDSO, an ELF file, among their code
                is_own &= rest["is_in_elf"] == 0
            own, rest = rest[is_own], rest[~is_own]
            places = zip(own["page"], own["address"], strict=True)
            addresses = [each.pages[page] + address % PAGE_BYTES for page, address in places]
            found.append(_labelled(own, each, addresses, by_line))
        is_vdso = rest["is_in_elf"] == 1
        found.append(rest[is_vdso].assign(part=KERNEL, object="vdso", function=NO_NAME))
        found.append(rest[~is_vdso].assign(part=UNKNOWN, object="", function=NO_NAME))
        found.append(self._in_kernel(distinct[distinct["address"] >= KERNEL_START], by_line))
        return blocks.merge(pd.concat(found), on=keys).drop(columns=keys)

    def _system(self) -> list[Object]:
        if self._side.spec.os != "cnw":
            return [Object(path, SERVICES) for path in sorted(linux_image.PROGRAMS.iterdir())]
        personality, pct = (paths.SHARE / name for name in ("personality.elf", "pct.elf"))
        return [Object(personality, KERNEL), Object(pct, SERVICES)]

    def _in_kernel(self, blocks: pd.DataFrame, by_line: bool) -> pd.DataFrame:
        spec, addresses = self._side.spec, blocks["address"].tolist()
        if spec.os == "cnw":
            qk = Object(images.files(spec.os, spec.kernel)["kernel"], KERNEL)
            return _labelled(blocks, qk, addresses, by_line)
        functions = _linux_functions(self._side)
        names = [functions.name_at(address).partition("\t") for address in addresses]
        modules = [f"{module.strip('[]')}.ko" if module else "vmlinux" for *_, module in names]
        return blocks.assign(part=KERNEL, object=modules, function=[name for name, *_ in names])


def _labelled(
    blocks: pd.DataFrame, source: Object, addresses: list[int], by_line: bool
) -> pd.DataFrame:
    if by_line:
        names = source.lines_at(addresses)
    else:
        names = [source.functions.name_at(address) for address in addresses]
    return blocks.assign(part=source.part, object=source.path.name, function=names)


def _linux_functions(side: Side) -> Functions:
    """Debian's kernel is stripped, but a node can list them. A module's have a tab and its name."""
    booted = images.files(side.spec.os, side.spec.kernel)
    key = caching.key([images.identify(booted[role])["sha256"] for role in ("kernel", "initramfs")])
    shelf = caching.shelf("linux-symbols")
    with caching.locked(shelf):
        if not (shelf / key).exists():
            caching.tell("asking Linux once for the names of its functions")
            listing = _yod(replace(side, options=()), "-sz", "1", "--", "cat", "/proc/kallsyms")
            with caching.drafted(shelf / key) as draft:
                (draft / "kallsyms").write_text(listing)
            for old in caching.by_last_use(shelf)[KEPT_LISTINGS:]:
                caching.discard(old)
        lines = (line.split(" ", 2) for line in (shelf / key / "kallsyms").read_text().splitlines())
    return Functions(Symbol(int(at, 16), 0, name) for at, kind, name in lines if kind in "tTwW")


def _is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _yod(side: Side, *words: str) -> str:
    command = [str(paths.built(paths.YOD)), *side.yod_options(), *words]
    answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if answer.returncode:
        raise MachineError(answer.stderr.decode(errors="replace").strip())
    return os.fsdecode(answer.stdout)
