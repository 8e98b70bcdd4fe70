"""The papers' two tables, and noise, as tidy frames. No ratio spans two origins or two kinds."""

import pandas as pd

from cnw.analysis.statistics import ORIGIN, QUANTITY, SETTING, median_of, summarize
from cnw.results.schema import CLOCK_CASE, QUIET_CASES

CORES = 4
LINUXES = ("cnl", "cnl-tuned")
FIGURES = ["value", "low", "high", "samples"]


def utilization(rows: pd.DataFrame) -> pd.DataFrame:
    """How much of each core the same ranks use when packed four to a node, against one.

    It is SN time / VN4 time, or VN4 rate / SN rate; `cores_used` is four times that.
    """
    summary = summarize(performance(rows))
    keys = [*ORIGIN, *QUANTITY, "os", "portals", "ranks"]

    def mode(ranks_per_node: int, name: str) -> pd.DataFrame:
        chosen = summary[summary["ranks_per_node"] == ranks_per_node]
        return chosen[[*keys, "value"]].rename(columns={"value": name})

    table = mode(1, "sn").merge(mode(2, "vn2"), "left", keys).merge(mode(CORES, "vn4"), on=keys)
    share = _advantage(table["better"], table["vn4"], table["sn"])
    return table.assign(utilization_percent=100 * share, cores_used=CORES * share)


def cnl_comparison(rows: pd.DataFrame) -> pd.DataFrame:
    """CNW, in each mode of Portals, against each Linux.

    `speedup` is Linux time / CNW time, or CNW rate / Linux rate. `overlap` says whether the two
    medians' intervals overlap, and is empty where there are no intervals.
    """
    summary = summarize(performance(rows))
    keys = [*ORIGIN, *QUANTITY, "ranks", "ranks_per_node"]
    cnw = summary.loc[summary["os"] == "cnw", [*keys, "path", "portals", *FIGURES]]
    linux = summary.loc[summary["os"].isin(LINUXES), [*keys, "os", *FIGURES]]
    table = cnw.merge(linux.rename(columns={"os": "linux"}), on=keys, suffixes=("_cnw", "_linux"))

    speedup = _advantage(table["better"], table["value_cnw"], table["value_linux"])
    apart = (table["low_cnw"] > table["high_linux"]) | (table["low_linux"] > table["high_cnw"])
    bounded = table["low_cnw"].notna() & table["low_linux"].notna()
    return table.assign(
        speedup=speedup,
        improvement_percent=100 * (speedup - 1),
        overlap=apart.map({True: "no", False: "yes"}).where(bounded, ""),
    )


def noise(rows: pd.DataFrame) -> pd.DataFrame:
    """Selfish's figures in peace, for each setting: the median of its jobs' figures.

    A job's are means over its ranks, which keep one noisy core in view.
    """
    figures = rows[rows["case"] == QUIET_CASES[0]]
    keys = ORIGIN + SETTING

    def over_ranks(metric: str, how: str) -> "pd.Series[float]":
        values = figures["value"].where(figures["metric"] == metric)
        jobs = values.groupby([figures[key] for key in (*keys, "seed")], dropna=False)
        combined: pd.Series[float] = jobs.agg(how)
        return combined

    columns = {
        "interrupts_per_s": over_ranks("interrupt_rate", "mean"),
        "most_interrupts_per_s": over_ranks("interrupt_rate", "max"),
        "detours_per_s": over_ranks("detour_rate", "mean"),
        "time_lost_percent": over_ranks("time_lost", "mean"),
        "longest_detour_ns": over_ranks("longest_detour", "max"),
        "loop_ns": over_ranks("loop_time", "mean"),
    }
    settings = pd.DataFrame(columns).groupby(keys)
    interval = settings.agg(**median_of("time_lost_percent"))
    table = settings.median().assign(
        longest_detour_ns=settings["longest_detour_ns"].max(),
        time_lost_low=interval["low"],
        time_lost_high=interval["high"],
        samples=interval["samples"],
    )
    return table.reset_index()


def noise_by_core(rows: pd.DataFrame) -> pd.DataFrame:
    """Detours a second on each core, in the fullest mode, in peace and under incoming messages."""
    rates = rows[(rows["metric"] == "detour_rate") & rows["core"].notna()]
    rates = rates[rates["ranks_per_node"] == rates["ranks_per_node"].max()]
    keys = [*ORIGIN, "case", *SETTING, "core"]
    jobs = rates.groupby([*keys, "seed"], dropna=False)[["value"]].mean()
    table: pd.DataFrame = jobs.groupby(keys).agg(**median_of("value"))
    return table.reset_index()


def pause_loss(rows: pd.DataFrame) -> pd.DataFrame:
    """For each kernel, what all its cores lost to the pause rule against its jobs' length."""
    kernel = [*(key for key in ORIGIN if key not in ("source", "table")), "os", "portals"]
    of_clock = rows[rows["case"] == CLOCK_CASE]
    jobs = of_clock.pivot_table("value", [*kernel, "source", "job"], "metric").reindex(
        columns=["simulated_time", "pause_loss"]
    )
    jobs["percent"] = 100 * jobs["pause_loss"] / jobs["simulated_time"]
    table = jobs.groupby(kernel).agg(
        jobs=("percent", "size"),
        simulated_ms=("simulated_time", "sum"),
        paused_ms=("pause_loss", "sum"),
        worst_job_percent=("percent", "max"),
    )
    return table.assign(percent=100 * table["paused_ms"] / table["simulated_ms"]).reset_index()


def performance(rows: pd.DataFrame) -> pd.DataFrame:
    """Noise is left out: a quiet kernel has none, and there is no ratio to nothing."""
    return rows[(rows["benchmark"] != "selfish") & (rows["case"] != CLOCK_CASE)]


def _advantage(
    better: "pd.Series[str]", first: "pd.Series[float]", second: "pd.Series[float]"
) -> "pd.Series[float]":
    """How many times better the first is than the second. NaN unless both are positive."""
    ratio = (first / second).where(better == "higher", second / first)
    return ratio.where((first > 0) & (second > 0))
