"""Real runs against a baseline: the guarded figures, a slowed kernel, and the nightly job."""

import shutil
import sys
from xml.etree import ElementTree

import pytest

from cnw import paths
from cnw.history import dashboard
from conftest import run
from made_up import at_commit
from simulated import EXACT_HANG_SECONDS, patient

pytestmark = patient

NULL_TRAP = ["oscost", "-S", "size=short", "--system", "qemu:cnw", "-p", "gp"]
DAWDLE = "\n    for (volatile int turn = 0; turn < 5; turn++) {}"


def test_the_guarded_figures_hold():
    result = run([sys.executable, "-m", "cnw.history.guard"], timeout=EXACT_HANG_SECONDS)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture
def slowed_kernel(tmp_path):
    """Its getppid takes a few instructions more."""
    tree, tools = tmp_path / "source", paths.PREFIX / "venv" / "bin"
    shutil.copytree(paths.SOURCE, tree, ignore=shutil.ignore_patterns("build*", ".*", "results"))
    file, start = tree / "os/personality/identity.c", "long sys_getppid(void)\n{"
    assert start in file.read_text()
    file.write_text(file.read_text().replace(start, start + DAWDLE))
    for command in (
        [tools / "meson", "setup", "build", f"-Dmpi_prefix={paths.MPI}"],
        [tools / "ninja", "-C", "build", "os/qk.elf"],
    ):
        built = run(
            command, cwd=tree, env={"NINJA": str(tools / "ninja")}, timeout=EXACT_HANG_SECONDS
        )
        assert built.returncode == 0, built.stdout
    return tree / "build/os/qk.elf"


@pytest.mark.slow
def test_the_nightly_job_catches_a_slowed_system_call_and_the_dashboard_shows_it(
    slowed_kernel, tmp_path
):
    folder = tmp_path / "my nights"

    def night(commit, *options):
        command = [paths.SOURCE / "scripts" / "nightly", folder, *NULL_TRAP, *options]
        result = run(command, timeout=EXACT_HANG_SECONDS)
        at_commit(max((folder / "runs").iterdir()), commit)
        return result

    assert "This run is the baseline." in night("first").stdout
    assert night("second").returncode == 0
    slowed = night("slowed", "-S", f"kernel={slowed_kernel}")
    print(slowed.stdout[slowed.stdout.index("regression:") :])
    assert slowed.returncode == 1
    failed = ElementTree.parse(folder / "regress.xml").findall("*/testcase[failure]")
    assert [case.get("name").split()[:2] for case in failed] == [["oscost", "null-trap"]]

    assert "oscost null-trap" in (folder / "dashboard.html").read_text()
    data = dashboard.gather(folder / "runs")
    worst, next_worst, *_ = data["series"]
    assert (worst["test"], next_worst["loss"]) == ("oscost null-trap time", 0)
    assert data["commits"][worst["levels"][-1].start]["commit"] == "slowed+"
