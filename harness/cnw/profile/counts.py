"""What the emulator counted on each node. machine/emulator/profile.c writes these files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

HEADER = np.dtype(
    [
        *((name, "<u8") for name in ("cores", "instruction_ps", "window", "block_count")),
        *((name, "<i8") for name in ("first_ps", "last_ps")),
    ]
)
TALLY = np.dtype([("instructions", "<i8"), ("stalled_ps", "<i8")])
WINDOW_AHEAD, WINDOW_OPEN, WINDOW_CLOSED = range(3)
PS_PER_NS = 1000


class NodeCounts(NamedTuple):
    blocks: pd.DataFrame
    """A row for each block of code and each core that ran it."""
    window: int
    span_ns: float


def read(folder: Path) -> list[NodeCounts]:
    return [_read_node(file) for file in sorted(folder.iterdir(), key=lambda file: int(file.name))]


def _read_node(file: Path) -> NodeCounts:
    (header,) = np.fromfile(file, HEADER, count=1)
    names = [(name, "<u8") for name in ("address", "page", "is_in_elf")]
    block = np.dtype([*names, ("tallies", TALLY, (int(header["cores"]),))])
    blocks = np.fromfile(file, block, count=int(header["block_count"]), offset=HEADER.itemsize)
    numbers, cores = np.nonzero(blocks["tallies"]["instructions"] | blocks["tallies"]["stalled_ps"])
    tallies = blocks["tallies"][numbers, cores]
    working_ps = tallies["instructions"] * int(header["instruction_ps"]) + tallies["stalled_ps"]
    columns = {
        "node": int(file.name),
        "core": cores,
        **{name: blocks[name][numbers] for name, _ in names},
        "instructions": tallies["instructions"],
        "stalled_ns": tallies["stalled_ps"] / PS_PER_NS,
        "time_ns": working_ps / PS_PER_NS,
    }
    span_ns = int(header["last_ps"] - header["first_ps"]) / PS_PER_NS
    return NodeCounts(pd.DataFrame(columns), int(header["window"]), span_ns)
