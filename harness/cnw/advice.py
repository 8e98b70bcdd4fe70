"""Debian's packages that CNW needs, and what to tell a user who lacks one."""

import subprocess
from pathlib import Path

from cnw import paths
from cnw.errors import SetupError

DPKG_QUERY = Path("/usr/bin/dpkg-query")
PACKAGES = paths.SOURCE / "scripts" / "debian-packages.txt"
MEDIA_PACKAGES = PACKAGES.with_name("debian-packages-media.txt")


def not_installed(*missing: str) -> SetupError:
    """Of some of Debian's packages."""
    names = " ".join(missing)
    return SetupError(f"not installed: {names}; run: sudo apt-get install {names}")


def packages_in(file: Path) -> list[str]:
    lines = file.read_text().splitlines()
    return [word for line in lines for word in line.partition("#")[0].split()]


def require_packages(file: Path = PACKAGES) -> list[str]:
    """Returns them all."""
    if not DPKG_QUERY.exists():
        raise SetupError("CNW needs Debian 12 or 13; a container will do")
    wanted = packages_in(file)
    query = [str(DPKG_QUERY), "--show", "--showformat=${Package} ${db:Status-Status}\n", *wanted]
    states = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    if missing := [name for name in wanted if f"{name} installed" not in states]:
        raise not_installed(*missing)
    return wanted
