"""Keeps one machine up at a time, so that no other competes with it for the host."""

import os
from contextlib import ExitStack
from typing import Any

from cnw.errors import CnwError, MachineError
from cnw.machine import Spec, booted, describe

ALIVE = ("ready", "busy")


class OneMachine:
    def __init__(self) -> None:
        self.name = f"checks-{os.getpid()}"
        self._spec: Spec | None = None
        self.status: dict[str, Any] = {}
        self._running = ExitStack()
        self._failures: dict[Spec, str] = {}

    def serves(self, spec: Spec) -> bool:
        """Whether that machine is the one that is up, and all its nodes are alive."""
        if spec != self._spec:
            return False
        try:
            return all(node["state"] in ALIVE for node in describe(self.name)["nodes"])
        except MachineError:
            return False

    def boot(self, spec: Spec) -> None:
        """Replace the running machine. One that has failed to boot is not tried again."""
        self.remove()
        if spec in self._failures:
            raise MachineError(self._failures[spec])
        try:
            self.status = dict(self._running.enter_context(booted(spec, self.name)))
        except CnwError as error:
            self._failures[spec] = str(error)
            raise
        self._spec = spec

    def remove(self) -> None:
        self._spec = None
        self._running.close()
