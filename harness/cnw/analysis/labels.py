"""How things are named and numbers are written, alike in the terminal, the page and the plots."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from cnw.analysis.statistics import FEWEST_SAMPLES
from cnw.results.catalogue import PROXIES
from cnw.results.schema import SHIPPED_PREFIX, kind_label

KIBIBYTE = 1024
SECONDS_PER_MINUTE = 60
SIGNIFICANT_DIGITS = 3
ABSENT = "-"

CONFIGURATIONS = {
    ("cnw", "gp"): "CNW GP",
    ("cnw", "ap"): "CNW AP",
    ("cnl", "gp"): "cnl",
    ("cnl-tuned", "gp"): "cnl-tuned",
    ("host", "none"): "host",
}
_SPELLINGS = {name.lower(): name for name in ("PingPong", "PingPing", "RandomAccess", "Pronto3D")}


def configuration_of(os: str, portals: str) -> str:
    """A paper may not say which mode of Portals it used."""
    return CONFIGURATIONS.get((os, portals), f"{os.replace('cnw', 'CNW')} {portals}".strip())


def configuration(row: Any) -> str:
    return configuration_of(row.os, row.portals)


def configurations(frame: pd.DataFrame) -> "pd.Series[str]":
    return pd.Series(map(configuration_of, frame["os"], frame["portals"]), frame.index, dtype=str)


def in_usual_order(names: "pd.Series[str]") -> list[str]:
    present = dict.fromkeys(names)
    return [name for name in dict.fromkeys([*CONFIGURATIONS.values(), *present]) if name in present]


def by_kernel(frame: pd.DataFrame) -> pd.DataFrame:
    kernels = configurations(frame)
    order = kernels.map(in_usual_order(kernels).index)
    return frame.loc[order.sort_values(kind="stable").index]


def kinds(frame: pd.DataFrame) -> str:
    """The label that a table or plot of these rows must carry."""
    pairs = frame[["kind", "indicative"]].drop_duplicates()
    label = "; ".join(dict.fromkeys(map(kind_label, pairs["kind"], pairs["indicative"])))
    shipped = [source.startswith(SHIPPED_PREFIX) for source in runs_of(frame)]
    if not any(shipped):
        return label
    return f"{label}, {'' if all(shipped) else 'partly '}from the shipped run"


def runs_of(frame: pd.DataFrame) -> list[str]:
    ours = frame.loc[frame["kind"] != "published"]
    return sorted(set(ours["source"].dropna())) if "source" in frame else []


def basis(summary: pd.DataFrame) -> str:
    """A plot's label: the kind, and the samples behind each point."""
    counts = summary.loc[summary["kind"] != "published", "samples"].tolist()
    return f"[{kinds(summary)}] {sample_counts(counts)}".strip()


def sample_counts(counts: Sequence[int]) -> str:
    if not counts:
        return ""
    least, most = min(counts), max(counts)
    size = f"n = {least}" if least == most else f"n = {least} to {most}"
    if most < FEWEST_SAMPLES:
        return f"{size}, too few for intervals"
    return f"{size}, with 95% intervals{'' if least >= FEWEST_SAMPLES else ' from n = 6'}"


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
        is_proxy = row.benchmark in PROXIES and row.kind != "published"
        return f"{benchmark_name(row.benchmark)}{' proxy' * is_proxy} {case}".strip()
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


def number(value: float, digits: int = SIGNIFICANT_DIGITS) -> str:
    """With so many significant digits, and never an exponent."""
    if pd.isna(value):
        return ABSENT
    if value == 0:
        return "0"
    decimals = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{value:,.{max(decimals, 0)}f}"


def duration(seconds: float) -> str:
    """Of a wait, no more exactly than anyone wants it."""
    minutes = round(seconds / SECONDS_PER_MINUTE)
    if seconds < 2 * SECONDS_PER_MINUTE:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 120 else f"{minutes / 60:.1f} h"


def figure(value: float, kind: str) -> str:
    """A published figure keeps all its digits."""
    return f"{value:,g}" if kind == "published" and not pd.isna(value) else number(value)
