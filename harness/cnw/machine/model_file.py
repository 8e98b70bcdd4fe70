"""The grammar of one machine file: its keys, and the values that each may take."""

import codecs
import json
import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cnw.errors import UsageError

FORMAT = 1
BASES = ("published", "calibrated", "assumed")
LARGEST_FILE = 1 << 20
FAST_STRING_FEATURES = ("erms", "fsrm", "fzrm", "fsrs", "fsrc")

Check = Callable[[Any], str | None]
"""Says what is wrong with a value, if anything."""


class MistakeError(UsageError):
    """Something wrong in a machine file. Whoever knows the file's name puts it in front."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key if key.isprintable() else shown(key)}: {cause}")


@dataclass(frozen=True)
class Parameter:
    value: Any
    basis: str = "assumed"
    note: str = ""
    """The source of a published value, or how another was arrived at."""


Parameters = dict[str, Parameter]


@dataclass(frozen=True)
class Contents:
    base: str | None
    parameters: Parameters
    kinds: dict[str, Parameters]
    """For each kind of node, the parameters in which it differs."""
    hardware: object = None
    """The table that lists real nodes, which `cnw.machine.rack` reads."""


def shown(value: object) -> str:
    try:
        text = json.dumps(value, default=str)
    except ValueError:
        return "a number of thousands of digits"
    return text if len(text) <= 60 else f"{text[:57]}..."


def whole(least: int, most: int) -> Check:
    def check(value: object) -> str | None:
        if type(value) is not int:
            return f"must be a whole number, not {shown(value)}"
        return None if least <= value <= most else f"must be {least} to {most}, not {shown(value)}"

    return check


def _memory(value: Any) -> str | None:
    return whole(64, 1 << 20)(value) or (f"must be even, not {value}" if value % 2 else None)


def switch(value: object) -> str | None:
    return None if isinstance(value, bool) else f"must be true or false, not {shown(value)}"


def _names(value: object) -> str | None:
    if isinstance(value, list) and value and all(isinstance(name, str) for name in value):
        return None
    return f'must list kinds of node, such as ["xt3", "xt4"], not {shown(value)}'


def _processor(value: object) -> str | None:
    if not isinstance(value, str) or not re.fullmatch(r"\w[\w.-]*(,[\w.=+-]+)*", value, re.ASCII):
        return f'must be a QEMU processor such as "Haswell-v2,-erms", not {shown(value)}'
    reason = "counting instructions would misprice fast string instructions"
    features = value.split(",")[1:]
    for feature in features:
        name = feature.lstrip("+-").partition("=")[0]
        if name in FAST_STRING_FEATURES and feature not in (f"-{name}", f"{name}=off"):
            return f"must not turn on {name}: {reason}"
    return None if {"-erms", "erms=off"} & set(features) else f"must include -erms: {reason}"


_LONGEST_NS = 10_000_000
_COST = whole(0, _LONGEST_NS)
_DELAY = whole(1, _LONGEST_NS)
_BANDWIDTH = whole(1, 1_000_000)
_AXIS = whole(1, 64)

FABRIC_KEYS: dict[str, Check] = {
    "torus_x": _AXIS,
    "torus_y": _AXIS,
    "torus_z": _AXIS,
    "wrap_x": switch,
    "wrap_y": switch,
    "wrap_z": switch,
    "hop_ns": _COST,
    "link_mb_per_s": _BANDWIDTH,
    "service_ns": _DELAY,
    "service_mb_per_s": _BANDWIDTH,
}
NIC_KEYS: dict[str, Check] = {
    "doorbell_ns": _DELAY,
    "command_ns": _COST,
    "send_ns": _COST,
    "receive_ns": _COST,
    "entry_ns": _COST,
    "injection_ns": _DELAY,
    "injection_mb_per_s": _BANDWIDTH,
}
_ENTRIES = whole(1, 1 << 16)
STALL_KEYS: dict[str, Check] = {
    "small_tlb_entries": _ENTRIES,
    "large_tlb_entries": _ENTRIES,
    "tlb_miss_ns": _COST,
    "private_cache_kb": whole(1, 1 << 16),
    "shared_cache_kb": whole(0, 1 << 20),
    "shared_cache_ns": _COST,
    "memory_ns": _COST,
    "bus_mb_per_s": _BANDWIDTH,
    "overlap_percent": whole(0, 100),
    "trap_ns": _COST,
    "interrupt_ns": whole(0, 10_000),
}
NODE_KEYS = {
    "cores": whole(1, 32),
    "memory_mb": _memory,
    "instruction_ps": whole(100, 10_000),
    **NIC_KEYS,
    **STALL_KEYS,
}
OPTIONAL_KEYS = ("memory_mb", "node_model", *STALL_KEYS)
"""The last are needed only if `node_model` is true."""
LEAST_QUANTUM = 10
MACHINE_KEYS = {
    "cpu_model": _processor,
    "quantum": whole(LEAST_QUANTUM, 100_000),
    "node_model": switch,
    **FABRIC_KEYS,
}
_TOP_KEYS = {**MACHINE_KEYS, **NODE_KEYS, "layout": _names}


def read_text(path: Path) -> str:
    """The file's text, whichever encoding and line ends its editor gave it."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise UsageError(f"cannot be read: {error.strerror}") from None
    if len(data) > LARGEST_FILE:
        raise UsageError("is larger than 1 MB, the limit for a machine file")
    return re.sub(r"\r+\n|\r", "\n", _decode(data)).replace("\N{NO-BREAK SPACE}", " ")


def _decode(data: bytes) -> str:
    try:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return data.decode("utf-16")
        if 0 in data[:2]:
            return data.decode("utf-16-le" if data[0] else "utf-16-be")
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        # Only comments and notes can hold more than ASCII, so a wrong guess changes no value.
        return data.decode("cp1252", errors="replace")


def parse(text: str) -> Contents:
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"is not TOML: {error}") from None
    _check_format(table.pop("format", FORMAT))
    base, kinds = table.pop("base", None), table.pop("kinds", {})
    hardware = table.pop("hardware", None)
    if base is not None and not isinstance(base, str):
        raise MistakeError("base", f'must be a name such as "xt4", not {shown(base)}')
    if not isinstance(kinds, dict) or not all(isinstance(kind, dict) for kind in kinds.values()):
        raise MistakeError("kinds", "must hold a table for each kind of node, such as [kinds.xt3]")
    return Contents(
        base,
        _parameters(table, _TOP_KEYS, ""),
        {name: _parameters(kind, NODE_KEYS, f"kinds.{name}.") for name, kind in kinds.items()},
        hardware,
    )


def checked(
    table: object, checks: Mapping[str, Check], prefix: str, needed: Collection[str] = ()
) -> dict[str, Any]:
    """A table of bare values, whose keys begin with `prefix` in a message."""
    if not isinstance(table, dict):
        raise MistakeError(prefix.rstrip("."), f"must be a table, not {shown(table)}")
    for key, value in table.items():
        if key not in checks:
            raise MistakeError(prefix + key, f"unknown key; the keys are {', '.join(checks)}")
        if cause := checks[key](value):
            raise MistakeError(prefix + key, cause)
    for key in needed:
        if key not in table:
            raise MistakeError(prefix + key, "is missing")
    return table


def _check_format(version: Any) -> None:
    if type(version) is int and version > FORMAT:
        raise MistakeError("format", f"{shown(version)} needs a newer CNW; this reads {FORMAT}")
    if type(version) is not int or version < FORMAT:
        raise MistakeError("format", f"must be {FORMAT}, not {shown(version)}")


def _parameters(table: dict[str, Any], checks: dict[str, Check], prefix: str) -> Parameters:
    parameters = {}
    for key, entry in table.items():
        if key not in checks:
            raise MistakeError(prefix + key, _why_unknown(key, checks))
        parameters[key] = _parameter(prefix + key, entry)
        if cause := checks[key](parameters[key].value):
            raise MistakeError(prefix + key, cause)
    return parameters


def _why_unknown(key: str, known: Collection[str]) -> str:
    import difflib

    if key in (*_TOP_KEYS, "format", "base"):
        return "belongs to the whole machine; move it above the first [kinds] table"
    alike = difflib.get_close_matches(
        key.lower(), [*known, "format", "base", "kinds", "hardware"], n=1
    )
    if alike:
        return f"unknown key; did you mean {alike[0]}?"
    return f"unknown key; the keys are {', '.join(known)}"


def _parameter(key: str, entry: object) -> Parameter:
    """From a bare value, which counts as assumed, or from a table of `value` and its basis."""
    if not isinstance(entry, dict):
        return Parameter(entry)
    choices = ", ".join(BASES)
    bases = [name for name in entry if name != "value"]
    for name in bases:
        if name not in BASES:
            raise MistakeError(f"{key}.{name}", f"unknown key; the keys are value, {choices}")
    if "value" not in entry:
        raise MistakeError(key, "has no value")
    if len(bases) > 1:
        raise MistakeError(key, f"can be only one of {choices}")
    if not bases:
        return Parameter(entry["value"])
    note = entry[bases[0]]
    if not isinstance(note, str) or not note.strip():
        raise MistakeError(f"{key}.{bases[0]}", "must be text that gives the source or the reason")
    return Parameter(entry["value"], bases[0], note)
