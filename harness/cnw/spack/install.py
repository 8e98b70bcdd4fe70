"""`make spack`: installs the checkout's recipes with the user's Spack, in our own environment."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cnw import mpi_tree, paths, spack
from cnw.errors import SetupError, reported
from cnw.outside.built import BLIS

RECIPES = paths.SOURCE / "spack-repo"
ENVIRONMENT = spack.FOLDER / "environment"
PACKAGES = ("cnw", "cnw-benchmarks", "cnw-proxies")
WITH_PROGRAMS = PACKAGES[1:]
# What conda-forge's build has. Spack would take a variant that is not stated for its default.
MPICH_VARIANTS = "+fortran+romio~hydra+hwloc~libxml2~pci device=ch4 netmod=ofi"


def main() -> int:
    with reported("make spack"):
        command = _find_spack()
        sources = spack.source_hash()
        spack.RECORD.unlink(missing_ok=True)
        ENVIRONMENT.mkdir(parents=True, exist_ok=True)
        (ENVIRONMENT / "spack.yaml").write_text(json.dumps(environment(), indent=2))
        within = [command, "--env", str(ENVIRONMENT)]
        _run(*within, "concretize", "--force")
        _run(*within, "install", "--fail-fast")
        listed = _run(*within, "find", "--format", "{prefix}", *WITH_PROGRAMS, capture=True)
        spack.note_installed([Path(line) for line in listed.splitlines()], sources)
    print("The checks now run Spack's builds. `make unspack` goes back to those of `make`.")
    return 0


def environment() -> dict[str, Any]:
    """spack-repo/spack.yaml's specs, from the working tree, over what `make` has already set up."""
    tools = Path(sys.prefix)
    externals = {
        "mpich": (f"@{mpi_tree.VERSION}{MPICH_VARIANTS}", paths.MPI),
        "python": (f"@{platform.python_version()}", tools),
        "meson": (f"@{version('meson')}", tools),
        "ninja": (f"@{version('ninja')}", tools),
        "libfabric": (f"@{_debian_version('libfabric-dev')}", Path("/usr")),
        "blis": (f"@{_debian_version('libblis-serial-dev')} threads=none", _blis_prefix()),
        "pkgconf": (f"@{_debian_version('pkgconf')}", Path("/usr")),
        "qemu": (f"@{_debian_version('qemu-system-x86')}", Path("/usr")),
    }
    packages: dict[str, Any] = {
        name: {"buildable": False, "externals": [{"spec": name + spec, "prefix": str(prefix)}]}
        for name, (spec, prefix) in externals.items()
    }
    packages["meson"]["externals"][0]["dependencies"] = [{"spec": "python", "deptypes": "run"}]
    return {
        "spack": {
            "specs": list(PACKAGES),
            "include": [str(RECIPES / "requirements.yaml")],
            "repos": {"cnw": str(RECIPES / "spack_repo" / "cnw")},
            "develop": {
                name: {"spec": f"{name}@main", "path": str(paths.SOURCE)} for name in PACKAGES
            },
            "packages": packages,
            "concretizer": {"unify": True},
            "view": False,
        }
    }


def _find_spack() -> str:
    wanted = os.environ.get("SPACK") or "spack"
    if not (command := shutil.which(wanted)):
        raise SetupError(
            f"there is no {wanted!r}: put Spack 1.x on PATH, or give SPACK=its bin/spack. "
            "Nothing else here needs it"
        )
    if (found := _run(command, "--version", capture=True).strip()).startswith("0."):
        raise SetupError(f"the recipes are for Spack 1.x, and {command} is {found}")
    return command


def _blis_prefix() -> Path:
    """Spack would search all of /usr, and might find a BLIS with threads."""
    prefix = spack.FOLDER / "blis"
    prefix.mkdir(exist_ok=True)
    if not (prefix / "lib").is_symlink():
        (prefix / "lib").symlink_to(BLIS)
    return prefix


def _debian_version(package: str) -> str:
    text = _run(
        "dpkg-query", "--show", "--showformat=${source:Upstream-Version}", package, capture=True
    )
    return re.split(r"[^\d.]", text)[0]


def _run(*command: str, capture: bool = False) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE if capture else None, text=True)
    if result.returncode:
        raise SetupError(f"`{' '.join(command)}` ended with status {result.returncode}")
    return result.stdout or ""


if __name__ == "__main__":
    sys.exit(main())
