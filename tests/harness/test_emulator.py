"""Building the emulator, from a tree of three files that stands in for QEMU's."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cnw import debian_source, paths
from cnw.errors import EmulatorError
from cnw.machine import emulator
from cnw.machine.emulator import addition
from conftest import Child
from watching import eventually

# The program is its sources joined together. Each step notes that it ran, and may be held up.
CONFIGURE = """\
#!/bin/sh
case $PWD in *' '*) exit 1 ;; esac
echo configure >>"$STEPS"
cat >build.ninja <<'END'
rule copy
  command = basename $out >>"$$STEPS"; while [ -e "$$HOLD" ]; do sleep 0.05; done; cat $in >$out
build a.o: copy ../source/a.c
build b.o: copy ../source/b.c
build ours.o: copy ../source/accel/tcg/lockstep/ours.c
build qemu-system-x86_64: copy a.o b.o ours.o
END
"""
BUILD = """\
import pathlib, sys
from cnw.machine import emulator
emulator.addition.FOLDER = pathlib.Path(sys.argv[1])
emulator.ensure()
"""


def patch_for(name, old):
    return f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-{old}\n+{old} patched\n"


def fill(folder, files):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    files = {"VERSION": "7.2.0\n", "configure": CONFIGURE, "a.c": "a\n", "b.c": "b\n"}
    tree = fill(tmp_path / "my qemu", files)
    for file in tree.iterdir():
        file.chmod(0o555)
    ours = {"ours.c": "ours\n", "devices.mak": "", "qemu.patch": patch_for("a.c", "a")}
    monkeypatch.setattr(addition, "FOLDER", fill(tmp_path / "addition", ours))
    monkeypatch.setenv("CNW_QEMU_SOURCE", str(tree))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOLD", str(tmp_path / "hold"))
    return tree


@pytest.fixture(autouse=True)
def steps(tmp_path, monkeypatch):
    """`steps()` gives those that have run since it was last called."""
    log = tmp_path / "steps"
    log.touch()
    monkeypatch.setenv("STEPS", str(log))
    with log.open() as lines:
        yield lambda: sorted(lines.read().split())


def test_it_is_built_once_and_the_users_tree_is_untouched(tree, steps, capfd):
    before = {file: (file.read_text(), file.stat().st_mtime_ns) for file in tree.iterdir()}
    assert emulator.find() is None
    built = emulator.ensure()
    assert built.program.read_text() == "a patched\nb\nours\n"
    assert built.identity.startswith("7.2.0+cnw.")
    assert len(steps()) == 5
    output, errors = capfd.readouterr()
    assert (output, "building the exact clock's emulator" in errors) == ("", True)

    assert emulator.ensure() == emulator.find() == built
    assert (steps(), capfd.readouterr().err) == ([], "")
    assert before == {file: (file.read_text(), file.stat().st_mtime_ns) for file in tree.iterdir()}


def test_a_change_to_the_addition_rebuilds_only_what_it_touches(steps):
    first = emulator.ensure()
    steps()
    (addition.FOLDER / "ours.c").write_text("changed\n")
    assert emulator.ensure().identity != first.identity
    assert steps() == ["ours.o", "qemu-system-x86_64"]
    (addition.FOLDER / "qemu.patch").write_text(patch_for("b.c", "b"))
    assert emulator.ensure().program.read_text() == "a\nb patched\nchanged\n"
    assert first.program.read_text() == "a patched\nb\nours\n"


def test_a_change_to_the_users_tree_is_noticed(tree):
    emulator.ensure()
    (tree / "b.c").unlink()
    (tree / "b.c").write_text("newer\n")
    assert emulator.ensure().program.read_text() == "a patched\nnewer\nours\n"


def test_two_builders_build_once(steps):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: emulator.ensure(), range(2))
    assert first == second
    assert len(steps()) == 5


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_build_is_continued(tmp_path, steps, ending):
    (tmp_path / "hold").touch()
    command = [sys.executable, "-c", BUILD, addition.FOLDER]
    with Child(command, stderr=subprocess.DEVNULL) as builder:
        eventually(lambda: any(step.endswith(".o") for step in steps()))
        builder.send_signal(ending)
    assert emulator.find() is None
    (tmp_path / "hold").unlink()
    assert emulator.ensure().program.read_text() == "a patched\nb\nours\n"
    assert "configure" not in steps()


def test_a_cache_with_spaces_in_its_name_works(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my cache"))
    assert emulator.ensure().program.is_relative_to(tmp_path / "my cache")


def test_old_programs_are_evicted(monkeypatch):
    monkeypatch.setattr(emulator, "KEPT_PROGRAMS", 1)
    old = emulator.ensure()
    os.utime(old.folder, (0, 0))
    (addition.FOLDER / "ours.c").write_text("changed\n")
    assert [emulator.ensure().folder] == list(old.folder.parent.iterdir())


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("VERSION", None, "which is not QEMU's source"),
        ("VERSION", "9.1.0", "names QEMU 9.1.0, and the emulator needs 7.2.x"),
        ("a.c", "other\n", "cannot add the exact clock to QEMU's source: patch failed"),
        ("b.c", None, "cannot compile the emulator: ninja failed"),
        ("configure", "", "Permission denied"),
    ],
)
def test_a_failure_is_told_and_gives_the_wall_clock(tree, monkeypatch, capfd, name, text, cause):
    (tree / name).unlink()
    if text is not None:
        (tree / name).write_text(text)
    with pytest.raises(EmulatorError, match=cause):
        emulator.usable_clock("exact")
    monkeypatch.delenv("CNW_REQUIRE_EXACT")
    assert emulator.usable_clock("exact") == "wall"
    errors = capfd.readouterr().err
    assert cause in errors
    assert errors.endswith("using stock QEMU and the wall clock instead\n")


def test_a_host_with_no_archive_is_told_so(tmp_path, monkeypatch):
    settings = tmp_path / "apt.conf"
    settings.write_text('Dir::Etc::SourceList "/dev/null";\nDir::Etc::SourceParts "/dev/null";\n')
    monkeypatch.setenv("APT_CONFIG", str(settings))
    monkeypatch.delenv("CNW_QEMU_SOURCE")
    with pytest.raises(EmulatorError, match="apt reaches none of Debian's archives"):
        emulator.ensure()
    assert list((paths.cache() / "emulator" / "workshops").iterdir()) == []


def test_sources_come_only_from_debians_own_archives():
    targets = [
        "Debian file:/mirror/ bookworm main\n",
        "Debian file:/mirror/ bookworm main\n",
        "Debian file:/mirror/ bookworm contrib\n",
        "Debian Backports file:/mirror/ bookworm-backports main\n",
        "Vendor file:/vendor/ stable main\n",
    ]
    assert debian_source.source_entries(targets) == ["deb-src file:/mirror/ bookworm main\n"]


def test_debian_13_takes_the_sources_of_12_from_the_same_archives():
    targets = ["Debian file:/mirror/ trixie main\n", "Debian file:/fixes/ trixie-security main\n"]
    assert debian_source.source_entries(targets) == [
        "deb-src file:/fixes/ bookworm-security main\n",
        "deb-src file:/mirror/ bookworm main\n",
    ]
