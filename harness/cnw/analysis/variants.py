"""Tables in which one thing is varied: a proxy's method or flags, the machine, or the nodes."""

from typing import Any

import pandas as pd

from cnw.analysis import applications, labels, papers, views
from cnw.analysis.exhibits import Remark, Table, not_run
from cnw.analysis.grids import Contrast, as_gain, grid
from cnw.analysis.statistics import summarize

# For each check, the variants and what each is set against.
CHANGES = {
    "pop_options": {
        **dict.fromkeys(("chronopoulos-gear", "by-node", "both"), "plain"),
        "output-tmp": "output-shared",
    },
    "cam_options": {
        "alltoallv": "unbalanced",
        "point-to-point": "alltoallv",
        "half-stride-2": "half-stride-1",
    },
    "pop_flags": dict.fromkeys(("O2", "O3", "fast"), "O0"),
    "pstswm_flags": dict.fromkeys(("O2", "O3", "fast"), "O0"),
}
PUBLISHED = {
    ("pop_options", "both"): "throughput_gain",
    ("cam_options", "half-stride-2"): "stride2_gain",
    ("pstswm_flags", "fast"): "compiler_speedup",
}
# Of each benchmark of `generations` and `allocation`: the cases to show.
SHOWN = (
    "commtest/one-far-(?:uni|bi)directional-isend-(?:irecv|recv)|halo/smp-isend-irecv|pallas/.*|pop"
)


def methods(rows: pd.DataFrame, check: str, title: str) -> Table | Remark:
    """Of a check of CHANGES: a line for each variant, against the one that it changes."""
    summary = labels.by_kernel(
        summarize(applications.in_milliseconds(rows[rows["benchmark"] == check]))
    )
    parts = [
        summary[summary["case"] == case].assign(variant=variant, usual=usual, heading=heading)
        for variant, usual in CHANGES[check].items()
        for case, heading in ((usual, "Before, ms"), (variant, "After, ms"))
    ]
    chosen = pd.concat(parts, ignore_index=True)
    if chosen.empty:
        return not_run(check)
    return grid(
        check.replace("_", "-"),
        title,
        chosen,
        {"Change": lambda row: f"{row.usual} to {row.variant}", "Kernel": labels.configuration},
        lambda row: row.heading,
        ["Before, ms", "After, ms"],
        [Contrast("Speed-up", "After, ms", "Before, ms")],
        {"In 2007": lambda row: papers.quoted(PUBLISHED.get((check, row.variant), ""))},
    )


def contention(rows: pd.DataFrame) -> Table | Remark:
    summary = truncations(rows)
    if summary.empty:
        return not_run("pstswm_sizes")
    return grid(
        "pstswm-contention",
        "The PSTSWM proxy as one copy and as two on a node, in ms",
        summary,
        {"Truncation": lambda row: row.case.upper(), "Kernel": labels.configuration},
        views.mode,
        ["SN", "VN2"],
        [Contrast("Change in a copy's rate", "VN2", "SN", as_gain, views.unless_modelled(rows))],
        note="At T85 with 88 levels Worley lost "
        f"{papers.quoted('contention_loss', machine='jaguar-xt3')} on the XT3 and "
        f"{papers.quoted('contention_loss', machine='jaguar-xt4')} on the XT4 [published], to "
        "contention for memory.",
    )


def copies(rows: pd.DataFrame) -> Table | Remark:
    summary = summarize(rows[rows["benchmark"] == "copies"])
    if summary.empty:
        return Remark(
            "Not run yet: run `cnw reframe -r copies --system host`, on two cores or more."
        )
    cores = summary["ranks_per_node"].max()
    alone, crowded = "One copy", f"One of {cores} copies"
    return grid(
        "utilization-host",
        "Utilization of the host's real cores",
        summary,
        {"Program": lambda row: labels.benchmark_name(row.case), **_UNIT},
        lambda row: alone if row.ranks_per_node == 1 else crowded,
        [alone, crowded],
        [
            Contrast("Utilization", crowded, alone, lambda share: f"{100 * share:.0f}%"),
            Contrast("Cores used", crowded, alone, lambda share: f"{cores * share:.2f}"),
        ],
        note="The copies send no messages. Two threads of one core count as two cores.",
    )


def truncations(rows: pd.DataFrame) -> pd.DataFrame:
    """With the truncation as `x`."""
    totals = rows[(rows["benchmark"] == "pstswm_sizes") & rows["case"].str.fullmatch("t[0-9]+")]
    summary = labels.by_kernel(summarize(applications.in_milliseconds(totals)))
    return summary.assign(x=summary["case"].str[1:].astype(int)).sort_values("x", kind="stable")


def generations(rows: pd.DataFrame) -> Table | Remark:
    note = "The two kinds of node differ in the bandwidths of their NICs and their memory buses."
    return _settings(rows, "generations", "The XT4 against the XT3", ("xt3", "xt4"), note)


def allocation(rows: pd.DataFrame) -> Table | Remark:
    note = (
        "Vaughan and others saw bumps in CTH's times from scattered nodes, and give no figure. The "
        "model has the longer routes, and no other jobs to share them with."
    )
    return _settings(rows, "allocation", "Scattered nodes against compact", _PLACES, note)


_PLACES = ("compact", "scattered")


def _settings(
    rows: pd.DataFrame, check: str, title: str, settings: tuple[str, str], note: str
) -> Table | Remark:
    own = rows[(rows["benchmark"] == check) & (rows["metric"] == "time")]
    own = own[own["case"].str.fullmatch(f"[^/]*/(?:{SHOWN})")]
    own = pd.concat([own[own["unit"] != "s"], applications.in_milliseconds(own)])
    if own.empty:
        return not_run(check)
    summary = summarize(own)
    summary = summary.assign(test=summary["case"].str.partition("/")[2])
    size = summary["message_bytes"]
    sent = size.where(size > 0).groupby(summary["test"])
    ends = size.isna() | (size == sent.transform("min")) | (size == sent.transform("max"))
    summary = summary.assign(is_large=(size == sent.transform("max")).fillna(False))
    summary = summary[ends.fillna(False)].sort_values(["test", "message_bytes"], kind="stable")
    usual, other = settings
    return grid(
        check,
        title,
        summary,
        {"Test": lambda row: row.test, "Size": _size, "Kernel": labels.configuration, **_UNIT},
        lambda row: row.case.partition("/")[0],
        settings,
        [Contrast(f"{other}'s speed-up", other, usual)],
        {"In 2007": _published_ratio} if check == "generations" else None,
        note,
    )


_UNIT = {"Unit": views.unit}


def _size(row: Any) -> str:
    return "" if pd.isna(row.message_bytes) else labels.size_name(row.message_bytes)


def _published_ratio(row: Any) -> str:
    benchmark = row.test.partition("/")[0]
    way = next((f"-{each}" for each in ("bidirectional", "unidirectional") if each in row.test), "")
    quoted = papers.quoted("xt4_over_xt3", benchmark=benchmark, case=f"large{way}")
    return quoted if row.is_large else ""
