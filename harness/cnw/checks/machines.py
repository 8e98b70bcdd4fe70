"""Where the checks' jobs run: on one shared wall-clock machine, or each on its own exact one."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from cnw.errors import CnwError, MachineError
from cnw.machine import Spec, booted, describe, description, plan
from cnw.machine.folder import Folder

ALIVE = ("ready", "busy")
ONLY_OF_A_RUNNING_MACHINE = (
    *("name", "nodes", "oversubscribed", "host_cores", "seed"),
    *("fabric", "turns", "reboots", "consoles", "fabric_pid", "supervisor_pid"),
)


class Place(NamedTuple):
    name: str
    """For yod's -machine."""
    status: dict[str, Any]
    """For the manifest."""


def lasting_status(spec: Spec) -> dict[str, Any]:
    """What a manifest records of a machine that yod boots for one job."""
    status = description.compose(plan.prepare(spec), Folder("private"), [])
    return {key: value for key, value in status.items() if key not in ONLY_OF_A_RUNNING_MACHINE}


class Machines:
    def __init__(self) -> None:
        self._name = f"checks-{os.getpid()}"
        self._spec: Spec | None = None
        self._statuses: dict[Spec, dict[str, Any]] = {}
        self._failures: dict[Spec, str] = {}
        self._running = ExitStack()

    def must_boot(self, spec: Spec) -> bool:
        """Whether that is a wall-clock machine, and is not up with all its nodes alive."""
        if spec.clock == "exact":
            return False
        try:
            return spec != self._spec or any(
                node["state"] not in ALIVE for node in describe(self._name)["nodes"]
            )
        except MachineError:
            return True

    def provide(self, spec: Spec, stage: Path) -> Place:
        """For a job that starts in `stage`. A machine that has failed is not tried again."""
        if spec in self._failures:
            raise MachineError(self._failures[spec])
        try:
            return self._private(spec, stage) if spec.clock == "exact" else self._shared(spec)
        except CnwError as error:
            self._failures[spec] = str(error)
            raise

    def remove(self) -> None:
        self._spec = None
        self._running.close()

    def _shared(self, spec: Spec) -> Place:
        """Only one is up at a time, so that no other competes with it for the host."""
        if self.must_boot(spec):
            self.remove()
            self._statuses[spec] = dict(self._running.enter_context(booted(spec, self._name)))
            self._spec = spec
        return Place(self._name, self._statuses[spec])

    def _private(self, spec: Spec, stage: Path) -> Place:
        """yod starts it, from a copy of the very text that the manifest records."""
        if spec not in self._statuses:
            self._statuses[spec] = lasting_status(spec)
        lasting = self._statuses[spec]
        copy = Path("machine", lasting["model"])
        (stage / copy.parent).mkdir(exist_ok=True)
        (stage / copy).write_bytes(lasting["model_text"].encode())
        return Place(str(copy), lasting)
