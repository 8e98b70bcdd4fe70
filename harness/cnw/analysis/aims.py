"""What CNW aims at, and what a run reached. The worst of an aim's cases stands for it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from cnw.analysis import arrangements, cells, labels, tables, views
from cnw.analysis.exhibits import Remark, Table, not_run
from cnw.analysis.statistics import ORIGIN, QUANTITY, summarize
from cnw.results.catalogue import PALLAS_TESTS, PROXIES, QUIET_CASES
from cnw.results.raw import check_of
from cnw.results.reader import Run

LINUXES = list(tables.LINUXES)
NOTE = (
    "A ratio is of median times, or the inverse of rates. It has no interval here, so one within "
    "about 1% of its aim may be chance. An aim is open while a case is missing or has failed."
)


class Aim(NamedTuple):
    words: str
    cases: Callable[[pd.DataFrame], pd.DataFrame]
    """With the figure `reached`, in each."""
    checks: Sequence[str]
    bound: float
    is_least: bool
    in_papers: str = ""
    needs: tuple[str, Sequence[object]] = ("reached", ())
    """A column, and the values that the cases must have in it between them."""


def table(rows: pd.DataFrame, runs: Sequence[Run] = ()) -> Table | Remark:
    """`runs` are those of the rows. They tell of the jobs that failed, which have none."""
    rows = rows[rows["kind"] == "simulated"]
    worst = [_worst(aim, rows, _failed_checks(rows, runs)) for aim in AIMS]
    if not any(map(len, worst)):
        return not_run("selfish/latencies/pallas/proxies/sharing/buffered")
    found = [next(each.itertuples(), None) for each in worst]
    shown = {
        "Figure": cells.column(aim.words for aim in AIMS),
        "Worst case": cells.column(_case(row) if row else "" for row in found),
        "Cases": cells.column(str(row.cases) if row else "" for row in found),
        "Aim": cells.column(f"{'≥' if aim.is_least else '≤'} {aim.bound:g}" for aim in AIMS),
        "Reached": cells.column(map(_reached, found)),
        "Met": cells.column(row.met if row else "" for row in found),
        "In the papers": cells.column(
            cells.Cell(aim.in_papers or labels.ABSENT).having(style="published") for aim in AIMS
        ),
    }
    data = pd.concat([each for each in worst if len(each)], ignore_index=True)
    note = NOTE
    if pd.notna(longest := _ap_against_gp(rows)["message_bytes"].max()):
        note += f" Pallas's messages are of up to {labels.size_name(longest)}."
    return Table("aims", "Aims", pd.DataFrame(shown), data, note, stubs=2)


def _failed_checks(rows: pd.DataFrame, runs: Sequence[Run]) -> set[str]:
    used = set(zip(rows["source"], rows["benchmark"], strict=True))
    failed = {
        (run.folder.name, check_of(str(job.get("name"))))
        for run in runs
        for job in run.manifest["jobs"]
        if not job.get("passed")
    }
    return {check for _, check in used & failed}


def _worst(aim: Aim, rows: pd.DataFrame, failed: set[str]) -> pd.DataFrame:
    cases = aim.cases(rows).dropna(subset="reached")
    worst = cases.sort_values("reached", ascending=aim.is_least, kind="stable").head(1)
    is_met = worst["reached"] >= aim.bound if aim.is_least else worst["reached"] <= aim.bound
    column, needed = aim.needs
    is_whole = set(needed) <= set(cases[column]) and failed.isdisjoint(aim.checks)
    met = is_met.map({True: "yes" if is_whole else "open", False: "no"})
    kept = [*ORIGIN, *QUANTITY, "ranks", "ranks_per_node", "job", "reached"]
    return worst[kept].assign(aim=aim.words, bound=aim.bound, met=met, cases=len(cases))


def _reached(row: Any) -> cells.Cell:
    if not row:
        return cells.absent("simulated")
    style = {"yes": "ahead", "no": "behind"}.get(row.met, "")
    return cells.Cell(f"{row.reached:.3f}").having(raw=(row.source, row.job), style=style)


def _case(row: Any) -> str:
    if row.benchmark in ("selfish", "latencies"):
        return ""
    if row.benchmark == "buffered":
        return f"{row.case.removeprefix('posix-')}, {labels.size_name(row.message_bytes)}"
    return f"{labels.quantity_name(row)}, {views.layout(row)}"


def _ratios(summary: pd.DataFrame, above: list[str], below: list[str]) -> pd.DataFrame:
    """Of each case that has every side: the best time of those above, over that of those below."""
    if "side" not in summary:
        summary = summary.assign(side=labels.configurations(summary))
    is_time = summary["better"] == "lower"
    costs = summary.assign(cost=summary["value"].where(is_time, 1 / summary["value"]))
    keys = [*(key for key in ORIGIN if key != "table"), *QUANTITY, "ranks", "ranks_per_node"]
    costs = costs[costs["side"].isin(above + below)]
    costs = costs[
        costs.groupby(keys, dropna=False)["side"].transform("nunique") == len(above + below)
    ]
    first, second = (
        costs[costs["side"].isin(sides)].sort_values("cost").drop_duplicates(keys)
        for sides in (above, below)
    )
    both = first.merge(second[[*keys, "cost"]], on=keys, suffixes=("", "_below"))
    return both.assign(reached=both["cost"] / both["cost_below"])


def _times(rows: pd.DataFrame, condition: str) -> pd.DataFrame:
    return summarize(tables.usual_pages(rows[rows["metric"] == "time"].query(condition)))


def _time_lost(rows: pd.DataFrame) -> pd.DataFrame:
    lost = rows.query("benchmark == 'selfish' and os == 'cnw' and metric == 'time_lost'")
    return lost[lost["case"] == QUIET_CASES[0]].rename(columns={"value": "reached"})


def _latency(test: str, size: int, side: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    condition = f"benchmark == 'latencies' and case == '{test}' and message_bytes == {size}"
    return lambda rows: _ratios(_times(rows, condition), ["cnl"], [side])


def _ap_against_gp(rows: pd.DataFrame) -> pd.DataFrame:
    condition = f"benchmark == 'pallas' and ranks_per_node == 1 and case in {PALLAS_TESTS}"
    return _ratios(_times(rows, condition), ["CNW AP"], ["CNW GP"])


def _proxies(linuxes: list[str]) -> Callable[[pd.DataFrame], pd.DataFrame]:
    condition = f"benchmark in {PROXIES} and case == ''"
    return lambda rows: _ratios(_times(rows, condition), ["CNW GP"], linuxes)


def _proxies_sharing(rows: pd.DataFrame) -> pd.DataFrame:
    summary = arrangements.times(rows, "sharing")
    proxies = summary[summary["benchmark"].isin(PROXIES)]
    return _ratios(proxies, [arrangements.WITH_SHM], LINUXES)


def _iobuf(rows: pd.DataFrame) -> pd.DataFrame:
    rates = summarize(rows.query("benchmark == 'buffered' and metric == 'bandwidth'"))
    return _ratios(rates, LINUXES, ["CNW GP"])


LATENCIES, EACH_PROXY = ["latencies"], ("benchmark", PROXIES)
AIMS = (
    Aim(
        "Time lost on any core, with no message arriving, %",
        _time_lost,
        ["selfish"],
        0,
        False,
        "10 ticks/s",
        ("core", [0]),
    ),
    Aim(
        "MPI latency between nodes, cnl / GP",
        _latency("pingpong", 0, "CNW GP"),
        LATENCIES,
        1.5,
        True,
        "1.43",
    ),
    Aim("The same, cnl / AP", _latency("pingpong", 0, "CNW AP"), LATENCIES, 2, True, "1.62"),
    Aim(
        "Allreduce of 8 B on 16 ranks, cnl / AP",
        _latency("allreduce", 8, "CNW AP"),
        LATENCIES,
        2,
        True,
        "0.95",
    ),
    Aim(
        "Pallas in SN, AP / GP",
        _ap_against_gp,
        ["pallas"],
        1.05,
        False,
        "1.33",
        ("case", PALLAS_TESTS),
    ),
    Aim("A proxy, GP / cnl", _proxies(["cnl"]), PROXIES, 1.01, False, "1.01", EACH_PROXY),
    Aim("The same, GP / the better Linux", _proxies(LINUXES), PROXIES, 1.01, False, "", EACH_PROXY),
    Aim(
        "The same on a full node, with -shm",
        _proxies_sharing,
        ["sharing", *PROXIES],
        1.01,
        False,
        "",
        EACH_PROXY,
    ),
    Aim(
        "Small transfers with iobuf, the better Linux / GP",
        _iobuf,
        ["buffered"],
        1,
        True,
        "below 1",
    ),
)
CHECKS = sorted({check for aim in AIMS for check in aim.checks})
