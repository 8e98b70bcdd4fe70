"""Nodes for one job: some of a running machine's, or a machine of its own.

yod runs `cnw lease` with a pipe as standard input, and reads `key=value` lines up to an empty one.
The nodes are the job's until that pipe closes, as it does however yod ends.
"""

import fcntl
import os
import select
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from cnw.errors import CnwError, MachineError, UsageError
from cnw.machine import control, emulator, images, model, turns
from cnw.machine.faults import Faults
from cnw.machine.folder import NAME_PATTERN, Description, Folder, exclusively
from cnw.machine.spec import DEFAULT_CORES, Spec, check_seed, counted, format_size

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
    seed: int


class Lease(NamedTuple):
    machine: Description
    nids: list[int]


def serve(need: Need, name: str | None) -> None:
    """Print the lease, and hold it until standard input closes."""
    for signal_name in JOB_SIGNALS:
        signal.signal(signal.Signals[signal_name], lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    with _leased(need, name) as (machine, nids):
        warn_of_faults(machine)
        _reply(
            fabric=machine["fabric"],
            nodes=",".join(map(str, nids)),
            cores=min(machine["nodes"][nid]["cores"] for nid in nids),
            memory=machine["memory"],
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
    check_seed(need.seed)
    with ExitStack() as held:
        if (model_name := _private_model(need, control.chosen_name(name))) is None:
            folder = control.find(name)
        else:
            folder = Folder(f"job-{os.urandom(4).hex()}")
            wanted = _fit(need, model_name)  # refuses a bad request before anything is built
            with _while_wanted():
                if emulator.usable_clock(need.clock) != need.clock:
                    need = need._replace(clock="wall")
                    wanted = _fit(need, model_name)
                held.enter_context(control.booted(wanted, folder.name, lifeline=sys.stdin.fileno()))
        lease = _take(need, folder, held)
        if address := lease.machine["turns"]:
            held.enter_context(turns.taken(address, need.seed))
        yield lease


def _private_model(need: Need, name: str | None) -> str | None:
    """The model for a machine of the job's own, or None if it is to use a running one."""
    if name is None:
        return None if control.find(None).is_alive() else model.DEFAULT
    is_model = name in model.shipped() or os.path.lexists(name)
    if NAME_PATTERN.fullmatch(name) and (Folder(name).is_alive() or not is_model):
        return None
    if need.clock == "wall":
        raise UsageError(f"no machine {name!r} is up, and a machine file needs the exact clock")
    return name


def _fit(need: Need, model_name: str) -> Spec:
    cores = None if need.clock == "exact" else max(need.cores, DEFAULT_CORES)
    memory = Spec.memory if need.memory is None else need.memory
    spec = Spec(need.os, need.clock, need.nodes, cores, memory, model=model_name, seed=need.seed)
    for nid in range(spec.nodes):
        if spec.cores_of(nid) < need.cores:
            raise UsageError(
                f"node {nid} of {spec.hardware.name} has {counted(spec.cores_of(nid), 'core')}, "
                f"and the job needs {need.cores}"
            )
    return spec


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
            if nids := _choose(need, machine):
                everything = range(len(machine["nodes"]))
                for nid in everything if machine["clock"] == "exact" else nids:
                    held.callback(os.close, folder.take(nid))
                return Lease(machine, nids)
        states = [node["state"] for node in machine["nodes"]]
        if time.monotonic() >= deadline or (machine["clock"] == "wall" and "busy" not in states):
            raise MachineError(_shortage(need, machine, states))
        time.sleep(RETRY_SECONDS)


def _choose(need: Need, machine: Description) -> list[int]:
    """The lowest nodes that will do, or none. An exact machine must be wholly free."""
    ready = [node for node in machine["nodes"] if node["state"] == "ready"]
    if machine["clock"] == "exact" and ready != machine["nodes"]:
        return []
    nids = [node["nid"] for node in ready if node["cores"] >= need.cores][: need.nodes]
    return nids if len(nids) == need.nodes else []


def _shortage(need: Need, machine: Description, states: list[str]) -> str:
    census = ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states)))
    if machine["clock"] == "exact":
        return f"machine '{machine['name']}' runs one job at a time, and has {census}"
    return (
        f"the job needs {counted(need.nodes, 'node')}, and machine '{machine['name']}' has {census}"
    )


def _mismatch(need: Need, machine: Description) -> str | None:
    if machine["os"] != need.os:
        return f"runs {machine['os']}, not {need.os}"
    if machine["clock"] != need.clock:
        return f"keeps the {machine['clock']} clock, not the {need.clock} clock"
    if len(machine["nodes"]) < need.nodes:
        return f"has {counted(len(machine['nodes']), 'node')}, and the job needs {need.nodes}"
    if machine["cores"] < need.cores:
        return f"has {counted(machine['cores'], 'core')} a node, and the job needs {need.cores}"
    if (large := sum(node["cores"] >= need.cores for node in machine["nodes"])) < need.nodes:
        return f"has {counted(large, 'node')} of {need.cores} cores, and the job needs {need.nodes}"
    if need.memory is not None and machine["memory"] < need.memory:
        return f"has {format_size(machine['memory'])} a node, not {format_size(need.memory)}"
    return None


def staleness(machine: Description) -> str | None:
    """Nobody should measure a kernel that has been rebuilt since it booted."""
    kernel = machine["images"]["kernel"]["path"] if machine["own_kernel"] else None
    for role, file in images.files(machine["os"], kernel).items():
        if not images.is_same(machine["images"][role], file):
            return f"runs a stale {role}, which is not {file}; shut it down and boot it again"
    if machine["emulator"] and machine["emulator"] != getattr(emulator.find(), "identity", None):
        return "runs a stale emulator; shut it down and boot it again"
    return None
