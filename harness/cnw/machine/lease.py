"""Nodes for one job: some of a running machine's, or a machine of its own.

yod runs `cnw lease` with a pipe as standard input, and reads `key=value` lines up to an empty one.
The nodes are the job's until that pipe closes, as it does however yod ends.
"""

import dataclasses
import fcntl
import json
import os
import select
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from cnw.errors import CnwError, MachineError, UsageError
from cnw.machine import (
    allocation,
    allocator,
    control,
    description,
    emulator,
    images,
    jobs,
    model,
    turns,
)
from cnw.machine.faults import Faults
from cnw.machine.folder import NAME_PATTERN, Description, Folder, exclusively
from cnw.machine.needs import Need, census
from cnw.machine.rack import MOST_NODES
from cnw.machine.spec import DEFAULT_CORES, Spec
from cnw.machine.torus import Torus

# A job that has just ended may take a moment to let go of its nodes.
PATIENCE_SECONDS = 2
RETRY_SECONDS = 0.05

# A terminal or a batch system sends these to yod's whole group. What they mean is for yod to say.
JOB_SIGNALS = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")

NOTE_VARIABLE = "CNW_LEASE_NOTE"
"""Names a file for the machine's description. Only remote nodes can say what they run on."""

NO_ROOM_TO_SCATTER = "a job's own machine has no room to scatter it; `cnw boot` starts a larger one"


class Lease(NamedTuple):
    machine: Description
    shares: list[list[int]]
    """The nodes of each part."""


def serve(need: Need, name: str | None) -> None:
    """Print the lease, and hold it until standard input closes."""
    for signal_name in JOB_SIGNALS:
        signal.signal(signal.Signals[signal_name], lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    with _leased(need, name) as (machine, shares):
        warn_of_faults(machine)
        if note := os.environ.get(NOTE_VARIABLE):
            Path(note).write_text(json.dumps(machine))
        nodes = [machine["nodes"][nid] for share in shares for nid in share]
        _reply(
            fabric=machine["fabric"],
            nodes=_commas(node["nid"] for node in nodes),
            counts=_commas(map(len, shares)),
            node_cores=_commas(node["cores"] for node in nodes),
            node_memory=_commas(node["memory"] for node in nodes),
            accelerator=machine["accelerator"],
            oversubscribed=int(machine["oversubscribed"]),
            consoles=machine["consoles"],
            clock=machine["clock"],
            model=" ".join((machine["model"] or "").splitlines()),
            quantum_ns=f"{machine['quantum_ns'] or 0:g}",
        )
        sys.stdin.buffer.read()


def warn_of_faults(machine: Description) -> None:
    """On every job's standard error, so that no log of one passes for an ordinary machine's."""
    if machine["faults"]:
        print(
            f"cnw: machine '{machine['name']}' has its fault switch on "
            f"({Faults(**machine['faults'])}), so its timings are not results",
            file=sys.stderr,
        )


def refuse(error: CnwError | OSError) -> None:
    for note in getattr(error, "__notes__", []):
        print(note, file=sys.stderr)
    _reply(error=" ".join(str(error).splitlines()))


def _commas(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))


def _reply(**fields: object) -> None:
    text = "".join(f"{key}={value}\n" for key, value in fields.items()) + "\n"
    try:
        os.write(sys.stdout.fileno(), os.fsencode(text))
    except BrokenPipeError:
        sys.exit(1)  # yod has gone, and there is nobody to tell


@contextmanager
def _leased(need: Need, name: str | None) -> Iterator[Lease]:
    name = control.chosen_name(name)
    with ExitStack() as held:
        if _means_running_machine(name):
            folder = control.find(name)
        else:
            folder = Folder(f"job-{os.urandom(4).hex()}")
            wanted = _fit(need, name)  # refuses a bad request before anything is built
            with _while_wanted():
                if emulator.usable_clock(need.clock) != need.clock:
                    need = dataclasses.replace(need, clock="wall")
                    wanted = _fit(need, name)
                held.enter_context(control.booted(wanted, folder.name, lifeline=sys.stdin.fileno()))
            if need.scatter:
                print(f"cnw: {NO_ROOM_TO_SCATTER}", file=sys.stderr)
        lease = _take(need, folder, held)
        if address := lease.machine["turns"]:
            held.enter_context(turns.taken(address, need.seed))
        yield lease


def _means_running_machine(name: str | None) -> bool:
    """Otherwise the job gets a machine of its own, and any name is that of a model."""
    if name is None:
        return control.find(None).is_alive()
    is_model = name in model.shipped() or os.path.lexists(name)
    return bool(NAME_PATTERN.fullmatch(name)) and (Folder(name).is_alive() or not is_model)


def _fit(need: Need, model_name: str | None) -> Spec:
    """The smallest machine that has every listed node, and can take the job."""
    if any(part.count is None and not part.listed for part in need.parts):
        raise UsageError("a size of 'all' needs a list of nodes, or a machine from `cnw boot`")
    cores = None
    if need.clock == "wall" and model_name is None:
        cores = max(DEFAULT_CORES, *(part.cores for part in need.parts))
    chosen = model_name or model.DEFAULT
    spec = Spec(
        need.os, need.clock, 1, cores, need.memory, need.kernel, model=chosen, seed=need.seed
    )
    most = min(MOST_NODES, spec.hardware.torus.places)
    nodes = [description.node(spec, nid) for nid in range(most)]
    if objection := need.objection(nodes):
        raise UsageError(f"the largest machine of {spec.hardware.name} {objection}")
    size = next(size for size in range(1, most + 1) if not need.objection(nodes[:size]))
    return dataclasses.replace(allocation.spread_if_asked(spec), nodes=size)


@contextmanager
def _while_wanted() -> Iterator[None]:
    """Interrupt the body, which may take minutes, if standard input closes."""
    lifeline = sys.stdin.fileno()
    hang_up = select.poll()
    hang_up.register(lifeline, select.POLLHUP)

    def check(*_: object) -> None:
        if hang_up.poll(0):
            raise MachineError("the machine is no longer wanted")

    flags = fcntl.fcntl(lifeline, fcntl.F_GETFL)
    signal.signal(signal.SIGIO, check)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, flags | os.O_ASYNC)
    try:
        check()
        yield
    finally:
        fcntl.fcntl(lifeline, fcntl.F_SETFL, flags)


def _take(need: Need, folder: Folder, held: ExitStack) -> Lease:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        with exclusively():
            machine = folder.read()
            if objection := _mismatch(need, machine) or staleness(machine):
                raise MachineError(f"machine '{folder.name}' {objection}")
            if shares := _choose(need, machine):
                nids = [nid for share in shares for nid in share]
                everything = range(len(machine["nodes"]))
                for nid in everything if machine["clock"] == "exact" else nids:
                    held.callback(os.close, folder.take(nid))
                held.callback(os.close, jobs.enter(folder, nids, need.ranks, need.label))
                return Lease(machine, shares)
        states = [node["state"] for node in machine["nodes"]]
        if time.monotonic() >= deadline or (machine["clock"] == "wall" and "busy" not in states):
            raise MachineError(_shortage(need, machine))
        time.sleep(RETRY_SECONDS)


def _choose(need: Need, machine: Description) -> list[list[int]] | None:
    """The nodes of each part, if enough are free. An exact machine must be wholly free."""
    ready = [node for node in machine["nodes"] if node["state"] == "ready"]
    claims = need.claims(ready)
    if machine["clock"] == "exact" and ready != machine["nodes"]:
        return None
    if not allocator.is_possible(claims):
        return None
    return allocator.allocate(claims, Torus(**machine["torus"]), scatter=need.scatter)


def _shortage(need: Need, machine: Description) -> str:
    name = f"machine '{machine['name']}'"
    if machine["clock"] == "exact":
        return f"{name} runs one job at a time, and has {census(machine['nodes'])}"
    return need.shortage(machine["nodes"], name)


def _mismatch(need: Need, machine: Description) -> str | None:
    if machine["os"] != need.os:
        return f"runs {machine['os']}, not {need.os}"
    if machine["clock"] != need.clock:
        return f"keeps the {machine['clock']} clock, not the {need.clock} clock"
    if need.kernel:
        wanted = images.files(need.os, need.kernel)["kernel"]
        if not images.is_same(machine["images"]["kernel"], wanted):
            return f"runs another kernel than {wanted}"
    return need.objection(machine["nodes"])


def staleness(machine: Description) -> str | None:
    """Nobody should measure a kernel that has been rebuilt since it booted."""
    kernel = machine["images"]["kernel"]["path"] if machine["own_kernel"] else None
    for role, file in images.files(machine["os"], kernel).items():
        if not images.is_same(machine["images"][role], file):
            return f"runs a stale {role}, which is not {file}; shut it down and boot it again"
    if machine["emulator"] and machine["emulator"] != getattr(emulator.find(), "identity", None):
        return "runs a stale emulator; shut it down and boot it again"
    return None
