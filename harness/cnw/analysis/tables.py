"""The papers' two tables, and noise, as tidy frames. No ratio spans two origins or two kinds."""

from typing import Any

import pandas as pd

from cnw.analysis import ratios
from cnw.analysis.statistics import ORIGIN, QUANTITY, SETTING, medians, summarize
from cnw.results.catalogue import QUIET_CASES
from cnw.results.schema import CLOCK_CASE, NODE_MODEL

CORES = 4
LINUXES = ("cnl", "cnl-tuned")
ORNL_APPLICATIONS = ("gtc", "lsms", "pop", "s3d")
FIGURES = ["value", "low", "high", "samples", "job", "draws"]
NOISE = {
    "interrupts_per_s": ("interrupt_rate", "mean"),
    "most_interrupts_per_s": ("interrupt_rate", "max"),
    "detours_per_s": ("detour_rate", "mean"),
    "time_lost_percent": ("time_lost", "mean"),
    "longest_detour_ns": ("longest_detour", "max"),
    "loop_ns": ("loop_time", "mean"),
}


def utilization(rows: pd.DataFrame) -> pd.DataFrame:
    """How much of each core the same ranks use when packed four to a node, against one.

    It is SN time / VN4 time, or VN4 rate / SN rate; `cores_used` is four times that. Both are
    missing for a simulated run without the node model.
    """
    summary = summarize(performance(rows))
    keys = [*ORIGIN, *QUANTITY, "os", "portals", "pages", "ranks"]

    def mode(ranks_per_node: int, name: str) -> pd.DataFrame:
        chosen = summary.loc[summary["ranks_per_node"] == ranks_per_node, [*keys, *FIGURES]]
        return chosen.rename(columns={each: f"{each}_{name}" for each in FIGURES})

    table = mode(1, "sn").merge(mode(2, "vn2"), "left", keys).merge(mode(CORES, "vn4"), on=keys)
    share = _advantages(table.assign(ranks_per_node=CORES), "vn4", "sn")
    is_modelled = ~table["source"].isin(unmodelled_runs(rows))
    share = share[["value", "low", "high"]].where(is_modelled, axis=0)
    is_rate = table["better"] == "higher"
    halfway = (table["value_vn2"] / table["value_sn"]) ** is_rate.map({True: 1, False: -1})
    return table.rename(columns={f"value_{name}": name for name in ("sn", "vn2", "vn4")}).assign(
        vn2_percent=100 * halfway.where(is_modelled),
        utilization_percent=100 * share["value"],
        cores_used=CORES * share["value"],
        cores_used_low=CORES * share["low"],
        cores_used_high=CORES * share["high"],
        samples=table[["samples_sn", "samples_vn4"]].min(axis=1),
    )


def cnl_comparison(rows: pd.DataFrame) -> pd.DataFrame:
    """CNW, in each mode of Portals, against each Linux, each with its usual pages.

    `speedup` is Linux time / CNW time, or CNW rate / Linux rate. The `verdict` on CNW is empty
    where there is no interval.
    """
    summary = summarize(usual_pages(performance(rows)))
    keys = [*ORIGIN, *QUANTITY, "ranks", "ranks_per_node"]
    cnw = summary.loc[summary["os"] == "cnw", [*keys, "path", "portals", *FIGURES]]
    linux = summary.loc[summary["os"].isin(LINUXES), [*keys, "os", *FIGURES]]
    table = cnw.merge(linux.rename(columns={"os": "linux"}), on=keys, suffixes=("_cnw", "_linux"))
    speedup = _advantages(table, "cnw", "linux")
    return table.assign(
        speedup=speedup["value"],
        speedup_low=speedup["low"],
        speedup_high=speedup["high"],
        improvement_percent=100 * (speedup["value"] - 1),
        samples=table[["samples_cnw", "samples_linux"]].min(axis=1),
        verdict=speedup["verdict"],
    )


def applications(pairs: pd.DataFrame, only_ornl: bool = False) -> pd.DataFrame:
    names = pairs["benchmark"]
    return pairs[names.isin(ORNL_APPLICATIONS) if only_ornl else names != "hpcc"]


def mean_improvements(pairs: pd.DataFrame) -> pd.DataFrame:
    """From `cnl_comparison`: the papers' arithmetic means, of all and of ORNL's applications."""
    keys = ["kind", "indicative", "linux", "portals", "ranks", "ranks_per_node"]
    columns = {"speedup": "percent", "speedup_low": "low", "speedup_high": "high"}
    everything = applications(pairs).groupby(keys)
    table = everything.agg(
        applications=("benchmark", "nunique"), samples=("samples", "min"), source=("source", "max")
    )
    for name, groups in (("all", everything), ("ornl", applications(pairs, True).groupby(keys))):
        means = groups[list(columns)].mean(skipna=False).rename(columns=columns)
        table = table.join((100 * (means - 1)).add_prefix(f"{name}_"))
    return table.reset_index()


def noise(rows: pd.DataFrame) -> pd.DataFrame:
    """Selfish's figures in peace, for each setting: the median of its jobs' figures.

    A job's are means or maxima over its ranks, which keep one noisy core in view.
    """
    figures = rows[rows["case"] == QUIET_CASES[0]]
    keys = ORIGIN + SETTING
    by_job = [figures[key] for key in (*keys, "job")]
    table = pd.DataFrame()
    for name, (metric, how) in NOISE.items():
        values = figures["value"].where(figures["metric"] == metric)
        found = medians(values.groupby(by_job).agg(how).reset_index(), keys)
        table = table if len(table.columns) else found[[*keys, "job", "samples"]]
        table = table.assign(
            **{name: found["value"], f"{name}_low": found["low"], f"{name}_high": found["high"]}
        )
    return table


def noise_by_core(rows: pd.DataFrame) -> pd.DataFrame:
    """Detours a second on each core, in the fullest mode, in peace and under incoming messages."""
    rates = rows[(rows["metric"] == "detour_rate") & rows["core"].notna()]
    rates = rates[rates["ranks_per_node"] == rates["ranks_per_node"].max()]
    keys = [*ORIGIN, "case", *SETTING, "core"]
    return medians(rates.groupby([*keys, "job"])[["value"]].mean().reset_index(), keys)


def pause_loss(rows: pd.DataFrame) -> pd.DataFrame:
    """For each kernel, what all its cores lost to the pause rule against its jobs' length."""
    kernel = [*(key for key in ORIGIN if key not in ("source", "table")), "os", "portals"]
    of_clock = rows[rows["case"] == CLOCK_CASE]
    jobs = of_clock.pivot_table("value", [*kernel, "source", "job"], "metric").reindex(
        columns=["simulated_time", "pause_loss"]
    )
    jobs["percent"] = 100 * jobs["pause_loss"] / jobs["simulated_time"]
    table = (
        jobs.reset_index()
        .groupby(kernel)
        .agg(
            jobs=("percent", "size"),
            source=("source", "max"),
            simulated_ms=("simulated_time", "sum"),
            paused_ms=("pause_loss", "sum"),
            worst_job_percent=("percent", "max"),
        )
    )
    return table.assign(percent=100 * table["paused_ms"] / table["simulated_ms"]).reset_index()


def performance(rows: pd.DataFrame) -> pd.DataFrame:
    """Noise is left out: a quiet kernel has none, and there is no ratio to nothing."""
    return rows[(rows["benchmark"] != "selfish") & (rows["case"] != CLOCK_CASE)]


def modelled(rows: pd.DataFrame) -> pd.DataFrame:
    """Those of the runs that had the node model."""
    return rows[rows["source"].isin(rows.loc[rows["metric"] == NODE_MODEL, "source"])]


def unmodelled_runs(rows: pd.DataFrame) -> set[str]:
    """The simulated ones whose cores had no memory to contend for."""
    return set(rows.loc[rows["kind"] == "simulated", "source"]) - set(modelled(rows)["source"])


def usual_pages(rows: pd.DataFrame) -> pd.DataFrame:
    """Small ones on cnl, which has no others, and large ones elsewhere."""
    return rows[(rows["pages"] != "4k") | ~rows["os"].isin(["cnw", "cnl-tuned"])]


def _advantages(table: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """How many times better each row's draws of one suffix are than those of another."""

    def compared(row: Any) -> tuple[float, float, float, str]:
        draws = getattr(row, f"draws_{first}"), getattr(row, f"draws_{second}")
        ratio = ratios.advantage(*draws, row.better, ratios.quantum_error(row))
        return *ratio, "" if pd.isna(ratio.low) else ratio.verdict().value

    found = pd.DataFrame(map(compared, table.itertuples()), table.index, [*_BOUNDED, "verdict"])
    return found.astype(dict.fromkeys(_BOUNDED, float))


_BOUNDED = ratios.Ratio._fields
