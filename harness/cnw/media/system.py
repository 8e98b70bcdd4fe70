"""One kernel as a boot loader starts it on a real node."""

import hashlib
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cnw import paths
from cnw.errors import UsageError
from cnw.machine import images, linux_image
from cnw.machine.rack import Settings

IMAGE_BYTES = 8
# What the kernels keep of a command line, less the key, the image and a node's own words.
LONGEST_COMMAND_LINE = {"cnw": 1024 - 200, "linux": 2048 - 200}


@dataclass(frozen=True)
class System:
    os: str
    settings: Settings
    key: str
    kernel: str | None = None
    """The path of an image to boot instead of the one that `make` built."""
    append: str = ""

    @cached_property
    def files(self) -> list[Path]:
        """The kernel, and then any initramfs."""
        own = images.files(self.os, self.kernel)
        if self.os == "cnw":
            return [own["kernel"]]
        kernel = own["kernel"] if self.kernel else paths.built(linux_image.VMLINUZ)
        return [kernel, own["initramfs"], paths.built(linux_image.CARD_DRIVERS)]

    @cached_property
    def command_line(self) -> str:
        line = images.command_line_on_metal(self.os, self.settings, self.append)
        if len(line.encode()) > (
            most := LONGEST_COMMAND_LINE["cnw" if self.os == "cnw" else "linux"]
        ):
            raise UsageError(
                f"the kernel's command line has {len(line)} bytes, and room for {most}"
            )
        return line

    @cached_property
    def image(self) -> int:
        """What its nodes tell a gateway, which takes no node that says otherwise."""
        parts = [self.command_line, *(images.identify(file)["sha256"] for file in self.files)]
        return int.from_bytes(hashlib.sha256(" ".join(parts).encode()).digest()[:IMAGE_BYTES])

    @property
    def folder(self) -> str:
        """Where its files lie on the medium. A node that is still loading gets no mixture."""
        return f"cnw/image-{self.image:016x}"

    def places(self) -> list[str]:
        return [f"{self.folder}/{name}" for name in ("kernel", "node", "cards")[: len(self.files)]]

    def grub_commands(self) -> list[str]:
        """They use the variables `address` and `mac`, either of which may be empty."""
        kernel, *others = (f"/{place}" for place in self.places())
        words = [*self.command_line.split(), f"cnw_key={self.key}", f"cnw_image={self.image:016x}"]
        line = f"{kernel} {shlex.join(words)} cnw_address=$address cnw_mac=$mac"
        if self.os == "cnw":
            return [f"multiboot2 {line}", "boot"]
        return [f"linux {line}", f"initrd {' '.join(others)}", "boot"]
