"""Finds OSU, IOR and IMB where the site has installed them: under a prefix, or along PATH."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from cnw.errors import SetupError


class AbsentError(SetupError):
    """The site has not provided a program. The message says how to."""


@dataclass(frozen=True)
class Package:
    name: str
    title: str
    folders: tuple[str, ...] = ("bin",)
    """Patterns for where its programs lie under a prefix, if not in the prefix itself."""

    @property
    def variable(self) -> str:
        return f"CNW_{self.name.upper()}_PREFIX"

    def find(self, program: str, prefix: str) -> Path:
        """A prefix that is given is the only place to look, so that no other build is measured."""
        for folder in self._folders_under(prefix) if prefix else map(Path, os.get_exec_path()):
            if shutil.which(path := folder.absolute() / program):
                return path
        raise AbsentError(
            f"{program} is not {f'under {prefix}' if prefix else 'on PATH'}: put a build of "
            f"{self.title} for MPICH on PATH, as `spack load` or `module load` does, or set "
            f"{self.variable} to its prefix"
        )

    def _folders_under(self, prefix: str) -> list[Path]:
        root = Path(prefix).expanduser()
        return [root, *(found for pattern in self.folders for found in sorted(root.glob(pattern)))]


OSU_TREES = ("libexec/osu-micro-benchmarks/mpi", "mpi", "c/mpi")
PACKAGES = {
    package.name: package
    for package in (
        Package(
            "osu",
            "the OSU Micro-Benchmarks",
            (*Package.folders, *(f"{tree}/**" for tree in OSU_TREES)),
        ),
        Package("ior", "IOR"),
        Package("imb", "the Intel MPI Benchmarks"),
    )
}
