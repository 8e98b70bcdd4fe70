"""Run the programs that fetch and build outside software."""

import os
import re
import signal
import subprocess
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cnw.errors import SetupError

SHOWN_LINES = 12
SHOWN_COLUMNS = 200
STEP = re.compile(r"\[(\d+)/(\d+)\]")
"""How ninja begins a line of progress."""
# The build must not depend on the user's shell, nor on a checkout's virtual environment.
SETTINGS = {"PATH": "/usr/bin:/bin", "LC_ALL": "C"}
HIDDEN = ("CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "MAKEFLAGS", "NINJA_STATUS", "PYTHONPATH")


def output_of(purpose: str, *command: str | Path, cwd: Path | None = None) -> str:
    """Run a brief tool, in the user's environment. If it fails, its complaints are the note."""
    environment = os.environ | {"LC_ALL": "C", "MAKEFLAGS": ""}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, errors="replace")
    if done.returncode != 0:
        error = SetupError(f"cannot {purpose}: {command[0]} failed")
        error.add_note(done.stderr.strip())
        raise error
    return done.stdout


@dataclass(frozen=True)
class Tools:
    lock: int
    """Every tool inherits it, so that one which outlives us still keeps other builders out."""
    failure: type[SetupError] = SetupError

    def run(
        self,
        purpose: str,
        *command: str | Path,
        cwd: Path,
        hear: Callable[[str], None] = lambda _: None,
    ) -> None:
        """Pass each line of output to `hear`. A failure has the last lines as its notes."""
        last_lines: deque[str] = deque(maxlen=SHOWN_LINES)
        with self._start(purpose, command, cwd) as tool:
            assert tool.stdout
            try:
                for line in tool.stdout:
                    hear(line)
                    if not STEP.match(line):
                        last_lines.append(line.rstrip()[:SHOWN_COLUMNS])
            except BaseException:
                os.killpg(tool.pid, signal.SIGTERM)
                raise
        if tool.returncode != 0:
            error = self.failure(f"cannot {purpose}: {Path(command[0]).name} failed")
            for line in filter(None, last_lines):
                error.add_note(f"    {line}")
            raise error

    def _start(
        self, purpose: str, command: tuple[str | Path, ...], cwd: Path
    ) -> subprocess.Popen[str]:
        environment = {name: value for name, value in os.environ.items() if name not in HIDDEN}
        try:
            return subprocess.Popen(
                command,
                cwd=cwd,
                env=environment | SETTINGS,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                pass_fds=[self.lock],
                start_new_session=True,
            )
        except FileNotFoundError:
            raise self.failure(f"cannot {purpose}: {command[0]} is not installed") from None
