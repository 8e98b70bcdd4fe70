"""What a manifest records about where a run's programs came from and where they ran."""

import json
import os
import platform
import re
import shlex
import subprocess
from datetime import datetime
from pathlib import Path
from typing import Any

from cnw import paths
from cnw.machine.spec import host_cores

BUILD_TREE = paths.PREFIX / "meson"
ORIGIN = paths.PREFIX / "origin.json"
"""A wheel has neither git nor a build tree, and keeps what those would say in this."""
CODE_FLAGS = ("-O", "-m", "-std=", "-D", "-f")
FLAG_VARIANT = re.compile(r"-(O[0-9]|fast)\.")
NOT_CODE_FLAGS = ("-fdiagnostics",)


def about(started: datetime, command: str) -> dict[str, Any]:
    """How every manifest begins."""
    origin = json.loads(ORIGIN.read_text()) if paths.IS_INSTALLED else {}
    return {
        "started": started.isoformat(timespec="seconds"),
        "command": command,
        **checkout(),
        "host": host(),
        "compiler": compiler(),
        **origin,
    }


def continued(first: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    """What `about` gave for a run, once a later command has gone on with it."""
    step = {key: now[key] for key in ("started", "command", "commit", "clean")}
    return first | {"continued": [*first.get("continued", []), step]}


def checkout() -> dict[str, Any]:
    """The commit and whether the tree was clean. Both are None outside a git checkout."""
    changes = _git("status", "--porcelain")
    return {"commit": _git("rev-parse", "HEAD"), "clean": None if changes is None else not changes}


def host() -> dict[str, Any]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {
        "name": platform.node(),
        "processor": models[0] if models else platform.machine(),
        "cores": host_cores(),
        "kernel": platform.release(),
        "load_average": round(os.getloadavg()[0], 2),
    }


def compiler(tree: Path = BUILD_TREE) -> dict[str, Any] | None:
    """The compiler and the flags of make's usual build of the benchmarks, if its tree remains."""
    try:
        compilers = json.loads((tree / "meson-info" / "intro-compilers.json").read_text())
        commands = json.loads((tree / "compile_commands.json").read_text())
    except FileNotFoundError:
        return None
    words = (
        word
        for entry in commands
        if entry["output"].startswith("benchmarks/") and not FLAG_VARIANT.search(entry["output"])
        for word in shlex.split(entry["command"])
    )
    flags = (word for word in words if word.startswith(CODE_FLAGS))
    return {
        "version": compilers["host"]["c"]["full_version"],
        "flags": list(dict.fromkeys(flag for flag in flags if not flag.startswith(NOT_CODE_FLAGS))),
    }


def _git(*words: str) -> str | None:
    if not (paths.SOURCE / ".git").exists():
        return None
    try:
        done = subprocess.run(["git", *words], cwd=paths.SOURCE, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode(errors="replace").strip()
