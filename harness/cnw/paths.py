"""Where things are: the sources, what is built of them, results, the cache and running machines."""

import os
import stat
import tempfile
from pathlib import Path

from cnw.errors import SetupError


def _installed_tree() -> Path | None:
    """pip puts a small checkout under the environment's prefix. See scripts/wheel_hook.py."""
    above = Path(__file__).resolve().parents
    if (above[2] / "meson.build").exists():
        return None
    trees = (folder / "lib" / "cnw" for folder in above)
    return next((tree for tree in trees if (tree / "meson.build").exists()), None)


def _data_home() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "cnw"


_INSTALLED = _installed_tree()
IS_INSTALLED = _INSTALLED is not None
SOURCE = _INSTALLED or Path(__file__).resolve().parents[2]
PREFIX = SOURCE / "build"
BIN = PREFIX / "bin"
YOD = BIN / "yod"
LIBEXEC = PREFIX / "libexec" / "cnw"
SHARE = PREFIX / "share" / "cnw"
MPI = PREFIX / "mpi"
WORK = _data_home() if IS_INSTALLED else PREFIX
"""For what the commands write. An installation may be read-only, and is not the user's alone."""
RUNS = WORK / "runs" if IS_INSTALLED else SOURCE / "results" / "runs"

PRIVATE_MODE = 0o700


def built(path: Path) -> Path:
    """Return `path`, which `make` or pip should have left."""
    if not path.exists():
        remedy = "install CNW with pip again" if IS_INSTALLED else f"run make in {SOURCE}"
        raise SetupError(f"{path} is missing; {remedy}")
    return path


def cache() -> Path:
    """The folder for downloads, shared by all of the user's checkouts."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cnw"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def runtime() -> Path:
    """The folder for running machines. Whoever can enter it can drive them, so it is private."""
    folder = _runtime_choice().absolute()
    folder.mkdir(PRIVATE_MODE, parents=True, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid():
        raise SetupError(f"{folder} is not a folder of your own; set CNW_RUNTIME_DIR to one")
    if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise SetupError(f"others can write to {folder}; set CNW_RUNTIME_DIR to a private folder")
    return folder


def _runtime_choice() -> Path:
    if chosen := os.environ.get("CNW_RUNTIME_DIR"):
        return Path(chosen)
    session = os.environ.get("XDG_RUNTIME_DIR")
    if session and os.access(session, os.W_OK) and Path(session).stat().st_uid == os.getuid():
        return Path(session) / "cnw"
    return Path(tempfile.gettempdir()) / f"cnw-{os.getuid()}"
