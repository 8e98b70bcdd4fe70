"""`cnw compare`, as far as it goes without a node."""

import re
from pathlib import Path

import pytest

from cnw.compare import command, inputs, outputs
from cnw.compare.experiment import shuffled_rounds
from cnw.compare.jobs import Figure, Result, Role
from cnw.compare.sides import sides_of
from cnw.errors import UsageError
from cnw.machine import model


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    (tmp_path / "work" / "data").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "runs"))
    for name in ("app", "data/grid", "data/other"):
        Path(name).write_text(name)


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("-sz 2 ./app", "name the program after --"),
        ("-- ./nothing", "there is no program ./nothing"),
        ("--repeats 5 -- app", "--repeats is from 6"),
        ("--budget soon -- app", "--budget is a time such as"),
        ("--side cnw -- app", "2 to 8 sides, not 1"),
        ("--side cnw --side kitten -- app", "not 'kitten'"),
        ("-F job.load", "leave out -F"),
        ("-targ cnl -- app", "leave out -target"),
        ("-machine xt9 -- app", "there is no machine file 'xt9'"),
        ("--figure time -- app", "needs one group"),
        ("--figure ( -- app", "not a regular expression"),
        ("--better higher -- app", "describe a --figure"),
        ("--input absent -- app", "the input absent does not exist"),
        ("--kernels a b -- app", "kernel image .*/a is missing"),
        ("--same-within 0 -- app", "--same-within is a percentage"),
    ],
)
def test_a_bad_request_is_refused_by_name_and_leaves_no_run(tmp_path, typed, complaint):
    with pytest.raises(SystemExit, match=complaint):
        command.main(typed.split())
    assert not list(tmp_path.glob("runs/*"))


def test_a_side_has_the_shared_options_and_then_its_own():
    first, second, third = sides_of(["cnl", "cnl", "cnw-ap -mach xt3 -heap 9M"], ["-sz", "2"])
    assert [first.label, second.label] == ["cnl", "cnl (2)"]
    assert " ".join(third.yod_options()) == (
        "-sz 2 -heap 9M -target cnw -portals ap -clock exact -machine xt3"
    )
    with pytest.raises(UsageError, match="different clocks"):
        sides_of(["cnw", "cnw -clock wall"], [])


@pytest.mark.parametrize("name", ["xt4", "jaguar"])
def test_the_other_quantum_is_all_that_changes(tmp_path, name):
    side, _ = sides_of(["cnw", "cnl"], ["-machine", name])
    usual, finer = model.load(name), side.with_other_quantum(tmp_path / "m.toml").spec.hardware
    assert 2 * finer.quantum == usual.quantum
    assert [finer.node_settings(n) for n in (0, 1)] == [usual.node_settings(n) for n in (0, 1)]
    assert finer.fabric_settings(2) == usual.fabric_settings(2)


def test_rounds_are_shuffled_and_no_seed_is_used_twice():
    rounds = shuffled_rounds(sides_of(["cnw", "cnl", "cnl"], []), 6, 10)
    orders = [tuple(task.side.label for task in each) for each in rounds]
    assert len(set(orders)) > 1 and all(len(set(order)) == 3 for order in orders)
    assert sorted(task.seed for each in rounds for task in each) == list(range(10, 28))


@pytest.mark.parametrize(
    ("named", "arguments", "copied"),
    [
        ([], ["x" * 5000, "/etc", "..", ""], {"app"}),
        ([], ["--grid=data/grid"], {"app", "data/grid"}),
        (["data"], [], {"data/grid", "data/other"}),
        (["."], [], {"app", "data/grid", "data/other"}),
        (["../work/data/grid"], [], {"grid"}),
    ],
)
def test_the_inputs_are_those_named_or_else_those_at_hand(tmp_path, named, arguments, copied):
    inputs.gather(list(map(Path, named)), arguments, master := tmp_path / "master")
    assert {str(p.relative_to(master)) for p in master.rglob("*") if p.is_file()} == copied


def test_too_much_input_is_refused_before_any_is_copied(tmp_path):
    with Path("huge").open("wb") as file:
        file.truncate(inputs.MOST_BYTES + 1)
    with pytest.raises(UsageError, match="more than 1 GB"):
        inputs.gather([], [], tmp_path / "master")
    assert not (tmp_path / "master").exists()


@pytest.mark.parametrize(
    ("output", "value"),
    [(b"t= 1\r\n\xff t= 2.5\r\n", 2.5), (b"t= 1.5D-02", 0.015), (b"t= nan", None), (b"", None)],
)
def test_a_figure_is_the_last_match_and_never_a_non_number(output, value):
    assert Figure(re.compile(r"t= (\S+)$", re.M), "", "lower").read(output) == value


def repeats(*texts, **files):
    return [Result(None, Role.REPEAT, 1, 0, each.encode(), b"", files, 1, None) for each in texts]


@pytest.mark.parametrize(
    ("ours", "theirs", "shown"),
    [
        (["a\nb\ntime 1.0", "b\na\ntime  1.1"], ["a\nb\ntime 2.0", "a\nb\ntime 12.1"], []),
        (["sum 42", "sum 42"], ["sum 42", "sum 41"], ["< sum 42", "> sum #"]),
        (["42\n1.0", "42\n1.1"], ["41\n1.2", "41\n1.3"], ["< 42", "> 41"]),
        (["e 1 t 3", "e 1 t 4"], ["e 9 t 3", "e 9 t 5"], ["< e 1 t #", "> e 9 t #"]),
        (["", ""], ["", "lost\x1b"], ["> lost? (in some repeats)"]),
    ],
)
def test_outputs_differ_in_all_but_numbers_that_vary_on_both_sides(ours, theirs, shown):
    found = outputs.differences(repeats(*ours), repeats(*theirs))
    assert [line.strip() for line in found[1:]] == shown


def test_a_binary_file_is_compared_whole():
    assert outputs.differences(repeats("", dump=b"\0a"), repeats("", dump=b"\0a")) == []
    assert len(outputs.differences(repeats("", dump=b"\0a"), repeats("", dump=b"\0b"))) == 3
    assert outputs.differences(repeats("", dump=b"\0a"), repeats(""))[-1] == "  > (not written)"
