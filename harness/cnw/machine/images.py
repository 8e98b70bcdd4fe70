"""The files that a machine runs, and whether they have changed since it booted."""

from pathlib import Path
from typing import TypedDict

from cnw import paths
from cnw.errors import UsageError
from cnw.files import sha256
from cnw.machine import linux, linux_image
from cnw.machine.rack import Settings
from cnw.machine.spec import Spec

QK = paths.SHARE / "qk.elf"
FRESH_MEMORY = "cnw_zeroed"
"""A node's memory is a new file. Were the QK to clear it all, the host would have to hold it."""
FABRIC = paths.LIBEXEC / "cnw-fabric"


class Image(TypedDict):
    path: str
    modified_ns: int
    sha256: str


def files(system: str, own_kernel: str | None) -> dict[str, Path]:
    """By role. The fabric counts, because it holds the NICs' firmware."""
    if own_kernel is None:
        kernel = paths.built(QK) if system == "cnw" else linux_image.ready(linux_image.KERNEL)
    elif not (kernel := Path(own_kernel)).is_file():
        raise UsageError(f"the kernel image {kernel} is missing")
    initramfs = {} if system == "cnw" else {"initramfs": linux_image.ready(linux_image.INITRAMFS)}
    return {"kernel": kernel, **initramfs, "fabric": paths.built(FABRIC)}


def command_line(spec: Spec, nid: int) -> str:
    if rack := spec.hardware.rack:
        return command_line_on_metal(spec.os, rack.settings, spec.append)
    if spec.os == "cnw":
        return f"{FRESH_MEMORY} {spec.append}".strip()
    return f"{linux.command_line(spec.os, spec.cores_of(nid), spec.clock)} {spec.append}".strip()


def command_line_on_metal(system: str, settings: Settings, append: str) -> str:
    """Without the key, and without what differs from node to node."""
    if system == "cnw":
        words = [f"cnw_cores={settings.cores}", *["cnw_smt"] * settings.hyperthreads]
    else:
        own = linux.command_line_on_metal(system, settings.cores, settings.hyperthreads)
        words = [own, *settings.linux_options.split()]
    return " ".join([*words, *append.split()])


def identify(file: Path) -> Image:
    return Image(path=str(file), modified_ns=file.stat().st_mtime_ns, sha256=sha256(file))


def is_same(image: Image, file: Path) -> bool:
    """Whether `file` holds the image's bytes. Only a file that was touched is read again."""
    untouched = (str(file), file.stat().st_mtime_ns) == (image["path"], image["modified_ns"])
    return untouched or sha256(file) == image["sha256"]
