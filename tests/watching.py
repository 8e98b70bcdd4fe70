"""Watch machines and their processes, and lease nodes."""

import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from cnw import paths
from cnw.machine import describe
from conftest import HANG_SECONDS, Child


def eventually(condition, pause=0.02):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)


def states(name=None):
    return [node["state"] for node in describe(name)["nodes"]]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def has_stopped(machine):
    nodes = [node["pid"] for node in machine["nodes"]]
    return not any(map(is_running, [machine["supervisor_pid"], machine["fabric_pid"], *nodes]))


def only_machine(runtime):
    eventually(lambda: list(runtime.glob("*/description.json")))
    (folder,) = runtime.iterdir()
    return describe(folder.stem)


@contextmanager
def lease(*options):
    """Speak to `cnw lease` as yod does, and give its reply."""
    command = [paths.BIN / "cnw", "lease", *options]
    with Child(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        lines = iter(lambda: process.stdout.readline().decode().rstrip("\n"), "")
        reply = dict(line.split("=", 1) for line in lines)
        yield reply
    assert (process.returncode != 0) == ("error" in reply)


def refusal(*options):
    with lease(*options) as reply:
        return reply["error"]
