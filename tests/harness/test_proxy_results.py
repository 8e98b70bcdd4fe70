"""How the proxies' output becomes rows, and how the checks find what Spack has built."""

import json

import pytest

import made_up
from cnw import spack
from cnw.errors import SetupError
from cnw.results.output import read_output
from cnw.results.parsers import measurements
from cnw.results.schema import ResultsError

LINES = {
    "verify": "verify name=mass error=1e-15 limit=1e-10",
    "total": "total seconds=0.5",
    "phase": "phase name=transport seconds=0.25 mean_seconds=0.2",
    "answer": "answer name=flux value=1.5",
    "merit": "merit name=grind_time phase=transport value=20 unit=ns better=lower",
    "signature": "signature sends=1 collectives=1 message_bytes=8,8 working_set_bytes=64",
}


def figures(**changes):
    text = made_up.output("partisn", *filter(None, (LINES | changes).values()))
    return measurements(read_output(text if isinstance(text, bytes) else text.encode()))


def test_the_total_each_phase_and_the_merit_are_rows():
    assert [(each.case, each.metric, each.value, each.unit) for each in figures()] == [
        ("", "time", 0.5, "s"),
        ("transport", "time", 0.25, "s"),
        ("transport", "grind_time", 20, "ns"),
    ]


@pytest.mark.parametrize("kind", LINES)
def test_a_missing_line_is_named(kind):
    with pytest.raises(ResultsError, match=f"no '{kind}' line"):
        figures(**{kind: ""})


@pytest.mark.parametrize("error", ["1e-9", "nan", "inf"])
def test_an_error_past_its_limit_fails_whatever_the_last_line_says(error):
    with pytest.raises(ResultsError, match=r"wrong in its mass|not a number"):
        figures(verify=f"verify name=mass error={error} limit=1e-10")


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    """As `make spack` leaves it."""
    monkeypatch.setattr(spack, "RECORD", tmp_path / "installed.json")
    folder = tmp_path / "cnw-proxies-abc"
    for file, text in {
        spack.PROGRAMS / "pop": "",
        spack.SPEC_FILE: json.dumps({"spec": {"nodes": [{"name": "cnw-proxies", "hash": "abc"}]}}),
    }.items():
        (folder / file).parent.mkdir(parents=True)
        (folder / file).write_text(text)
    spack.note_installed([folder], spack.source_hash())
    spack.prefixes.cache_clear()
    yield folder
    spack.prefixes.cache_clear()


def test_spacks_build_comes_with_its_spec(prefix):
    assert spack.program("pop") == prefix / spack.PROGRAMS / "pop"
    assert spack.hash_of(spack.spec_of(spack.program("pop"))) == "abc"
    assert spack.program("dgemm") is None
    assert spack.spec_of(prefix / "pop") is None


def test_without_spack_there_is_no_such_build(prefix):
    spack.RECORD.unlink()
    assert spack.program("pop") is None


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda prefix: spack.note_installed([prefix], "older"), "has changed since Spack"),
        (lambda prefix: (prefix / spack.SPEC_FILE).unlink(), "is gone"),
        (lambda _: spack.RECORD.write_text("[]"), "is damaged"),
    ],
)
def test_a_stale_installation_is_refused(prefix, spoil, complaint):
    spoil(prefix)
    with pytest.raises(SetupError, match=f"{complaint}.*make unspack"):
        spack.program("pop")
