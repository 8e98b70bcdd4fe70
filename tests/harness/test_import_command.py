"""`cnw import`: its table, its exit status, and what it leaves alone."""

import csv
import io
import shutil
from pathlib import Path

import pytest

from cnw.importers import command
from cnw.results import schema
from cnw.results.sheets import read_sheet

OUTPUTS = Path(__file__).parents[1] / "outputs"
TABLE = Path("table.csv")


@pytest.fixture(autouse=True)
def _among_the_outputs(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(OUTPUTS, tmp_path / "outputs"))
    failed = Path("osu_latency.txt").read_text().replace("Pass", "Fail", 1)
    Path("failed.txt").write_text(failed)


@pytest.fixture
def run(capsys):
    """Return the exit status and the messages."""

    def imported(*arguments):
        try:
            status = command.main([*arguments, "--output", str(TABLE)])
        except SystemExit as ending:
            if isinstance(ending.code, str):
                return 1, capsys.readouterr().err + ending.code
            status = ending.code
        return status, capsys.readouterr().err

    return imported


def table():
    return list(csv.DictReader(io.StringIO(TABLE.read_text())))


def test_the_installed_command_reads_a_pipe_and_prints_the_table(cnw):
    result = cnw("import", "-", "--label", "os=linux", input=Path("hpcc.txt").read_text())
    first, *_ = rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert (result.returncode, len(rows)) == (0, 11)
    assert list(first) == [*schema.COLUMNS, "version", "import_format"]
    assert ",".join(first.values()).startswith(
        "standard input,hpcc,,hpcc,hpl,rate,GFLOP/s,higher,linux,,,4,,,17.5,,measured,no,"
    )
    assert (first["version"], first["import_format"]) == ("1.4.1", "1")


def test_labels_fill_and_add_columns_but_the_output_prevails(run):
    labels = ("--label=ranks=64", "--label=mpi=a=b, c", "--label=note=warm")
    assert run("osu_collectives.txt", *labels, "imb.txt", "osu_latency.txt")[0] == 0
    assert {(row["source"], row["ranks"], row["note"], row["mpi"]) for row in table()} == {
        ("osu_collectives.txt", "64", "warm", "a=b, c"),
        ("imb.txt", "2", "warm", "a=b, c"),
        ("imb.txt", "4", "warm", "a=b, c"),
        ("osu_latency.txt", "2", "MPI_CHAR; warm", "a=b, c"),
    }


def test_labels_and_names_of_files_stay_text(run):
    Path("hpcc.txt").rename(" =1+1\r\udce9")
    assert run(" =1+1\r\udce9", "--label", "machine=@SUM(A1)")[0] == 0
    assert (table()[0]["source"], table()[0]["machine"]) == (r"' =1+1\r\udce9", "'@SUM(A1)")
    assert read_sheet(TABLE, ["machine", "value"])[0] == (2, ["@SUM(A1)", "17.5"])


def test_sound_figures_are_written_beside_bad_files(run):
    status, said = run("failed.txt", "absent.txt", "README.md", ".", "hpcc.txt")
    assert status == command.INCOMPLETE_STATUS
    for message in (
        "failed.txt: line 5: validation failed",
        "absent.txt: No such file",
        "README.md: this is not the output",
        ".: Is a directory",
        "4 of 5 files had problems; wrote 17 rows",
    ):
        assert message in said
    assert {(row["source"], row["note"]) for row in table()} == {
        ("failed.txt", "MPI_CHAR; the output has problems"),
        ("hpcc.txt", ""),
    }


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["failed.txt", "hpcc.txt", "--strict"], 1, "nothing was written"),
        (["README.md"], 1, "nothing was written"),
        (["/dev/zero"], 1, "at most 64 MB"),
        (["hpcc.txt", "./hpcc.txt"], 2, "named twice"),
        (["hpcc.txt", str(TABLE)], 2, "one of the files to read"),
        (["hpcc.txt", "--label", "linux"], 2, "as os=linux"),
        (["hpcc.txt", "--label", "=cmd=1"], 2, "as os=linux"),
        (["hpcc.txt", "--label", "os=a\rb"], 2, "a line of text"),
        (["hpcc.txt", "--label", "value=1"], 2, "no label can set value"),
        (["hpcc.txt", "--label", "os=a", "--label", "OS=b"], 2, "given twice"),
        (["hpcc.txt", "--label", "kind=guessed"], 2, "measured or simulated"),
        (["hpcc.txt", "--label", "ranks=many"], 2, "a whole number"),
    ],
)
def test_a_refusal_leaves_the_old_table(run, arguments, status, message):
    TABLE.write_text("old")
    found, said = run(*arguments, "--overwrite")
    assert (found, TABLE.read_text()) == (status, "old")
    assert message in said


def test_another_table_is_replaced_only_when_asked(run):
    assert run("hpcc.txt")[0] == run("hpcc.txt")[0] == 0
    status, said = run("imb.txt")
    assert (status, table()[0]["benchmark"]) == (1, "hpcc")
    assert "add --overwrite" in said
    assert (run("imb.txt", "--overwrite")[0], table()[0]["benchmark"]) == (0, "imb")


def test_a_write_that_fails_leaves_the_old_table_and_no_draft(run, monkeypatch):
    def fill_the_disk(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    TABLE.write_text("old")
    before = set(Path().iterdir())
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert run("hpcc.txt", "--overwrite") == (
        1,
        f"cnw: cannot write {TABLE}: No space left on device",
    )
    assert (TABLE.read_text(), set(Path().iterdir())) == ("old", before)


def test_the_pattern_of_netpipes_file_can_be_named(run):
    assert run("netpipe_file.txt", "--netpipe", "streaming")[0] == 0
    assert {row["case"] for row in table()} == {"mpi-streaming"}
