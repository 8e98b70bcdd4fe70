"""The `cnw` command, where it needs no nodes."""

import subprocess
import sys

import pytest


def test_help_lists_the_commands_for_people(cnw, tmp_path):
    result = cnw(cwd=tmp_path)
    listed = [line.split()[0] for line in result.stdout.splitlines() if line.startswith("    ")]
    assert result.returncode == 0
    assert {"cc", "c++", "fc", "boot", "status", "console", "shutdown", "doctor"} <= set(listed)
    assert "lease" not in result.stdout


def test_version(cnw):
    assert cnw("--version").stdout.startswith("cnw 0.")


def modules_after(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-I", "-c", code], text=True).split())


def test_a_lease_imports_nothing_heavy():
    modules = modules_after("import cnw.cli, cnw.subcommands")
    assert "cnw.machine.lease" in modules
    assert not {"pandas", "numpy", "matplotlib", "reframe", "rattler"} & modules


def test_compiling_imports_nothing_of_machines():
    modules = modules_after("import cnw.cli; cnw.cli.main(['cc', '-show'])")
    assert "cnw.compilers" in modules
    assert "cnw.machine" not in modules


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["frobnicate"], "invalid choice: 'frobnicate'"),
        (["boot", "--nodes", "many"], "invalid int value: 'many'"),
        (["boot", "--nodes", "0"], "1 to 64 nodes, not 0"),
        (["boot", "--nodes", "65"], "1 to 64 nodes, not 65"),
        (["boot", "--cores", "0"], "1 to 32 cores, not 0"),
        (["boot", "--cores", "33"], "1 to 32 cores, not 33"),
        (["boot", "--memory", "lots"], "'lots' is not a size"),
        (["boot", "--memory", "512"], "needs 64 MB of memory, not 512 B"),
        (["boot", "--memory", "129M"], "multiple of 2 MB"),
        (["boot", "--memory", "999T"], "cannot hold 1 node"),
        (["boot", "--os", "cnl", "--memory", "128M"], "needs 256 MB"),
        (["boot", "--os", "plan9"], "no operating system 'plan9'"),
        (["boot", "--clock", "sundial"], "no clock 'sundial'"),
        (["boot", "--clock", "exact", "--cores", "5"], "xt4 has 4 cores a node, not 5"),
        (["boot", "--clock", "exact", "--model", "xt9"], "no machine file 'xt9'"),
        (["boot", "--model", "xt9"], "no machine file 'xt9'"),
        (["boot", "--machine", "../outside"], "cannot name a machine"),
        (["boot", "--kernel", "absent.elf"], "absent.elf is missing"),
        (["boot", "--drop", "31"], "drop 0.0001% to 30% of the packets, not 31%"),
        (["boot", "--corrupt", "nan"], "not nan%"),
        (["boot", "--duplicate", "-1"], "not -1%"),
        (["boot", "--pools", "2"], "3 to 128 entries, not 2"),
        (["boot", "--resend-after", "0"], "1 to 20000 microseconds, not 0"),
        (["boot", "--fault-seed", "7"], "needs a percentage"),
        (["status"], "machine 'default' is not up"),
        (["console", "0", "--machine", "other"], "machine 'other' is not up"),
        (["shutdown"], "machine 'default' is not up"),
        (["service"], "name a program"),
        (["service", "./absent"], "no program './absent'"),
        (["service", "-sz", "0", "true"], "1 to 256 processes, not 0"),
        (["service", "-sz", "257", "true"], "1 to 256 processes, not 257"),
        (["service", "--machine", "other", "true"], "machine 'other' is not up"),
    ],
)
def test_bad_requests_get_one_line_and_leave_nothing(cnw, runtime, arguments, cause):
    result = cnw(*arguments)
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert result.stdout == ""
    assert list(runtime.iterdir()) == []
