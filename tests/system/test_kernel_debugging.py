"""The manual's session of gdb on the kernel."""

import re
import subprocess

from cnw import paths
from cnw.machine import Spec, booted
from conftest import HANG_SECONDS, Child, run

BATCH = ["-nx", "-batch", "-iex", "set debuginfod enabled off"]


def test_the_manuals_session_stops_a_job_in_the_kernel_and_lets_it_go_on(runtime):
    manual = (paths.SOURCE / "docs" / "kernel.md").read_text()
    typed = re.findall(r"^\(gdb\) (.*?) *(?:#.*)?$", manual, re.MULTILINE)
    typed.insert(typed.index("continue"), "shell echo listening")
    command = [paths.BIN / "cnw", "gdb", "0", *BATCH, *(f"-ex={line}" for line in typed)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with (
        booted(Spec(cores=2)),
        Child(command, text=True, cwd=paths.SOURCE, **pipes) as gdb,
    ):
        try:
            assert "listening\n" in gdb.stdout
            job = run([paths.YOD, "/bin/echo", "went on"])
            session = gdb.communicate(timeout=HANG_SECONDS)[0]
        finally:
            gdb.kill()
    assert (job.stdout, gdb.returncode) == ("went on\n", 0), session
    assert re.search(r"^#0 +process_create .*\n(#.*\n)*#.* handle_call ", session, re.MULTILINE)
    assert re.search(r"^\$1 = \{core = 1, core_count = 1,", session, re.MULTILINE), session
    assert re.search(r"^ +2 +Thread .* at .*os/qk/", session, re.MULTILINE), session
    assert re.search(r"^#0 +sys_write \(fd=1,", session, re.MULTILINE), session


def test_what_gdb_cannot_have_is_refused(cnw, shared_machine):
    result = cnw("gdb", "--machine", shared_machine("cnw"), 99)
    assert (result.returncode != 0, "there is no node 99" in result.stderr) == (True, True)
