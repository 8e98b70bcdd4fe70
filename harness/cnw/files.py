"""Writing a file safely, and knowing it again."""

import hashlib
import os
from pathlib import Path


def write_whole(file: Path, contents: bytes | str, mode: int | None = None) -> None:
    """It appears whole or not at all. Text is written as UTF-8."""
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def sha256(file: Path) -> str:
    with file.open("rb") as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()
