"""The kernels with shared memory for CNW, and with a core to spare for each."""

from typing import Any

import pandas as pd

from cnw.analysis import applications, labels, tables, views
from cnw.analysis.exhibits import Remark, Table, not_run
from cnw.analysis.grids import Contrast, grid
from cnw.analysis.statistics import summarize
from cnw.results.catalogue import PROXIES, SHARING

WITH_SHM = "CNW -shm"
SIDES = ("CNW GP", WITH_SHM, "cnl", "cnl-tuned")
SHOWN_BYTES = {"pingpong": (0, 65536), "allreduce": (256,), "alltoall": (65536,)}


def times(rows: pd.DataFrame, check: str) -> pd.DataFrame:
    """A check's figures as if they were each benchmark's own, summarized, with their `side`."""
    own = rows[(rows["benchmark"] == check) & rows["case"].str.contains("/")]
    names = own["case"].str.extract("(?P<setting>[^/]*)/(?P<benchmark>[^/]*)/?(?P<case>.*)")
    own = own.assign(benchmark=names["benchmark"], case=names["case"])
    usual = own[names["setting"] != SHARING]
    if check == "sharing":  # which leaves those to the proxies' own checks
        full = rows[rows["benchmark"].isin(PROXIES)].query("ranks == 4 and ranks_per_node == 4")
        usual = pd.concat([usual, tables.usual_pages(full)])
    without, shared = (_shown(each) for each in (usual, own[names["setting"] == SHARING]))
    sides = [without.assign(side=labels.configurations(without)), shared.assign(side=WITH_SHM)]
    return pd.concat(sides, ignore_index=True)


def table(rows: pd.DataFrame, check: str, title: str) -> Table | Remark:
    if not (rows["benchmark"] == check).any():
        return not_run("sharing/proxies" if check == "sharing" else check)
    return grid(
        check.replace("_", "-"),
        title,
        times(rows, check),
        {"Test": _test, "Unit": views.unit},
        lambda row: row.side,
        SIDES,
        [
            Contrast("GP:cnl", "CNW GP", "cnl"),
            Contrast("GP:tuned", "CNW GP", "cnl-tuned"),
            Contrast("-shm:tuned", WITH_SHM, "cnl-tuned"),
        ],
        note="Four ranks on one node, in GP.",
    )


def _shown(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[(rows["portals"] == "gp") & (rows["metric"] == "time")]
    tests = zip(rows["case"], rows["message_bytes"].fillna(-1), strict=True)
    is_shown = pd.Series([size in SHOWN_BYTES.get(case, ()) for case, size in tests], dtype=bool)
    return summarize(pd.concat([rows[is_shown.to_numpy()], applications.totals(rows)]))


def _test(row: Any) -> str:
    return labels.quantity_name(row).removesuffix(", within a node")
