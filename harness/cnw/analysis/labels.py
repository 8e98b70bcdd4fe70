"""How things are named and numbers are written, alike in the terminal, the page and the plots."""

import math
from typing import Any

import pandas as pd

from cnw.results.schema import kind_label

KIBIBYTE = 1024
SIGNIFICANT_DIGITS = 3
ABSENT = "-"

CONFIGURATIONS = {
    ("cnw", "gp"): "CNW GP",
    ("cnw", "ap"): "CNW AP",
    ("cnl", "gp"): "cnl",
    ("cnl-tuned", "gp"): "cnl-tuned",
}
_SPELLINGS = {name.lower(): name for name in ("PingPong", "PingPing", "RandomAccess", "Pronto3D")}


def configurations(frame: pd.DataFrame) -> "pd.Series[str]":
    pairs = zip(frame["os"], frame["portals"], strict=True)
    names = [CONFIGURATIONS.get(pair, " ".join(pair)) for pair in pairs]
    return pd.Series(names, frame.index, dtype=str)


def in_usual_order(names: "pd.Series[str]") -> list[str]:
    present = dict.fromkeys(names)
    return [name for name in dict.fromkeys([*CONFIGURATIONS.values(), *present]) if name in present]


def by_kernel(frame: pd.DataFrame) -> pd.DataFrame:
    kernels = configurations(frame)
    order = kernels.map(in_usual_order(kernels).index)
    return frame.loc[order.sort_values(kind="stable").index]


def kinds(frame: pd.DataFrame) -> str:
    """The label that a table or plot of these rows must carry."""
    return "; ".join(dict.fromkeys(map(kind_label, frame["kind"], frame["indicative"])))


def mode_name(ranks_per_node: Any) -> str:
    return "SN" if ranks_per_node == 1 else f"VN{ranks_per_node}"


def benchmark_name(benchmark: str) -> str:
    return _SPELLINGS.get(benchmark, benchmark.upper())


def case_name(case: str) -> str:
    return _SPELLINGS.get(case, case.capitalize())


def quantity_name(row: Any) -> str:
    """Such as "PingPong 64 KB, within a node" or "CTH shaped4"."""
    if row.benchmark not in ("pallas", "streams"):
        case = benchmark_name(row.case) if row.benchmark == "hpcc" else row.case
        return f"{benchmark_name(row.benchmark)} {case}".strip()
    name = case_name(row.case)
    if not pd.isna(row.message_bytes):
        name += f" {size_name(row.message_bytes)}"
    path = {"within": ", within a node", "between": ", between nodes"}
    return name + path.get(getattr(row, "path", ""), "")


def size_name(size: float) -> str:
    for unit, name in ((KIBIBYTE**2, "MB"), (KIBIBYTE, "KB")):
        if size >= unit:
            return f"{size / unit:g} {name}"
    return f"{size:g} B"


def number(value: float) -> str:
    """Three significant digits, and never an exponent."""
    if pd.isna(value):
        return ABSENT
    if value == 0:
        return "0"
    decimals = SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(abs(value)))
    return f"{value:,.{max(decimals, 0)}f}"


def figure(value: float, kind: str) -> str:
    """A published figure keeps all its digits."""
    return f"{value:,g}" if kind == "published" and not pd.isna(value) else number(value)
