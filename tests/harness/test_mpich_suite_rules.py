"""How MPICH's suite is read, spread, judged, stored and shown. Nothing here needs the suite."""

from collections import Counter
from dataclasses import replace

import pytest

from cnw.analysis import suites
from cnw.conformance import command, host, verdicts
from cnw.conformance.cases import SUITES, WRITTEN_LIST, Case, read_cases
from cnw.conformance.ending import Ending, complaint, launch
from cnw.conformance.exclusions import Exclusion, Ground, exclusions, matches
from cnw.conformance.plan import NODES, SETTINGS, Trial, spread, usual_trials
from cnw.errors import SetupError
from cnw.results import journal
from cnw.results.journal import Outcome, Verdict
from cnw.results.schema import ResultsError

PLAIN = Case("coll/sum", 4)
PASS, FAIL = Ending(0, " No Errors\n"), Ending(1, "yod: rank 0 exited with status 1\n")
HANG, CRASH = Ending(124, "", timed_out=True), Ending(139, "")
REFUSED = Ending(1, "yod: refused\n")


@pytest.fixture(autouse=True)
def _runs(tmp_path, monkeypatch):
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path))


def outcome(case, verdict=Verdict.PASSED, mode="SN", reason=""):
    return Outcome(case, mode, "gp", verdict, reason, "", 1.0)


def test_a_generated_rma_case_has_room_for_each_ranks_window():
    generated = ("arg=-type=MPI_INT", "arg=-testsize=16")
    assert Case("rma/accfence1", 4, generated).gigabytes == 4
    assert Case("rma/epochtest", 4, (*generated, "mem=5")).gigabytes == 5
    assert Case("pt2pt/sendrecv1", 4, generated).gigabytes == Case("rma/put", 4).gigabytes == 0


def test_lists_are_read_with_their_subfolders(tmp_path):
    for name, text in {
        "errors/testlist": "rma \n#io\nlate 1\nlate 1 # again\n",
        "errors/rma/testlist": "\nput 2 arg=-n=3 env=A=b=c timeLimit=20 mem=1.5\n",
        "errors/rma/testlist.dtp": "put 2 arg=-type=X\n",
        "errors/io/testlist": "open 1\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    late, put = (case for case in read_cases(tmp_path, WRITTEN_LIST) if case.suite != "basic")
    assert (late.name, late.seconds, late.gigabytes) == ("errors/late 1", 180, 0)
    assert (put.name, put.seconds, put.gigabytes) == ("errors/rma/put 2 -n=3 A=b=c", 20, 1.5)
    assert (put.values("arg"), put.environment) == (["-n=3"], {"A": "b=c"})
    assert [case.name for case in read_cases(tmp_path, "testlist.dtp")] == [
        "errors/rma/put 2 -type=X"
    ]


def test_a_program_that_only_a_generated_list_names_runs_once(tmp_path):
    (tmp_path / "rma").mkdir()
    (tmp_path / "rma/testlist").write_text("put 2")
    (tmp_path / "rma/testlist.dtp").write_text("put 2 arg=a\nget 2 arg=b\nget 2 arg=c")
    names = {trial.case.name for trial in usual_trials(tmp_path) if trial.case.suite == "rma"}
    assert names == {"rma/put 2", "rma/get 2 b"}


def test_every_suite_reaches_every_mode():
    large = [Case(f"coll/p{number}", (2, 4, 10)[number % 3]) for number in range(60)]
    trials = spread([*large, Case("group/only", 4)])
    used = Counter((trial.mode, trial.portals) for trial in trials if trial.case.suite == "coll")
    assert [trial.case for trial in trials[:60]] == large
    assert set(used) == set(SETTINGS) and max(used.values()) - min(used.values()) <= 2
    assert [(trial.mode, trial.portals) for trial in trials[60:]] == list(SETTINGS)
    assert max(trial.nodes for trial in trials) <= NODES
    assert {trial.mode for trial in spread([Case("comm/wide", 33)])} == {"VN4"}


@pytest.mark.parametrize(
    ("case", "ending", "passes"),
    [
        (PLAIN, PASS, True),
        (PLAIN, Ending(0, ""), False),
        (PLAIN, Ending(0, " Found 2 errors\n"), False),
        (PLAIN, Ending(0, "wrong sum\n No Errors\n"), False),
        (PLAIN, Ending(0, " No Errors\n No Errors\n"), False),
        (PLAIN, PASS._replace(status=1), False),
        (PLAIN, PASS._replace(timed_out=True), False),
        (Case("init/exit", 2, ("resultTest=TestStatus",)), FAIL, True),
        (Case("init/exit", 2, ("resultTest=TestStatus",)), PASS, False),
        (Case("init/exit", 2, ("resultTest=TestStatus",)), HANG, False),
        (Case("init/exit", 2, ("resultTest=TestStatus",)), CRASH, False),
        (Case("init/exit", 2, ("resultTest=TestStatus",)), Ending(127, ""), False),
        (Case("init/exit", 2, ("resultTest=TestStatus",)), FAIL._replace(broken=True), False),
        (Case("init/timeout", 2, ("resultTest=TestErrFatal",)), HANG, True),
        (Case("init/timeout", 2, ("resultTest=TestErrFatal",)), FAIL, False),
        (Case("basic/p", 2, ("shows=SUCCESS",)), Ending(0, "0:SUCCESS\n"), True),
        (Case("basic/p", 2, ("shows=SUCCESS",)), Ending(0, "0:SUCCESS\n1:FAILURE\n"), False),
        (Case("basic/p", 2, ("shows=SUCCESS",)), Ending(0, ""), False),
    ],
)
def test_endings(case, ending, passes):
    assert (complaint(case, ending) == "") == passes


def test_a_job_is_ended_at_its_limit_and_has_none_of_the_users_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("MPIR_CVAR_NOLOCAL", "0")
    (tmp_path / "show").write_text('echo "$MPIR_CVAR_NOLOCAL/$A/$1"')
    (tmp_path / "hang").write_text("exec sleep 600")
    shown = launch(["sh"], Case("show", 1, ("env=A=b", "arg=c")), tmp_path, {}, 60)
    assert shown == Ending(0, "/b/c\n")
    assert launch(["sh"], Case("hang", 1), tmp_path, {}, 0.05).timed_out


@pytest.mark.parametrize(
    ("ground", "on_cnw", "on_host", "verdict"),
    [
        (None, PASS, None, "passed"),
        (None, FAIL, PASS, "failed"),
        (None, FAIL, FAIL, "failed"),
        (Ground.FAILS_ON_THE_HOST, None, FAIL, "excluded"),
        (Ground.FAILS_ON_THE_HOST, FAIL, PASS, "failed"),
        (Ground.FAILS_ON_THE_HOST, PASS, PASS, "passed"),
        (Ground.FAILS_CLEANLY, REFUSED, None, "excluded"),
        (Ground.FAILS_CLEANLY, PASS, None, "excluded"),
        (Ground.FAILS_CLEANLY, Ending(0, ""), PASS, "failed"),
        (Ground.FAILS_CLEANLY, FAIL, PASS, "failed"),
        (Ground.FAILS_CLEANLY, Ending(0, " Found 3 errors"), PASS, "failed"),
        (Ground.FAILS_CLEANLY, HANG, PASS, "failed"),
        (Ground.FAILS_CLEANLY, CRASH, PASS, "failed"),
        (Ground.FAILS_CLEANLY, FAIL._replace(broken=True), None, "failed"),
        (Ground.DOES_NOT_COMPILE, FAIL, PASS, "failed"),
    ],
)
def test_an_exclusion_stands_only_if_it_is_true(
    tmp_path, monkeypatch, ground, on_cnw, on_host, verdict
):
    class Nodes:
        def run(self, *_):
            return on_cnw

    (tmp_path / "coll").mkdir()
    (tmp_path / PLAIN.program).touch()
    monkeypatch.setattr(
        verdicts, "exclusion_of", lambda _: ground and Exclusion(ground, "why", (), "refused")
    )
    monkeypatch.setattr(verdicts.host, "run", lambda *_: on_host)
    assert verdicts.judge(Trial(PLAIN, "SN", "gp"), tmp_path, Nodes(), 1).verdict == verdict


def test_a_hasty_launch_ends_a_case_that_has_printed_its_failure(tmp_path):
    (tmp_path / "wrong").write_text("echo wrong sum; exec sleep 600")
    ending = launch(["sh"], Case("wrong", 1), tmp_path, {}, 300, is_hasty=True)
    assert (ending.output, ending.timed_out) == ("wrong sum\n", False)


def test_a_host_where_everything_fails_excuses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(host, "_launch", lambda *_: FAIL)
    with pytest.raises(SetupError, match="does not work on the host"):
        host.run(PLAIN, tmp_path, 1)


@pytest.mark.parametrize(("reason", "due"), [("why", False), ("another", True), (None, True)])
def test_a_case_is_due_again_when_its_exclusion_changes(monkeypatch, reason, due):
    record = journal.Record("build")
    record.add(outcome(PLAIN.name, Verdict.EXCLUDED, reason="why"))
    now = reason and Exclusion(Ground.FAILS_CLEANLY, reason, ())
    monkeypatch.setattr(command, "exclusion_of", lambda _: now)
    assert command.is_due(Trial(PLAIN, "SN", "gp"), record, retry=False) == due


def test_a_program_that_is_missing_fails(tmp_path):
    found = verdicts.judge(Trial(PLAIN, "SN", "gp"), tmp_path, None, 1)
    assert (found.verdict, "does not compile" in found.reason) == ("failed", True)


def test_patterns_name_whole_folders_and_programs():
    case = Case("errors/coll/rerr", 2, ("env=A=1",))
    assert all(matches(case, p) for p in ("errors", "errors/coll/rerr", "*/r*", "* A=1"))
    assert not any(matches(case, p) for p in ("coll", "errors/coll/rer", "err"))


def test_every_exclusion_has_a_reason_and_a_suite():
    assert exclusions()
    for exclusion in exclusions():
        assert exclusion.reason.endswith(".")
        assert bool(exclusion.shows) == (exclusion.ground == Ground.FAILS_CLEANLY)
        assert {pattern.partition("/")[0] for pattern in exclusion.patterns} <= set(SUITES)


def test_the_journal_survives_a_line_that_was_cut_short():
    journal.note_outcome("old", outcome("attr/a 1"))
    journal.note_outcome("new", outcome("attr/b 1"))
    journal.note_outcome("new", outcome("attr/c 1"))
    journal.path().write_bytes(journal.path().read_bytes()[:-9])
    journal.note_outcome("new", outcome("attr/d 1"))
    found = {build: [key[0] for key in each.outcomes] for build, each in journal.read().items()}
    assert found == {"old": ["attr/a 1"], "new": ["attr/b 1", "attr/d 1"]}


@pytest.mark.parametrize("line", ['{"format": 2}', "[]", '{"format": 1, "build": "b"}'])
def test_a_foreign_journal_is_refused_by_line(line):
    journal.path().write_text(f"\n{line}\n")
    with pytest.raises(ResultsError, match="line 2"):
        journal.read()
    assert suites.exhibits()[0].warning


def test_the_table_hides_nothing():
    assert "cnw conformance" in suites.exhibits()[0].words
    journal.note_start("build", {"usual_jobs": 5, "suite": "4.0.2", "mpich": "4.3.2"})
    for each in (
        outcome("attr/a 1"),
        outcome("attr/b 1", Verdict.EXCLUDED, reason="<why>"),
        outcome("attr/c 1", Verdict.FAILED, "VN2", "timed out"),
        outcome("rma/d 1", Verdict.FAILED),
        outcome("rma/d 1"),
        replace(outcome("rma/d 1 -type=X"), is_usual=False),
    ):
        journal.note_outcome("build", each)
    _, unfinished, retried, table, reasons = suites.exhibits()
    assert "5 jobs" in unfinished.words and "rma/d" in retried.words
    assert list(table.cells.iloc[0])[:4] == ["attr", "1 (1)", "0, 1 FAILED", "not run"]
    assert list(table.cells["Suite"]) == list(SUITES)
    assert table.data[["passed", "failed", "excluded"]].sum().tolist() == [3, 1, 1]
    assert "&lt;why&gt;" in reasons.html() and "attr/c" in reasons.html()
