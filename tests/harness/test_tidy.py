"""The lint passes over a clean file only while nothing that it rests on has changed."""

import runpy

import pytest

from cnw import paths

SCRIPT = str(paths.SOURCE / "scripts" / "tidy.py")
BROKEN = "int broken(\n"


@pytest.fixture
def is_clean(tmp_path, monkeypatch):
    """Lints src/a.c, which takes a.h from inc/, as a new run of the script would."""
    for folder in ("src", "inc", "build/tidy"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / ".clang-tidy").write_text("Checks: '-*,readability-braces-*'\n")
    (tmp_path / "inc/a.h").write_text("int f(int x);\n")
    (tmp_path / "src/a.c").write_text('#include "a.h"\nint f(int x) { if (x) x++; return x; }\n')
    monkeypatch.setattr(paths, "SOURCE", tmp_path)
    monkeypatch.setattr(paths, "PREFIX", tmp_path / "build")

    def linted():
        script = runpy.run_path(SCRIPT)
        return script["is_clean"](tmp_path / "src/a.c", script["Compilation"](tmp_path, ["-Iinc"]))

    assert linted()
    return linted


def test_an_unchanged_file_starts_no_tool(is_clean, monkeypatch):
    monkeypatch.delattr("subprocess.run")
    assert is_clean()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("src/a.c", BROKEN),
        ("inc/a.h", BROKEN),
        ("src/a.h", BROKEN),
        (".clang-tidy", "Checks: '-*,readability-braces-*'\nWarningsAsErrors: '*'\n"),
    ],
    ids=["the file", "its header", "a header that hides it", "the rules"],
)
def test_a_change_is_checked(is_clean, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert not is_clean()


def test_a_header_that_has_gone_is_missed(is_clean, tmp_path):
    (tmp_path / "inc/a.h").unlink()
    assert not is_clean()
