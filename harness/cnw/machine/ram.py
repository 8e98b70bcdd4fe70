"""A node's memory: an anonymous file, most of which is a hole."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from cnw.machine.folder import PRIVATE_FILE_MODE

BLOCK_BYTES = 64 << 10


def create(name: str, size: int, cleanup: ExitStack) -> int:
    descriptor = os.memfd_create(f"cnw-{name}")
    cleanup.callback(os.close, descriptor)
    os.fchmod(descriptor, PRIVATE_FILE_MODE)
    os.ftruncate(descriptor, size)
    return descriptor


def save(ram: int, path: Path) -> None:
    """Write it to a file that has holes wherever the memory is zero."""
    with path.open("wb") as file:
        for start, end in _extents(ram):
            for offset in range(start, end, BLOCK_BYTES):
                block = os.pread(ram, min(BLOCK_BYTES, end - offset), offset)
                if block != bytes(len(block)):
                    file.seek(offset)
                    file.write(block)


def restore(saved: int, ram: int) -> None:
    """Fill new memory from a file that `save` wrote."""
    for offset, end in _extents(saved):
        os.lseek(ram, offset, os.SEEK_SET)
        while offset < end:
            offset += os.sendfile(ram, saved, offset, end - offset)


def _extents(descriptor: int) -> Iterator[tuple[int, int]]:
    """The start and end of each part that is not a hole."""
    end = 0
    while True:
        try:
            start = os.lseek(descriptor, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno == errno.ENXIO:
                return
            raise
        end = os.lseek(descriptor, start, os.SEEK_HOLE)
        yield start, end
