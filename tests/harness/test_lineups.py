"""The report's tables with a column for each kernel."""

from dataclasses import replace
from pathlib import Path

import pytest

import made_up
from cnw.analysis.lineups import exhibits
from cnw.checks.choices import Choices
from cnw.checks.session import Session
from cnw.results.catalogue import MIXED_NOTE
from cnw.results.schema import Measurement

pytestmark = pytest.mark.usefixtures("runs")


def job(check, measurements, os="cnw", **changes):
    return replace(
        made_up.simulated(made_up.streams(1), os),
        name=f"{check}-{os}",
        program=check,
        command=f"{check} -x",
        **{"measurements": measurements, "executable": Path("/site", check), **changes},
    )


def hpl(rate, note=""):
    return [Measurement("hpl", "rate", "GFLOP/s", "higher", rate, note=note)]


def test_sizes_of_page_and_a_mix_of_nodes_are_never_pooled():
    made_up.saved(
        job("hpcc", hpl(3), version="1.5.0"),
        job("hpcc", hpl(2), pages="4k"),
        job("hpcc", hpl(1), "cnl", pages="4k"),
        job("hpcc", hpl(5, MIXED_NOTE), ranks=6, ranks_per_node=2),
    )
    about, table = exhibits("hpcc", "HPCC", {"rate": "all"})
    assert about.words.startswith("Version 1.5.0. Run ")
    assert table.cells.to_dict("list") == {
        "Mode": ["SN, 4 ranks", "SN, 4 ranks", "mixed, 6 ranks"],
        "Case": ["hpl"] * 3,
        "Pages": ["2M", "4K", "2M"],
        "Figure": ["rate, GFLOP/s"] * 3,
        "CNW GP": ["3.00", "2.00", "5.00"],
        "cnl": ["not run", "1.00", "not run"],
    }


def test_each_kernels_usual_pages_share_a_line_and_the_csv_keeps_every_size():
    times = [Measurement("latency", "time", "us", "lower", size, size) for size in (4, 2048)]
    made_up.saved(job("osu", times), job("osu", times, "cnl", pages="4k"))
    _, table = exhibits("osu", "OSU", {"time": "largest"})
    assert table.cells.values.tolist() == [
        ["SN, 4 ranks", "latency", "2 KB", "time, us", "2,048", "2,048"]
    ]
    assert sorted(table.data["message_bytes"]) == [4, 4, 2048, 2048]


def test_only_the_checks_own_failures_are_named():
    made_up.saved(job("hpcc", hpl(3)), job("hpcc", [], "cnl"), job("osu", []))
    _, warning, _ = exhibits("hpcc", "HPCC", {"rate": "all"})
    assert warning.warning
    assert "give no figures: 02-hpcc-cnl." in warning.words


def test_a_run_that_failed_whole_is_not_hidden_by_an_older_one():
    made_up.saved(job("hpcc", hpl(3)))
    made_up.saved(job("hpcc", []))
    made_up.saved(job("osu", []))
    warning, _, table = exhibits("hpcc", "HPCC", {"rate": "all"})
    assert warning.warning and "Every job of hpcc failed" in warning.words
    assert table.cells["CNW GP"].tolist() == ["3.00"]
    assert "Every job of osu failed" in exhibits("osu", "OSU", {"time": "all"})[0].words


def test_a_collective_that_sends_nothing_is_not_shown():
    sizes = [(case, size) for case in ("bcast", "pingpong") for size in (0, 4, 64, 512)]
    made_up.saved(job("imb", [Measurement(case, "time", "us", "lower", 1, n) for case, n in sizes]))
    _, table = exhibits("imb", "IMB", {"time": "ends"})
    assert table.cells["Size"].tolist() == ["4 B", "512 B", "0 B", "512 B"]


def test_a_skipped_check_says_how_to_provide_its_program():
    session = Session(["-r"], Choices())
    session.add(job("hpcc", hpl(3)))
    session.absent["ior"] = "put it on PATH"
    session.save()
    assert [each.words for each in exhibits("ior", "IOR", {"bandwidth": "all"})] == [
        "Its latest run skipped ior: put it on PATH."
    ]
    assert "`cnw reframe -r osu`" in exhibits("osu", "OSU", {"time": "all"})[0].words
