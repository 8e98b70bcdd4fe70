"""A machine's key: 32 hexadecimal digits in a file. Whoever has it can use the nodes."""

import os
import re
import secrets
import stat
from pathlib import Path

from cnw.errors import UsageError
from cnw.machine import model_file
from cnw.machine.folder import PRIVATE_FILE_MODE

KEY_BYTES = 16


def draw() -> str:
    return secrets.token_hex(KEY_BYTES)


def provide(file: Path) -> str:
    """Read the key, first making one if there is no such file."""
    try:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, PRIVATE_FILE_MODE)
    except FileExistsError:
        return _read(file)
    except OSError as error:
        raise UsageError(f"cannot make the key {file}: {error.strerror}") from None
    with os.fdopen(descriptor, "w") as new:
        print(key := draw(), file=new)
    return key


def _read(file: Path) -> str:
    try:
        key = model_file.read_text(file).strip().lower()
    except UsageError as error:
        raise UsageError(f"the key {file} {error}") from None
    if not re.fullmatch(f"[0-9a-f]{{{2 * KEY_BYTES}}}", key):
        raise UsageError(f"{file} is not a key, which is {2 * KEY_BYTES} hexadecimal digits")
    if file.stat().st_mode & (stat.S_IROTH | stat.S_IWOTH):
        raise UsageError(f"anyone can use the key {file}; `chmod o=` mends that")
    return key
