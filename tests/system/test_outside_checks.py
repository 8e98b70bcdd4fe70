"""The checks of programs that are not ours: those that we build, and those that a site installs."""

import pytest

from cnw import paths
from cnw.outside.installed import PACKAGES
from cnw.results.catalogue import HPCC_TESTS
from cnw.results.folders import run_folders
from cnw.results.reader import read_run
from conftest import PROGRAMS, run, slow
from simulated import EXACT_HANG_SECONDS, patient
from site_builds import site_program

pytestmark = patient

ON_CNW = ["--system", "qemu:cnw", "-p", "gp"]
LATENCY = ["osu", "-n", "test=latency"]


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """The prefix of every package, with nothing in it yet."""
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "runs"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    for package in PACKAGES.values():
        monkeypatch.setenv(package.variable, str(tmp_path / "my site"))
    return tmp_path / "my site"


def matrix(*words, **options):
    command = [paths.BIN / "cnw", "matrix", *ON_CNW, *words]
    return run(command, timeout=EXACT_HANG_SECONDS, **options)


def install_osu(folder, **options):
    return site_program(folder / "osu_latency", source=PROGRAMS / "site_osu.c", **options)


def test_an_absent_program_is_skipped_with_advice_and_never_passed():
    session = matrix("osu/ior/imb")
    assert session.returncode == 0, session.stdout + session.stderr
    assert session.stdout.splitlines()[-1] == "0 passed, 0 failed, 17 skipped"
    for package in PACKAGES.values():
        assert f"Skipped {package.name}: " in session.stdout
        assert f"set {package.variable} to its prefix" in session.stdout


@pytest.mark.slow
def test_a_required_program_fails_when_absent():
    session = matrix("ior/imb", "--require", "osu,imb")
    assert session.returncode == 1
    assert "imb is required, but IMB-MPI1 is not under" in session.stdout
    assert session.stdout.splitlines()[-1] == "0 passed, 3 failed, 8 skipped"


def test_only_the_sites_programs_can_be_required():
    session = matrix("--require", "osu,hpl")
    assert session.returncode == 1
    assert "'hpl' cannot be required; choose from osu, ior, imb" in session.stderr


@pytest.mark.parametrize("found_by", ["prefix", slow("PATH")])
def test_a_sites_build_runs_and_its_version_is_recorded(site, monkeypatch, found_by):
    program = install_osu(site / "libexec/osu-micro-benchmarks/mpi/pt2pt")
    if found_by == "PATH":
        monkeypatch.delenv("CNW_OSU_PREFIX")
        monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    session = matrix(*LATENCY)
    assert session.stdout.splitlines()[-1] == "1 passed, 0 failed, 0 skipped", session.stdout

    stored = read_run(*run_folders())
    assert list(stored.manifest["outside_programs"].values()) == [
        {"path": str(program), "version": "0.1"}
    ]
    assert list(stored.rows.query("case == 'latency'")["value"]) == [2.5] * 15


@pytest.mark.slow
def test_a_build_for_another_mpi_fails_and_says_so(site):
    install_osu(site / "bin", soname="libmpi.so.40")
    session = matrix(*LATENCY)
    assert session.returncode == 1
    assert "Open MPI" in session.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "complaint"),
    [({"LARGEST": "32768"}, "no result for latency of 65536 bytes"), ({"FIGURE": "-nan"}, "-nan")],
)
def test_a_table_that_is_short_or_spoilt_fails_and_gives_no_figures(site, settings, complaint):
    install_osu(site)
    session = matrix(*LATENCY, env=settings)
    assert session.returncode == 1
    assert complaint in session.stdout
    assert read_run(*run_folders()).rows.empty


@pytest.mark.slow
def test_real_netpipe_passes_in_every_pattern():
    session = matrix("npmpi")
    assert session.stdout.splitlines()[-1] == "4 passed, 0 failed, 0 skipped", session.stdout


@pytest.mark.slow
def test_real_hpcc_succeeds_on_a_mix_of_nodes():
    session = matrix("hpcc", "-n", "mode=mixed")
    assert session.returncode == 0, session.stdout
    stored = read_run(*run_folders())
    assert set(HPCC_TESTS) <= set(stored.rows["case"])
    (report,) = (stored.folder / "raw").glob("*.hpccoutf.txt")
    assert "\nSuccess=1\n" in report.read_text()
