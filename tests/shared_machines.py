"""One machine for each kernel, which a worker's tests share."""

import os
import signal
from contextlib import ExitStack, suppress

from cnw.errors import MachineError
from cnw.machine import Spec, booted, describe

SHARED_MACHINES = {
    "cnw": Spec("cnw", nodes=4),
    "cnl": Spec("cnl", nodes=2),
    "cnl-tuned": Spec("cnl-tuned", nodes=2),
}


class SharedMachines:
    def __init__(self):
        self._running = {}

    def name_of(self, system):
        """One that has lost a node is booted again, so that a failure does not fail every test."""
        name = _name(system)
        self._signal(name, signal.SIGCONT)
        if name in self._running and not _is_whole(name):
            self._running.pop(name).close()
        if name not in self._running:
            stack = ExitStack()
            stack.enter_context(booted(SHARED_MACHINES[system], name))
            self._running[name] = stack
        return name

    def freeze(self, system):
        """It takes none of the host's time until it is next asked for."""
        self._signal(_name(system), signal.SIGSTOP)

    def close(self):
        for stack in self._running.values():
            stack.close()

    def _signal(self, name, number):
        if name in self._running:
            with suppress(MachineError, ProcessLookupError):
                for node in describe(name)["nodes"]:
                    if node["pid"] and node["state"] != "down":
                        os.kill(node["pid"], number)


def _name(system):
    return f"shared-{system}"


def _is_whole(name):
    try:
        return all(node["state"] in ("ready", "busy") for node in describe(name)["nodes"])
    except MachineError:
        return False
