"""`cnw report`, which runs the real notebooks."""

import re
import tempfile
from dataclasses import replace

import pandas as pd
import pytest

import made_up
from cnw.analysis import labels, overview
from cnw.report.notebooks import ReportError, execute
from cnw.results.reader import read_run
from conftest import slow


@pytest.fixture
def report(cnw, tmp_path, monkeypatch):
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "my runs"))
    folder = tmp_path / "my report"

    def written():
        result = cnw("report", "--output", folder, cwd=tmp_path)
        assert (result.returncode, result.stderr) == (0, "")
        page = (folder / "index.html").read_text()
        assert "<pre>" not in page, "a notebook printed a warning"
        return folder, page

    return written


@pytest.mark.slow
def test_with_no_runs_it_shows_the_papers_and_drops_an_older_reports_files(report, tmp_path):
    older = tmp_path / "my report"
    older.mkdir()
    (older / "index.html").write_text('<a class="exhibit-file" href="utilization.csv">')
    for name in ("utilization.csv", "mine.csv"):
        (older / name).touch()

    folder, page = report()
    assert "no results of ours yet" in page
    assert "Not run yet: run `cnw matrix` or `cnw reframe -r netpipe`." in page
    assert [(folder / name).exists() for name in ("utilization.csv", "mine.csv")] == [False, True]
    for name in ("published-utilization.csv", "published-cnl-comparison.csv"):
        assert set(pd.read_csv(folder / name)["kind"]) == {"published"}


@pytest.mark.parametrize(
    ("make_job", "clock", "label"),
    [slow(made_up.job, "wall", "measured, indicative"), (made_up.simulated, "exact", "simulated")],
)
def test_every_exhibit_of_a_run_is_labelled_and_text_stays_text(report, make_job, clock, label):
    failed = replace(make_job(made_up.streams(1)), name="<script>", measurements=[])
    earlier = made_up.saved(make_job(made_up.netpipe(2, 1000)))
    made_up.saved(
        failed,
        *(
            make_job(text, os, ranks_per_node=ranks_per_node)
            for os, time in (("cnw", 10), ("cnl", 30))
            for text in (made_up.pallas(time), made_up.selfish(time), made_up.selfish(50, 50))
            for ranks_per_node in (1, 4)
        ),
    )
    folder, page = report()

    assert "<script>" not in page
    assert "<mine>" not in page
    assert f"Run {earlier.name}: 1 job" in page
    assert "did not pass, and give no figures: 01-&lt;script&gt;" in page
    assert list(pd.read_csv(folder / "cnl-comparison.csv")["speedup"]) == [3] * 8
    assert list(pd.read_csv(folder / f"noise-{clock}.csv")["detours_per_s"]) == [100, 300] * 2
    for name in (f"side-by-side-{clock}", f"cores-{clock}", "cnl-comparison", "utilization"):
        assert labels.kinds(pd.read_csv(folder / f"{name}.csv")) == label
    for name in (
        "pallas-transfers",
        "noise-quiet",
        "noise-busy",
        "netpipe-latency",
        "netpipe-two-way",
    ):
        assert f"[{label}]" in (folder / f"{name}.svg").read_text()
    for words in ("lost to the pause rule", "With 1 seed there are no intervals", "&lt;mine&gt;"):
        assert (words in page) == (clock == "exact")

    kinds = re.findall(r'<caption>.*?"kind">(.*?)<', page)
    assert len(kinds) == page.count("<caption>") == len(list(folder.glob("*.csv")))
    for form in ("md", "tex"):
        assert len(list(folder.glob(f"*.{form}"))) == len(kinds)
    links = set(re.findall(r'href="(raw-output/.*?)"', page))
    assert links and all((folder / link).is_file() for link in links)
    assert set(kinds) == {label, "published", "projected", f"{label}; published"}


def test_an_unrepeatable_job_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path))
    folder = made_up.saved(made_up.simulated(made_up.streams(1), unrepeatable="it read a terminal"))
    warning = overview.describe(read_run(folder))[-1]
    assert warning.words == "Job 01-streams-cnw is unrepeatable: it read a terminal."


def test_a_notebook_has_no_names_of_the_last_and_its_failure_is_named(tmp_path):
    first, second = tmp_path / "first.py", tmp_path / "mine.py"
    first.write_text("# %%\nimport math\n")
    second.write_text("# %%\nmath.pi\n")
    with pytest.raises(ReportError, match=r"mine\.py failed: NameError: name 'math'"):
        execute([first, second], {})


def test_notebooks_run_where_temporary_paths_are_too_long_for_a_socket(tmp_path, monkeypatch):
    deep = tmp_path / ("deep" * 30)
    deep.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    notebook = tmp_path / "mine.py"
    notebook.write_text("# %%\nprint(6 * 7)\n")
    assert execute([notebook], {})[-1].outputs[0].text == "42\n"


def test_the_kernels_end_prints_nothing(tmp_path, capfd):
    notebook = tmp_path / "mine.py"
    notebook.write_text("# %%\nimport atexit, os\natexit.register(os.write, 2, b'last words')\n")
    execute([notebook], {})
    assert capfd.readouterr().err == ""


def test_a_missing_folder_of_runs_is_an_error(cnw, tmp_path):
    result = cnw("report", "--runs", tmp_path / "nowhere", "--output", tmp_path / "report")
    assert (result.returncode, result.stderr) == (
        1,
        f"cnw: there is no folder {tmp_path}/nowhere\n",
    )
