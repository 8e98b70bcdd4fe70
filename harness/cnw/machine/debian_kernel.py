"""Debian's own kernel, downloaded into the cache and never installed. Nothing here needs root."""

import lzma
import re
import struct
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cnw import caching, paths, tools
from cnw.errors import SetupError

XZ_MAGIC = b"\xfd7zXZ\x00"
SETUP_SECTORS_AT, PAYLOAD_AT, SECTOR_BYTES = 0x1F1, 0x248, 512  # Linux's boot protocol
SIZE_BYTES = 4  # the payload ends with its uncompressed size
CARD_MODULES = (
    *("e1000e", "virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev"),
    *("virtio_pci", "failover", "net_failover", "virtio_net"),
)
"""For the Ethernet cards, each after those that it needs."""

run = partial(tools.output_of, "make the Linux node's image")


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


def _fetch(apt_options: list[str]) -> Kernel:
    (image,) = _dependencies("linux-image-amd64", "linux-image-", apt_options)
    kernel = Kernel(image.removeprefix("linux-image-"))
    if kernel.folder.exists():
        return kernel
    caching.tell(f"downloading Debian's Linux {kernel.release} (about 85 MB)")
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
    (folder / "vmlinuz").write_bytes(image := compressed.read_bytes())
    _decompress(_payload(image), folder / "vmlinux")
    for module in root.glob("**/modules/**/*.ko*"):
        if (name := module.name.partition(".")[0]) in ("fuse", *CARD_MODULES):
            contents, kept = module.read_bytes(), folder / f"{name}.ko"
            kept.write_bytes(lzma.decompress(contents) if module.suffix == ".xz" else contents)
            # Loading a module that has type information makes the kernel parse all of its own.
            run("objcopy", "--remove-section=.BTF", kept)


def _payload(image: bytes) -> bytes:
    offset, length = struct.unpack_from("<II", image, PAYLOAD_AT)
    start = (1 + image[SETUP_SECTORS_AT]) * SECTOR_BYTES + offset
    return image[start : start + length - SIZE_BYTES]


def _decompress(payload: bytes, file: Path) -> None:
    """Debian 12 compresses its kernel with xz, and 13 with zstd."""
    if payload.startswith(XZ_MAGIC):
        file.write_bytes(lzma.decompress(payload))
    else:
        (compressed := file.with_suffix(".zst")).write_bytes(payload)
        run("zstd", "--decompress", "--rm", compressed)
