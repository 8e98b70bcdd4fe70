"""Host cores of their own for the fabric and for every guest core, so that the wall clock holds."""

import os
import re
from contextlib import suppress
from pathlib import Path

from cnw.errors import MachineError
from cnw.machine.folder import Folder, exclusively, sweep

ACCELERATORS = ("kvm",)
TOPOLOGY = Path("/sys/devices/system/cpu")
GUEST_CORE_THREAD = re.compile(r"CPU (\d+)/(KVM|TCG)\n")
CLAIM_FILE = "host-cores"


def claim(folder: Folder, count: int) -> list[int]:
    """That many host cores which no other machine has claimed, or none if they do not fit."""
    with exclusively():
        cores = choose(os.sched_getaffinity(0), _claimed(), count)
        (folder.path / CLAIM_FILE).write_text(" ".join(map(str, cores)))
    return cores


def choose(allowed: set[int], taken: set[int], count: int) -> list[int]:
    """Prefer physical cores that nobody uses, and leave the host its lowest ones."""
    free, used = allowed - taken, set(taken)
    if len(free) < count:
        return []
    physical = {core: _physical_core(core) for core in allowed | taken}
    chosen = []
    for _ in range(count):
        crowding = [physical[core] for core in used]
        _, core = max((-crowding.count(physical[core]), core) for core in free)
        free.remove(core)
        used.add(core)
        chosen.append(core)
    return chosen


def pin(cores: list[int], fabric: int, node: int) -> None:
    """The fabric takes the first core, and the guest cores of one node's QEMU the rest.

    QEMU's other threads seldom run. They get the spare cores, or else share the fabric's.
    """
    own = iter(cores[1:])
    with exclusively():
        spare = os.sched_getaffinity(0) - _claimed() or {cores[0]}
    for thread in _threads(fabric):
        os.sched_setaffinity(thread, {cores[0]})
    for thread in _threads(node):
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread, spare)
    for thread in guest_core_threads(node):
        os.sched_setaffinity(thread, {next(own)})
    if next(own, None) is not None:
        raise MachineError("cannot pin the guest cores: QEMU does not name a thread for each")


def guest_core_threads(pid: int) -> list[int]:
    """The threads of a QEMU that run its cores, in the cores' order."""
    found = {}
    for thread in _threads(pid):
        with suppress(FileNotFoundError, ProcessLookupError):
            name = Path(f"/proc/{pid}/task/{thread}/comm").read_text()
            if match := GUEST_CORE_THREAD.fullmatch(name):
                found[int(match[1])] = thread
    return [found[core] for core in sorted(found)]


def _claimed() -> set[int]:
    """Within `exclusively`."""
    claims = (Folder(name).path / CLAIM_FILE for name in sweep())
    return {int(core) for file in claims if file.exists() for core in file.read_text().split()}


def _threads(pid: int) -> list[int]:
    return [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()]


def _physical_core(core: int) -> str:
    """The same for hardware threads of one core."""
    siblings = TOPOLOGY / f"cpu{core}" / "topology" / "thread_siblings_list"
    return siblings.read_text() if siblings.exists() else str(core)
