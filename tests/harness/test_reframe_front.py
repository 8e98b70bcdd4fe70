"""The `reframe` command, as far as it goes without booting a node."""

import itertools
import re

import pytest

from cnw import paths, reframe_front
from cnw.checks import machines
from cnw.checks.choices import Choices, split_choices
from cnw.errors import MachineError, UsageError
from cnw.machine import Spec
from cnw.reframe_front import split_names
from conftest import run, slow


@pytest.fixture
def reframe(tmp_path):
    def call(*arguments, runs=tmp_path / "runs"):
        environment = {"CNW_RUNS_DIR": str(runs), "TMPDIR": str(tmp_path)}
        return run([paths.BIN / "reframe", *arguments], cwd=tmp_path, env=environment)

    return call


@pytest.mark.parametrize(
    ("typed", "names", "options"),
    [
        ("-r selfish", "selfish", "-r"),
        ("-r selfish/pallas/streams", "selfish pallas streams", "-r"),
        ("pallas streams/ -rv", "pallas streams", "-rv"),
        ("-r -S size=short pallas", "pallas", "-r -S size=short"),
        ("-r --system=qemu:cnl pallas", "pallas", "-r --system=qemu:cnl"),
        ("-r -n selfish -x pallas", "", "-r -n selfish -x pallas"),
        ("-l C selfish", "selfish", "-l C"),
        ("-r --performance-report streams", "streams", "-r --performance-report"),
    ],
)
def test_names_are_told_from_options_and_their_values(typed, names, options):
    assert split_names(typed.split()) == (names.split(), options.split())


@pytest.mark.parametrize(
    ("typed", "choices", "others"),
    [
        ("-r -S size=short", Choices("exact", "xt4", 1), "-r -S size=short"),
        ("-S clock=wall -r pallas", Choices("wall"), "-r pallas"),
        ("-Sseeds=2 --setvar seeds=6 --setvar=machine=xt3", Choices("exact", "xt3", 6), ""),
        ("-n seeds=3", Choices(), "-n seeds=3"),
    ],
)
def test_the_sessions_choices_are_taken_from_among_the_options(typed, choices, others):
    assert split_choices(typed.split()) == (choices, others.split())


@pytest.mark.slow
def test_the_wall_clocks_matrix_has_40_cases_and_visits_each_machine_once(reframe):
    session = reframe("--dry-run", "selfish/pallas/streams", "-S", "clock=wall", "--nocolor")
    assert session.returncode == 0, session.stdout
    visited = re.findall(r"OK \].*@qemu:([\w-]+)\+", session.stdout)
    cases = [(machine, len(list(group))) for machine, group in itertools.groupby(visited)]
    assert cases == [("cnw", 20), ("cnl", 10), ("cnl-tuned", 10)]


@pytest.mark.slow
def test_there_is_a_case_for_each_seed_and_each_mode_that_the_machine_has_cores_for(reframe):
    session = reframe("-l", "selfish", "-S", "machine=redstorm", "-S", "seeds=2")
    cases = re.findall(r"%mode=(\w+) %seed=(\d) %network=(\w+)", session.stdout)
    kinds = ("SN", "quiet"), ("VN2", "busy"), ("VN2", "quiet")
    assert sorted(cases) == sorted((mode, seed, net) for mode, net in kinds for seed in "12")


def test_names_and_reframes_own_filters_narrow_each_other(reframe, tmp_path):
    session = reframe("-l", "pallas/streams", "-n", "VN4")
    assert sorted(re.findall(r"- (\w+) %mode=(\w+)", session.stdout)) == [
        ("pallas", "VN4"),
        ("streams", "VN4"),
    ]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["selfish/palas", "-n", "streams|selfish"], "'palas' selects no check; choose from "),
        slow(["self"], "'self' selects no check"),
        slow(["-n", "selfish/pallas"], "select no check"),
        slow(["pallas", "-n", "busy"], "'pallas' selects no check"),
        slow(["--system", "host", "-S", "seeds=2"], "the system host has no seeds"),
        slow(["-S", "kernel=absent"], "absent is missing"),
        slow(["-S", "clock=sun"], "there is no clock 'sun'"),
        slow(["-S", "seeds=0"], "seeds is a number from 1 to 100, not '0'"),
        (["-S", "machine=xt9"], "there is no machine file 'xt9'"),
        slow(["-S", "seeds=6", "-S", "clock=wall"], "the wall clock has no seeds"),
        slow(["pallas", "-S", "size=huge"], "size is short or full, not 'huge'"),
        (["-S", "clock=wall", "--exec-policy", "async"], "one at a time"),
    ],
)
def test_a_bad_request_gets_one_line_and_leaves_nothing(reframe, tmp_path, arguments, complaint):
    session = reframe("-r", *arguments)
    assert session.returncode == 1
    (line,) = session.stderr.splitlines()
    assert complaint in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("system", ["slurm", "cluster"])
@pytest.mark.parametrize("name", ["my work", "o'neill"])
def test_batch_jobs_are_refused_a_stage_that_reframe_cannot_use(
    monkeypatch, tmp_path, system, name
):
    monkeypatch.setattr(paths, "WORK", tmp_path / name)
    with pytest.raises(UsageError, match="must have no space or quote"):
        reframe_front.run(["-r", "selfish", "--system", system])
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_nothing_runs_if_its_results_could_not_be_kept(reframe, tmp_path):
    (tmp_path / "file").touch()
    session = reframe("-r", "selfish", runs=tmp_path / "file" / "runs")
    assert session.returncode == 1
    assert "cannot keep results in" in session.stderr
    assert "BOOT" not in session.stdout


def test_a_machine_that_would_not_boot_is_not_tried_for_every_case(monkeypatch, tmp_path):
    attempts = []

    def fail(spec, _name):
        attempts.append(spec)
        raise MachineError("node 0 panicked")

    monkeypatch.setattr(machines, "booted", fail)
    machine = machines.Machines()
    for _ in range(3):
        with pytest.raises(MachineError, match="node 0 panicked"):
            machine.provide(Spec(), tmp_path)
    assert len(attempts) == 1
