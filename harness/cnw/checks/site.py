"""What a site says of its Slurm cluster, in the shipped file or the one in $CNW_SITE."""

import functools
import os
import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cnw import paths
from cnw.errors import UsageError
from cnw.machine import model_file
from cnw.machine.model_file import Check, shown, whole

VARIABLE = "CNW_SITE"
SHIPPED = paths.SOURCE / "reframe_checks" / "config" / "site.toml"
FORMAT = 1


@dataclass(frozen=True)
class Site:
    file: Path
    access: list[str]
    hosts: int
    interface: str
    cores: int
    modules: list[str]
    compiler: str
    launcher: str


def _line(value: object) -> str | None:
    fits = isinstance(value, str) and value.isprintable()
    return None if fits else f"must be a line of text, not {shown(value)}"


def _lines(value: object) -> str | None:
    fits = isinstance(value, list) and not any(map(_line, value))
    return None if fits else f'must be a list such as ["one", "two"], not {shown(value)}'


def _command(value: Any) -> str | None:
    try:
        return _line(value) or (None if shlex.split(value) else "is empty")
    except ValueError as error:
        return str(error).lower()


_KEYS: dict[str, Check] = {
    "format": whole(FORMAT, FORMAT),
    "access": _lines,
    "hosts": whole(1, 64),
    "interface": _line,
    "cores": whole(1, 1024),
    "modules": _lines,
    "compiler": _command,
    "launcher": _command,
}


def current() -> Site:
    return _load(Path(os.environ.get(VARIABLE) or SHIPPED).absolute())


@functools.cache
def _load(file: Path) -> Site:
    """A copy needs only the keys in which it differs."""
    given = _read(SHIPPED) | _read(file)
    del given["format"]
    return Site(file, **given)


def _read(file: Path) -> dict[str, Any]:
    try:
        return model_file.checked(tomllib.loads(model_file.read_text(file)), _KEYS, "")
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file}: is not TOML: {error}") from None
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from None
