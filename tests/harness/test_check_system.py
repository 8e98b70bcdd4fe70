"""scripts/check-system, with stand-ins for the programs that describe and change the system."""

import shutil
import subprocess

import pytest

from cnw import paths


@pytest.fixture
def check(tmp_path):
    """`check(packages, **stand_ins)` gives the result and the privileged commands that ran."""
    tools, log = tmp_path / "tools", tmp_path / "log"
    tools.mkdir()
    log.touch()
    for tool in ("awk", "env", "grep", "sed"):
        (tools / tool).symlink_to(shutil.which(tool))

    def check(packages, **stand_ins):
        usual = {
            "uname": "echo Linux x86_64",
            "id": "echo 1000",
            "df": "printf 'heading\\ndisk 0 0 9000\\n'",
            "dpkg-query": 'case "$*" in *present) echo installed;; *) exit 1;; esac',
            "apt-get": 'echo apt-get "$@" >> log',
        }
        for name, body in (usual | stand_ins).items():
            (tools / name).write_text(f"#!/bin/sh\n{body}\n")
            (tools / name).chmod(0o700)
        (tmp_path / "list").write_text(f"# a comment\n{packages}\n")
        command = [paths.SOURCE / "scripts/check-system", "list"]
        result = subprocess.run(
            command, cwd=tmp_path, env={"PATH": str(tools)}, capture_output=True, text=True
        )
        return result, log.read_text().splitlines()

    return check


SUDO = 'echo sudo "$@" >> log'


def test_nothing_is_asked_when_nothing_is_missing(check):
    result, privileged = check("present", sudo=SUDO)
    assert (result.returncode, privileged) == (0, [])
    assert "minutes" in result.stdout
    assert "make compare then takes" in result.stdout


@pytest.mark.parametrize(
    ("stand_ins", "runner"), [({"id": "echo 0"}, "apt-get"), ({"sudo": SUDO}, "sudo")]
)
def test_only_the_missing_packages_are_installed(check, stand_ins, runner):
    result, privileged = check("present\nabsent", **stand_ins)
    assert result.returncode == 0
    assert privileged[-1].startswith(runner)
    assert privileged[-1].endswith("--no-install-recommends absent")


@pytest.mark.parametrize(
    ("stand_ins", "cause"),
    [
        ({}, "ask root to run: apt-get install absent"),
        ({"sudo": "exit 1"}, "ask root to run: apt-get install absent"),
        ({"uname": "echo Darwin arm64"}, "not Darwin arm64"),
        ({"id": "echo 0", "df": "printf 'heading\\ndisk 0 0 12\\n'"}, "has 12 MB free"),
    ],
)
def test_refusals_come_before_any_change(check, stand_ins, cause):
    result, privileged = check("absent", **stand_ins)
    assert (result.returncode, privileged) == (1, [])
    (line,) = result.stderr.splitlines()
    assert cause in line
