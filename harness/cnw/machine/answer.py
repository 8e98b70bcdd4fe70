"""A supervisor's word that its nodes are ready, or why they are not: one line of JSON."""

import json
import os
from contextlib import suppress

from cnw.errors import MachineError


def send(descriptor: int, error: Exception | None) -> None:
    lines = [str(error), *getattr(error, "__notes__", [])] if error else []
    with suppress(ConnectionError):
        os.write(descriptor, json.dumps(lines).encode() + b"\n")


def check(line: bytes) -> None:
    """Raise the failure that it tells of, if any."""
    if lines := json.loads(line):
        cause, *notes = lines
        error = MachineError(cause)
        for note in notes:
            error.add_note(note)
        raise error
