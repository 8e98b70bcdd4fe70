"""The report's tables of applications, scaling and methods, and the forms that a table takes."""

import csv
import io
from dataclasses import replace

import pandas as pd
import pytest

import made_up
from cnw.analysis import answers, applications, fidelity, overview, papers, scaling, variants
from cnw.results import shipped
from cnw.results.latest import read_latest
from cnw.results.reader import read_run
from cnw.results.schema import Measurement
from made_up import timed

SEEDS = range(1, 7)


def lines(table):
    return table.cells.values.tolist()


@pytest.fixture
def proxies(rows_of):
    """CTH is 25% faster on CNW and POP 20% slower. CTH takes twice as long on a full node."""
    return rows_of(
        made_up.with_node_model(timed("cth", 1)),
        timed("cth", 2, ranks_per_node=4),
        timed("cth", 2.5, ranks_per_node=4, pages="4k"),
        timed("cth", 1.6, ranks_per_node=4, portals="ap"),
        timed("cth", 2.5, "cnl", ranks_per_node=4, pages="4k"),
        timed("pop", 1, ranks_per_node=4),
        timed("pop", 0.8, "cnl", ranks_per_node=4, pages="4k"),
    )


def test_each_table_has_our_figures_their_ratio_and_the_papers(proxies):
    assert lines(applications.utilization(proxies))[0] == [
        *("CTH proxy", "CNW GP", "ms", "1,000", "not run", "2,000", "50%", "2.00", "2.83")
    ]
    assert [line[3:] for line in lines(applications.cnl_comparison(proxies))] == [
        ["1,000", "not run", "-", "1.05"],
        ["2,000", "2,500", "1.25", "1.18"],
        ["1,000", "800", "0.80", "1.01"],
    ]
    assert lines(applications.pages(proxies))[0][-4:] == ["2,000", "2,500", "80.0%", "103%"]
    assert lines(applications.portals(proxies))[0][-2:] == ["+25.0%", "-1% to 3.2%"]
    (means,) = lines(applications.mean_improvements(proxies))
    assert (means[3], means[5]) == ("+2.5%", "-20.0%")


def test_without_the_node_model_utilization_is_not_modelled(rows_of):
    rows = rows_of(timed("cth", 1), timed("cth", 1, ranks_per_node=4))
    table = applications.utilization(rows)
    assert lines(table)[0][-3:-1] == ["not modelled", "not modelled"]
    assert table.data["cores_used"].isna().all()
    assert "not modelled" in answers.answers(rows)[0].words
    assert "not modelled" in fidelity.utilization(rows)[0].words
    assert "without the node model" in overview.cautions(rows)[0].words


def test_fidelity_sets_each_prediction_beside_its_publication(rows_of):
    def job(check, case, value, unit="GB/s", **changes):
        figure = Measurement(case, "bandwidth", unit, "higher", value)
        return made_up.with_node_model(timed(check, 1, measurements=[figure], **changes))

    allreduce = Measurement("allreduce", "time", "us", "lower", 10, message_bytes=4)
    rows = rows_of(
        job("hpcc_large", "stream", 25.84),
        job("hpcc_large", "ptrans", 2),
        job("hpcc_large", "ptrans", 1.549, ranks_per_node=4),
        job("hpcc_large", "ptrans", 1.448, pages="4k"),
        timed("pallas", 1, "cnl", pages="4k", measurements=[allreduce]),
    )
    assert lines(fidelity.calibration(rows)) == [
        ["HPCC's STREAM in SN", "GB/s", "25.8", "25.84", "+0.0%"]
    ]
    table = fidelity.hpcc(rows)
    assert lines(table) == [
        ["VN4 to SN", "PTRANS", "77.5%", "77.5%", "+0.0%"],
        ["Small pages to large", "PTRANS", "72.4%", "36.2%", "+100.0%"],
    ]
    assert table.note.startswith("1 of 2 are within 20%")
    ((*_, ours, published, _),) = lines(fidelity.pallas_column(rows, "cnl"))
    then = papers.section(papers.PALLAS).query(
        "case == 'allreduce' and os == 'cnl' and message_bytes == 4"
    )
    assert (ours, float(published)) == ("10.0", then.query("ranks_per_node == 1")["value"].item())
    assert "Not run" in fidelity.pallas_column(rows, "CNW AP").words


@pytest.mark.parametrize(("sppm", "verdict"), [(1.1, "They do."), (1.6, "SPPM is below CTH.")])
def test_the_order_of_the_applications_is_judged(rows_of, sppm, verdict):
    slowdowns = {"partisn": 2, "s3d": 2, "sage": 2, "cth": 1.5, "lsms": 1, "vh1": 1, "sppm": sppm}
    jobs = [made_up.with_node_model(timed(name, 1)) for name in slowdowns]
    jobs += [timed(name, each, ranks_per_node=4) for name, each in slowdowns.items()]
    table, remark = fidelity.utilization(rows_of(*jobs))
    assert lines(table)[0][:2] == ["PARTISN", "50.0%"]
    assert remark.words.endswith(verdict)


def test_the_answers_name_the_loss_as_well_as_the_win(proxies):
    cores, lead = (each.text().replace("\n", " ") for each in answers.answers(proxies))
    assert "uses 2.00" in cores and "1.60 to 3.87 [published]" in cores
    for words in (
        "2.5% ahead",
        "+25.0% (CTH",
        "worst -20.0% (POP",
        "[simulated; n = 1]",
        "behind in 1",
    ):
        assert words in lead
    page = applications.cnl_comparison(proxies).html()
    assert page.count("figure ahead") == page.count("figure behind") == 1


def test_efficiency_and_gain_per_socket(rows_of):
    times = {("weak", 1): 1, ("weak", 4): 1.25, ("strong", 1): 4, ("strong", 2): 2.5}
    rows = rows_of(
        *(timed("cth_scaling", time, case=case, ranks=n) for (case, n), time in times.items())
    )
    strong, weak = lines(scaling.efficiency(rows))
    assert (strong[-2:], weak[-2:]) == (["80.0%", "-"], ["-", "80.0%"])
    assert lines(scaling.gain_per_socket(rows))[0][-3:] == ["+60.0%", "-", "20% to 30%"]


def test_a_method_is_set_against_the_one_that_it_changes(rows_of):
    rows = rows_of(timed("pop_options", 3, case="plain"), timed("pop_options", 2, case="both"))
    assert lines(variants.methods(rows, "pop_options", "POP"))[-1] == [
        *("plain to both", "CNW GP", "3,000", "2,000", "1.50", "1.6")
    ]


def test_a_figure_has_its_samples_interval_and_raw_output_in_every_form(rows_of):
    rows = rows_of(
        *(
            timed("cth", k * (1 + n / 100), os, seed=n)
            for n in SEEDS
            for os, k in (("cnw", 1), ("cnl", 2))
        )
    )
    table = applications.cnl_comparison(rows)
    assert f'href="raw-output/{rows["source"][0]}/cth-cnw.txt"' in table.html()
    assert "<small>1,010 to 1,060</small>" in table.html()
    for text in (table.markdown(), table.latex()):
        assert "1,035 (1,010 to 1,060)" in text and "n = 6, with 95" in text and "simulated" in text
    (row,) = csv.DictReader(io.StringIO(table.csv()))
    assert (row["verdict"], row["samples"]) == ("faster", "6")
    assert 1.8 < float(row["speedup_low"]) < 2 < float(row["speedup_high"]) < 2.2


def test_a_label_stays_text_in_every_form(rows_of):
    table = applications.cnl_comparison(rows_of(timed("cth", 1, r"=<b>|\input{x}&%")))
    assert "<b>" not in table.html()
    assert r"=\<b\>\|\\input{x}\&%" in table.markdown()
    assert r"\textbackslash{}input\{x\}\&\%" in table.latex()
    assert "'=<b>" in table.csv()


def test_the_run_that_is_shipped_opens_whole_and_names_no_machines_paths(monkeypatch):
    monkeypatch.delenv(shipped.VARIABLE)
    runs = [read_run(folder) for folder in shipped.folders()]
    assert all(run.manifest["clean"] for run in runs)
    assert all(job["passed"] for run in runs for job in run.manifest["jobs"])
    checks = {name for run in runs for name in run.rows["benchmark"]}
    assert checks >= set(applications.CHECKS) and not checks & {"osu", "ior", "imb"}
    files = (file for run in runs for file in run.folder.rglob("*") if file.is_file())
    assert not any(shipped.LOCAL_PATH.search(file.read_bytes()) for file in files)


def test_hpcc_beyond_the_caches_takes_the_place_of_the_small_one():
    rows = pd.DataFrame({"benchmark": ["hpcc", "cth", "hpcc_large"], "value": [1, 2, 3]})
    assert applications.with_large_hpcc(rows).to_numpy().tolist() == [["cth", 2], ["hpcc", 3]]
    assert applications.with_large_hpcc(rows[:2]).equals(rows[:2])


def test_the_shipped_run_fills_gaps_only_and_says_so(rows_of, tmp_path, monkeypatch):
    theirs = made_up.saved(timed("cth", 1), timed("pop", 1, streams=(b"/home/me/cnw/build/x", b"")))
    shipped.ship([theirs], archive := tmp_path / "shipped.tar.xz")
    monkeypatch.setattr(shipped, "ARCHIVE", archive)
    monkeypatch.delenv(shipped.VARIABLE)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "mine"))
    made_up.saved(timed("cth", 2))

    table = applications.cnl_comparison(read_latest(["cth", "pop"]).rows)
    assert [line[3] for line in lines(table)] == ["2,000", "1,000"]
    assert "[simulated, partly from the shipped run]" in table.text()
    assert "shipped" not in applications.cnl_comparison(read_latest(["cth"]).rows).text()
    (unpacked,) = shipped.folders()
    assert (unpacked / "raw" / "02-pop-cnw.out").read_text() == "build/x"


def test_a_run_of_the_host_displaces_no_other(rows_of):
    made_up.saved(made_up.job(made_up.streams(1)))
    made_up.saved(made_up.job(made_up.streams(2), "host", accelerator="none", oversubscribed=False))
    assert set(read_latest().rows["os"]) == {"cnw"}
    rows = read_latest(None, on_host=True).rows
    assert rows[["machine", "kind", "indicative"]].values.tolist()[0] == ["host", "measured", "no"]


def test_a_narrower_run_that_displaces_a_fuller_one_is_pointed_out(rows_of):
    fuller = made_up.saved(timed("pop", 1), timed("pop", 2, "cnl"), timed("cth", 1))
    made_up.saved(timed("pop", 1), timed("cth", 1))
    first, *_ = overview.sources(read_latest(None))
    assert first.words.startswith(f"The older run {fuller.name} has more cases of pop than")


def test_a_case_that_passed_when_tried_again_is_not_called_failed(rows_of):
    jobs = replace(timed("pop", 1), case="a", measurements=[]), replace(timed("pop", 1), case="a")
    _, warning = overview.describe(read_run(made_up.saved(*jobs)))
    assert warning.words.endswith("passed when tried again: 01-pop-cnw.")
