"""Hatchling's hook: builds CNW, and puts it in the wheel as a small checkout, in lib/cnw.

Under the environment's prefix that is out of the way of its other libraries, and of any other MPI.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# What the commands read as they run: to check, report, and build the emulator, Linux's module and
# a cluster's benchmarks.
SOURCES = (
    *("benchmarks", "docs", "machine/emulator", "notebooks", "portals", "reframe_checks"),
    *("results/published", "results/shipped.tar.xz", "scripts"),
    *("LICENSE", "README.md", "meson.build", "meson.options"),
)
SHIM = """\
#!/bin/sh
self=$(readlink -f -- "$0") && exec "${{self%/*}}/{}" "$@"
"""


class WheelHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="cnw-wheel-")
        if version == "editable":  # `make` builds a checkout
            return
        source, scratch = Path(self.root), Path(self._scratch.name)
        tree = scratch / "cnw"
        _build(source, scratch / "meson", tree / "build")
        for name in SOURCES:
            _copy(source / name, tree / name)
        _replace_links(tree / "build")
        _write_shim(scratch / "yod", "../lib/cnw/build/bin/yod")
        _write_shim(tree / "build" / "bin" / "cnw", "../../../../bin/cnw")
        manual = shutil.move(tree / "build" / "share" / "man", scratch / "man")
        build_data["shared_data"] |= {str(tree): "lib/cnw", str(manual): "share/man"}
        build_data["shared_scripts"] |= {str(scratch / "yod"): "yod"}
        build_data |= {"pure_python": False, "tag": "py3-none-linux_x86_64"}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _build(source: Path, objects: Path, prefix: Path) -> None:
    sys.path.insert(0, str(source / "harness"))
    from cnw import advice, mpi_tree
    from cnw.errors import reported
    from cnw.results import provenance

    with reported():
        advice.require_packages()
        mpi_tree.install(prefix / "mpi")
    setup = ["setup", f"--prefix={prefix}", "-Drelocatable=true", str(objects), str(source)]
    for step in (setup, ["install", "-C", str(objects)]):
        subprocess.run(["meson", *step], check=True)
    origin = {**provenance.checkout(), "compiler": provenance.compiler(objects)}
    (prefix / provenance.ORIGIN.name).write_text(json.dumps(origin))


def _copy(source: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    else:
        shutil.copy(source, copy)


def _replace_links(prefix: Path) -> None:
    """A wheel has none. A library takes the name that programs ask for; a script leads ld to it."""
    (prefix / "bin" / "mpiexec").unlink()
    for link in [path for path in prefix.rglob("*.so.*") if path.is_symlink()]:
        link.resolve().replace(link)
    for link in [path for path in prefix.rglob("*.so") if path.is_symlink()]:
        (library,) = link.parent.glob(f"{link.name}.*")
        link.unlink()
        link.write_text(f"INPUT({library.name})\n")


def _write_shim(file: Path, target: str) -> None:
    file.write_text(SHIM.format(target))
    file.chmod(0o755)
