"""Debian's own kernel, downloaded into the cache and never installed. Nothing here needs root."""

import lzma
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cnw import paths
from cnw.errors import SetupError

XZ_MAGIC = b"\xfd7zXZ\x00"
CARD_MODULES = (
    *("e1000e", "virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev"),
    *("virtio_pci", "failover", "net_failover", "virtio_net"),
)
"""For the Ethernet cards, each after those that it needs."""


@dataclass(frozen=True)
class Kernel:
    """One release, such as 6.1.0-59-amd64, as it lies in the cache."""

    release: str

    @property
    def folder(self) -> Path:
        return paths.cache() / f"kernel-{self.release}"

    @property
    def vmlinux(self) -> Path:
        return self.folder / "vmlinux"

    @property
    def vmlinuz(self) -> Path:
        return self.folder / "vmlinuz"

    def modules(self, *names: str) -> list[Path]:
        """Without those that are part of the kernel itself."""
        return [file for name in names if (file := self.folder / f"{name}.ko").exists()]

    def unpack_headers(self, root: Path) -> tuple[Path, Path]:
        """Unpack what a module's build needs. Returns kbuild's source and output folders."""
        for package in self.folder.glob("*.deb"):
            run("dpkg-deb", "--extract", package, root)
        sources = root / "usr" / "src"
        (common,) = sources.glob("linux-headers-*-common")
        return common, sources / f"linux-headers-{self.release}"


def current() -> Kernel:
    """The release that Debian offers now. The system's package lists may be stale or absent."""
    try:
        return _fetch([])
    except SetupError:
        with tempfile.TemporaryDirectory() as state:
            (Path(state) / "partial").mkdir()
            own_lists = ["-o", f"Dir::State::Lists={state}", "-o", f"Dir::Cache={state}"]
            run("apt-get", *own_lists, "update")
            return _fetch(own_lists)


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """Run a tool and return its output. If it fails, its complaints are the error's note."""
    environment = os.environ | {"LC_ALL": "C", "MAKEFLAGS": ""}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if result.returncode != 0:
        error = SetupError(f"cannot make the Linux node's image: {command[0]} failed")
        error.add_note(result.stderr.strip())
        raise error
    return result.stdout


def _fetch(apt_options: list[str]) -> Kernel:
    (image,) = _dependencies("linux-image-amd64", "linux-image-", apt_options)
    kernel = Kernel(image.removeprefix("linux-image-"))
    if kernel.folder.exists():
        return kernel
    print(f"Downloading Debian's Linux {kernel.release} (85 MB)", flush=True)
    headers = f"linux-headers-{kernel.release}"
    support = _dependencies(headers, "linux-(?:headers|kbuild)-", apt_options)
    with tempfile.TemporaryDirectory(dir=paths.cache()) as scratch:
        folder = Path(scratch) / "kernel"
        folder.mkdir()
        run("apt-get", *apt_options, "download", image, headers, *support, cwd=folder)
        (package,) = folder.glob("linux-image-*.deb")
        _take_kernel(package, Path(scratch) / "root", folder)
        package.unlink()
        if not kernel.folder.exists():  # another checkout may have been quicker
            folder.rename(kernel.folder)
    return kernel


def _dependencies(package: str, prefix: str, apt_options: list[str]) -> list[str]:
    listing = run("apt-cache", *apt_options, "depends", package)
    found = re.findall(rf"Depends: ({prefix}\S+)", listing)
    if not found:
        raise SetupError(f"apt does not know the package {package}")
    return found


def _take_kernel(package: Path, root: Path, folder: Path) -> None:
    """Keep the kernel, also uncompressed so that QEMU enters it directly, and a few modules."""
    run("dpkg-deb", "--extract", package, root)
    (compressed,) = root.glob("boot/vmlinuz-*")
    contents = compressed.read_bytes()
    (folder / "vmlinuz").write_bytes(contents)
    payload = contents[contents.index(XZ_MAGIC) :]
    (folder / "vmlinux").write_bytes(lzma.LZMADecompressor().decompress(payload))
    # Loading a module that has type information makes the kernel parse all of its own.
    for module in root.glob("lib/modules/**/*.ko"):
        if module.stem in ("fuse", *CARD_MODULES):
            run("objcopy", "--remove-section=.BTF", module, folder / module.name)
