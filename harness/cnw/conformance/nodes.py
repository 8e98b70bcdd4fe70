"""Runs cases under yod: on one machine that stays up, or on their own if they need more."""

import math
import re
from contextlib import ExitStack
from pathlib import Path

from cnw import paths
from cnw.conformance.ending import TEST_OF_THE_TIME_LIMIT, Ending, launch
from cnw.conformance.plan import NODES, Trial
from cnw.errors import MachineError
from cnw.machine import Spec, booted, describe, model
from cnw.results.catalogue import RANKS_PER_NODE
from cnw.units import MEGABYTE

NODE_MEGABYTES = 768
SMALL_NODE_MEGABYTES = 256
HEADROOM = 1.5
"""The lists' figures are of memory that is touched, and CNW has to supply all that is mapped."""

TIME_LIMIT_STATUS = 124
LOADING_SECONDS = 180
YOD_BLAMES_NO_RANK = re.compile(r"^yod: (?!rank \d+ )", re.MULTILINE)


class Nodes:
    def __init__(self, name: str) -> None:
        self._name = name
        self._running = ExitStack()
        self._is_up = False

    def run(self, trial: Trial, tests: Path, patience: float) -> Ending:
        case = trial.case
        stretch = 1 if case.program == TEST_OF_THE_TIME_LIMIT else patience
        seconds = math.ceil(case.seconds * stretch)
        yod = [
            *(str(paths.built(paths.YOD)), "-sz", str(case.ranks), f"-{trial.mode}"),
            *("-portals", trial.portals, "-tlimit", str(seconds), *self._machine_for(trial)),
        ]
        settings = {"LD_LIBRARY_PATH": str(paths.MPI / "lib")}
        ending = launch(yod, case, tests, settings, seconds + LOADING_SECONDS)
        if ending.status and self._is_up and not self._is_ready():
            self.close()
        if ending.status == TIME_LIMIT_STATUS and not ending.timed_out:
            return ending._replace(timed_out=True)
        is_our_fault = ending.status and YOD_BLAMES_NO_RANK.search(ending.output)
        return ending._replace(broken=ending.timed_out or bool(is_our_fault))

    def close(self) -> None:
        self._is_up = False
        self._running.close()

    def _machine_for(self, trial: Trial) -> list[str]:
        case = trial.case
        if case.gigabytes:
            share = min(1, RANKS_PER_NODE[trial.mode] / case.ranks)
            gigabytes = math.ceil(case.gigabytes * share * HEADROOM) + 1
            return ["-machine", model.DEFAULT, "-memory", f"{gigabytes}G"]
        if trial.nodes > NODES:
            return ["-machine", model.DEFAULT, "-memory", f"{SMALL_NODE_MEGABYTES}M"]
        if not self._is_up:
            spec = Spec(nodes=NODES, memory=NODE_MEGABYTES * MEGABYTE)
            self._running.enter_context(booted(spec, self._name))
            self._is_up = True
        return ["-machine", self._name]

    def _is_ready(self) -> bool:
        try:
            return all(node["state"] == "ready" for node in describe(self._name)["nodes"])
        except MachineError:
            return False
