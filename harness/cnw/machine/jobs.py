"""The jobs on a machine. Each has a file in its folder, and runs for as long as that is locked."""

import json
import os
import string
import time
from typing import TypedDict

from cnw.machine.folder import PRIVATE_FILE_MODE, Folder, hold, is_locked

LETTERS = string.ascii_letters.replace("X", "") + string.digits + "#$%"
"""One for each node of the largest machine. In `cnw status`, X is a node that is down."""
COUNT_FILE = "jobs-so-far"


class Job(TypedDict):
    id: int
    """From 1, in the order in which the machine's jobs came."""
    letter: str
    pid: int
    """Of its yod."""
    nodes: list[int]
    ranks: int | None
    started: float
    """In seconds since 1970."""
    command: str


def enter(folder: Folder, nids: list[int], ranks: int | None, command: str) -> int:
    """List the parent's job until the returned descriptor closes. Within `exclusively`."""
    taken = {job["letter"] for job in running(folder)}
    count = folder.path / COUNT_FILE
    count.touch(PRIVATE_FILE_MODE)
    number = 1 + int(count.read_text() or 0)
    count.write_text(str(number))
    job = Job(
        id=number,
        letter=next(letter for letter in LETTERS if letter not in taken),
        pid=os.getppid(),
        nodes=nids,
        ranks=ranks,
        started=time.time(),
        command=command,
    )
    file = folder.path / f"job-{number}.json"
    descriptor = hold(file)
    file.write_text(json.dumps(job))
    return descriptor


def running(folder: Folder) -> list[Job]:
    """The oldest first. Removes the files of those that have ended. Within `exclusively`."""
    jobs: list[Job] = []
    for file in folder.path.glob("job-*.json"):
        if is_locked(file):
            jobs.append(json.loads(file.read_text()))
        else:
            file.unlink()
    return sorted(jobs, key=lambda job: job["id"])
