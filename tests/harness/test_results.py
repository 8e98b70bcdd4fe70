"""Storing runs and reading them back."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import made_up
from cnw.analysis import overview
from cnw.results import folders, schema
from cnw.results.latest import read_latest
from cnw.results.reader import read_published, read_run
from cnw.results.schema import ResultsError
from cnw.results.sheets import read_sheet, to_csv
from cnw.results.simulation import read_simulation

pytestmark = pytest.mark.usefixtures("runs")


@pytest.fixture
def folder():
    return made_up.saved(made_up.job(made_up.streams(500)), made_up.job(made_up.selfish(2)))


def test_a_run_extends_the_published_columns_and_keeps_its_raw_output(folder):
    published_heading = (folders.PUBLISHED / "measurements.csv").read_text().splitlines()[0]
    assert (folder / "measurements.csv").read_text().startswith(f"{published_heading},kind,")
    rows = read_run(folder).rows
    assert rows.dtypes.equals(read_published().dtypes)
    assert (rows["value"][0], rows["source"][0]) == (500, folder.name)
    assert (folder / "raw" / f"{rows['job'][0]}.out").read_text() == made_up.streams(500)


@pytest.mark.parametrize(
    ("machine", "label"),
    [
        ({"accelerator": "tcg", "oversubscribed": False}, ("measured", "yes")),
        ({"accelerator": "kvm", "oversubscribed": True}, ("measured", "yes")),
        ({"accelerator": "kvm", "oversubscribed": False}, ("measured", "no")),
        ({"clock": "exact"}, ("simulated", "no")),
    ],
)
def test_every_row_says_what_kind_of_figure_it_is(machine, label):
    rows = read_run(made_up.saved(made_up.job(made_up.streams(1), **machine))).rows
    assert set(zip(rows["kind"], rows["indicative"], strict=True)) == {label}


def test_a_run_of_format_1_still_opens(folder):
    expected = read_run(folder).rows.assign(core=None, seed=None)
    table, manifest = folder / "measurements.csv", folder / "manifest.json"
    lines = (line.rsplit(",", 2)[0] for line in table.read_text().splitlines())
    table.write_text("\n".join(lines))
    assert table.read_text().splitlines()[0].endswith(",rank,sample,start_ns")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 1}))

    old = read_run(folder)
    assert_frame_equal(old.rows, expected.astype({"core": "Int64", "seed": "Int64"}))
    assert [table.name for table in overview.headlines(old.rows)] == [
        "noise-wall",
        "side-by-side-wall",
    ]


@pytest.mark.parametrize(
    ("ending", "unrepeatable"),
    [("", None), ("; unrepeatable: it read a terminal", "it read a terminal")],
)
def test_yods_closing_line_is_read_among_a_jobs_own_errors(ending, unrepeatable):
    line = "yod: simulated {} ms on my; file.toml with seed 7; 0.001200 ms lost to the pause rule"
    errors = f"{line.format(1.0)}\nunfinished {line.format(12.5)}{ending}\n"
    assert read_simulation(b"\xff\n" + errors.encode()) == (7, 12.5, 0.0012, unrepeatable)
    assert read_simulation(b"yod: no such program\n") is None


def test_a_run_that_cannot_be_finished_leaves_nothing():
    with pytest.raises(OSError):
        folders.write_run("name", {}, [], {"fine.out": b"", "no/such/folder.out": b""})
    assert not list(folders.runs_folder().iterdir())


def test_each_benchmark_comes_from_the_last_run_that_has_it(folder):
    newer = made_up.saved(made_up.job(made_up.streams(900)))
    damaged = made_up.saved(made_up.job(made_up.streams(1)))
    (damaged / "manifest.json").unlink()
    latest = read_latest()
    sources = latest.rows.groupby("benchmark")["source"].agg(set).to_dict()
    assert sources == {"streams": {newer.name}, "selfish": {folder.name}}
    (why,) = latest.unreadable
    assert damaged.name in why


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\n\n,,,\n").encode(),
        lambda text: text.replace(",", ";").encode(),
        lambda text: text.replace(",cnw,gp,", ",CNW,Gp,").encode(),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: ("My results\n" + text.replace("source,", "Source ,")).encode(),
    ],
)
def test_a_table_that_has_been_through_a_spreadsheet_reads_the_same(folder, resave):
    clean = read_run(folder).rows
    path = folder / "measurements.csv"
    path.write_bytes(resave(path.read_text()))
    assert_frame_equal(read_run(folder).rows, clean)


@pytest.mark.parametrize(
    ("file", "damage", "complaint"),
    [
        ("manifest.json", lambda text: text[:40], "is not JSON"),
        ("manifest.json", lambda _: "[]", "is not a run's manifest"),
        ("manifest.json", lambda _: json.dumps({"format": 7}), "has format 7"),
        ("manifest.json", lambda text: text.replace('"jobs"', '"j"'), "'jobs' is missing"),
        ("measurements.csv", lambda _: "", "has no heading line"),
        ("measurements.csv", lambda text: text.replace("unit", "u"), "lacks these columns: unit"),
        ("measurements.csv", lambda text: text.replace("500.0", "x"), "line 2: value is 'x'"),
        ("measurements.csv", lambda text: text.replace("500.0", '"5,0"'), "value is '5,0'"),
        ("measurements.csv", lambda text: text.replace(",4,1,", ",4.5,1,"), "ranks is '4.5'"),
        ("measurements.csv", lambda text: text.replace("measured", "felt"), "kind is 'felt'"),
        ("measurements.csv", lambda text: text[:-40], r"line 11: \d+ cells under 25 headings"),
        ("measurements.csv", lambda text: text[: text.rindex("\n", 0, -1)], "the run wrote 10"),
    ],
)
def test_damage_is_named(folder, file, damage, complaint):
    path = folder / file
    path.write_text(damage(path.read_text()))
    with pytest.raises(ResultsError, match=complaint) as caught:
        read_run(folder)
    assert str(path) in str(caught.value)


def test_text_is_never_a_formula():
    assert to_csv(["a", "b"], [["=1+1", -2]]) == "a,b\n'=1+1,-2\n"


@given(text=st.text("=+-@'\",;a\n ", max_size=6).map(str.strip))
def test_text_survives_the_round_trip(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / schema.MEASUREMENTS
    path.write_text(to_csv(["a", "b"], [["x", text]]))
    ((_, cells),) = read_sheet(path, ["b"])
    assert cells == [text]
