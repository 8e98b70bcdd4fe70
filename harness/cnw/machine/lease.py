"""Nodes for one job: some of a running machine's, or a machine of its own.

yod runs `cnw lease` with a pipe as standard input, and reads `key=value` lines up to an empty one.
The nodes are the job's until that pipe closes, as it does however yod ends.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from cnw.errors import CnwError, MachineError, UsageError
from cnw.machine import control, images
from cnw.machine.folder import Description, Folder, exclusively
from cnw.machine.spec import Spec, counted, default_cores, format_size

# A job that has just ended may take a moment to let go of its nodes.
PATIENCE_SECONDS = 2
RETRY_SECONDS = 0.05

# A terminal or a batch system sends these to yod's whole group. What they mean is for yod to say.
JOB_SIGNALS = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


class Need(NamedTuple):
    os: str
    clock: str
    nodes: int
    cores: int
    memory: int | None


class Lease(NamedTuple):
    machine: Description
    nids: list[int]


def serve(need: Need, name: str | None) -> None:
    """Print the lease, and hold it until standard input closes."""
    for signal_name in JOB_SIGNALS:
        signal.signal(signal.Signals[signal_name], signal.SIG_IGN)
    with _leased(need, name) as (machine, nids):
        _reply(
            fabric=machine["fabric"],
            nodes=",".join(map(str, nids)),
            cores=machine["cores"],
            memory=machine["memory"],
            accelerator=machine["accelerator"],
            oversubscribed=int(machine["oversubscribed"]),
            consoles=machine["consoles"],
        )
        sys.stdin.buffer.read()


def refuse(error: CnwError | OSError) -> None:
    for note in getattr(error, "__notes__", []):
        print(note, file=sys.stderr)
    _reply(error=" ".join(str(error).splitlines()))


def _reply(**fields: object) -> None:
    text = "".join(f"{key}={value}\n" for key, value in fields.items()) + "\n"
    try:
        os.write(sys.stdout.fileno(), os.fsencode(text))
    except BrokenPipeError:
        sys.exit(1)  # yod has gone, and there is nobody to tell


@contextmanager
def _leased(need: Need, name: str | None) -> Iterator[Lease]:
    if need.nodes < 1:
        raise UsageError(f"a job needs at least one node, not {need.nodes}")
    with ExitStack() as held:
        folder = control.find(name)
        if not control.chosen_name(name) and not folder.is_alive():
            folder = Folder(f"job-{os.urandom(4).hex()}")
            held.enter_context(control.booted(_fit(need), folder.name, lifeline=sys.stdin.fileno()))
        yield _take(need, folder, held)


def _fit(need: Need) -> Spec:
    cores = max(need.cores, default_cores(need.clock))
    memory = Spec.memory if need.memory is None else need.memory
    return Spec(need.os, need.clock, need.nodes, cores, memory)


def _take(need: Need, folder: Folder, held: ExitStack) -> Lease:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        with exclusively():
            machine = folder.read()
            if objection := _mismatch(need, machine) or _staleness(machine):
                raise MachineError(f"machine '{folder.name}' {objection}")
            states = [node["state"] for node in machine["nodes"]]
            nids = [nid for nid, state in enumerate(states) if state == "ready"][: need.nodes]
            if len(nids) == need.nodes:
                for nid in nids:
                    held.callback(os.close, folder.take(nid))
                return Lease(machine, nids)
        if "busy" not in states or time.monotonic() >= deadline:
            census = ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states)))
            raise MachineError(
                f"the job needs {counted(need.nodes, 'node')}, "
                f"and machine '{folder.name}' has {census}"
            )
        time.sleep(RETRY_SECONDS)


def _mismatch(need: Need, machine: Description) -> str | None:
    if machine["os"] != need.os:
        return f"runs {machine['os']}, not {need.os}"
    if machine["clock"] != need.clock:
        return f"keeps the {machine['clock']} clock, not the {need.clock} clock"
    if len(machine["nodes"]) < need.nodes:
        return f"has {counted(len(machine['nodes']), 'node')}, and the job needs {need.nodes}"
    if machine["cores"] < need.cores:
        return f"has {counted(machine['cores'], 'core')} a node, and the job needs {need.cores}"
    if need.memory is not None and machine["memory"] < need.memory:
        return f"has {format_size(machine['memory'])} a node, not {format_size(need.memory)}"
    return None


def _staleness(machine: Description) -> str | None:
    """Nobody should measure a kernel that has been rebuilt since it booted."""
    kernel = machine["images"]["kernel"]["path"] if machine["own_kernel"] else None
    for role, file in images.files(machine["os"], kernel).items():
        if not images.is_same(machine["images"][role], file):
            return f"runs a stale {role}, which is not {file}; shut it down and boot it again"
    return None
