"""The sub-commands of `cnw` that work on machines."""

import dataclasses
import importlib
import json
import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cnw import units, wording
from cnw.errors import CnwError, MachineError, UsageError
from cnw.machine import (
    accelerator,
    allocation,
    control,
    counters,
    emulator,
    jobs,
    lease,
    mesh,
    node_list,
    reboots,
    spec,
)
from cnw.machine.faults import Faults
from cnw.machine.folder import Description, exclusively
from cnw.machine.needs import Need, Part
from cnw.machine.rack import MOST_NODES


def boot_options(parser: ArgumentParser) -> None:
    _kind_options(parser)
    parser.add_argument("--nodes", type=int, help="default: 1, or all in the file or allocation")
    parser.add_argument(
        "--model",
        metavar="NAME|FILE",
        default=spec.Spec.model,
        help="a machine file (default: xt4)",
    )
    parser.add_argument("--cores", type=int, help="on each node (default: the model's, 4 in xt4)")
    parser.add_argument("--memory", help="on each node (default: the model's, or else 1G)")
    parser.add_argument("--kernel", metavar="FILE", help="boot this image, not the built one")
    parser.add_argument("--append", metavar="WORDS", default="", help="for its command line")
    parser.add_argument("--dry-run", action="store_true", help="print what would be launched")
    slurm = parser.add_argument_group("inside a Slurm allocation")
    slurm.add_argument("--interface", help="the hosts' network (default: $CNW_INTERFACE)")
    slurm.add_argument("--local", action="store_true", help="keep every node on this host")
    switch = parser.add_argument_group("the fault switch")
    for deed in ("drop", "corrupt", "duplicate"):
        switch.add_argument(f"--{deed}", type=float, metavar="PERCENT", help="of the packets")
    switch.add_argument("--fault-seed", type=int, metavar="N", help="chooses them (default: 1)")
    switch.add_argument("--pools", type=int, metavar="N", help="cut each NIC's pools to this size")
    switch.add_argument(
        "--resend-after",
        type=int,
        metavar="MICROSECONDS",
        help="a NIC's first time-out (default: 20000)",
    )


def _faults(options: Namespace) -> Faults | None:
    fields = {
        "drop": options.drop,
        "corrupt": options.corrupt,
        "duplicate": options.duplicate,
        "seed": options.fault_seed,
        "pools": options.pools,
        "timeout_us": options.resend_after,
    }
    given = {name: value for name, value in fields.items() if value is not None}
    return Faults(**given) if given else None


def boot(options: Namespace) -> int:
    wanted = spec.Spec(
        os=options.os,
        clock=options.clock,
        cores=options.cores,
        memory=_size(options.memory),
        kernel=options.kernel,
        append=options.append,
        model=options.model,
        faults=_faults(options),
    )
    if not options.local:
        wanted = allocation.spread(wanted, options.interface)
    rack = wanted.hardware.rack
    usual = len(rack.nodes) if rack else min(len(wanted.hosts), MOST_NODES) or 1
    wanted = dataclasses.replace(wanted, nodes=usual if options.nodes is None else options.nodes)
    if options.dry_run:
        print(*importlib.import_module("cnw.machine.dry_run").lines(wanted), sep="\n")
        return 0
    wanted = dataclasses.replace(wanted, clock=emulator.usable_clock(wanted.clock))
    began = time.monotonic()
    machine = control.boot(wanted, options.machine)
    print(f"{_summary(machine)}\nBooted in {time.monotonic() - began:.1f} s.")
    return 0


def status_options(parser: ArgumentParser) -> None:
    machine_option(parser)
    parser.add_argument("--json", action="store_true", help="print all that is known, as JSON")
    parser.add_argument("--counters", action="store_true", help="add each node's NIC's counters")


def status(options: Namespace) -> int:
    folder = control.find(options.machine)
    with exclusively():
        machine, running = folder.read(), jobs.running(folder)
    counts = counters.read(machine)
    if options.json:
        print(json.dumps({**machine, "jobs": running, "counts": counts}, indent=2))
        return 0
    print(_summary(machine))
    if counts and any(counts["packets"].values()):
        print("Packets:", ", ".join(f"{count} {fate}" for fate, count in counts["packets"].items()))
    print(*mesh.draw(machine, running, time.time()), sep="\n")
    if options.counters and counts:
        print()
        for node, nic in zip(machine["nodes"], counts["nics"], strict=False):
            print(f"node {node['nid']}: {node['state']}", *counters.show_nic(nic), sep="\n")
    return 0


def console_options(parser: ArgumentParser) -> None:
    machine_option(parser)
    parser.add_argument("node", type=int, metavar="N", help="the node's number, from 0")


def console(options: Namespace) -> int:
    machine = control.describe(options.machine)
    check_node(machine, options.node)
    text = control.find(options.machine).console(options.node).read_bytes()
    sys.stdout.buffer.write(text.replace(b"\r\n", b"\n"))
    return 0


def reboot_options(parser: ArgumentParser) -> None:
    machine_option(parser)
    parser.add_argument("nodes", nargs="+", metavar="N", help="a node, or a list such as 4,9..12")


def reboot(options: Namespace) -> int:
    nids = sorted({nid for text in options.nodes for nid in node_list.parse(text)})
    machine = control.describe(options.machine)
    check_node(machine, nids[-1])
    if machine["reboots"] is None:
        raise UsageError(
            f"machine '{machine['name']}' keeps the exact clock, and has new nodes for every job"
        )
    if objection := lease.staleness(machine):
        raise MachineError(f"machine '{machine['name']}' {objection}")
    began = time.monotonic()
    reboots.request(machine["reboots"], nids)
    print(f"Booted {wording.counted(len(nids), 'node')} in {time.monotonic() - began:.1f} s.")
    return 0


def shutdown(options: Namespace) -> int:
    control.shutdown(options.machine)
    return 0


def lease_options(parser: ArgumentParser) -> None:
    _kind_options(parser)
    parser.add_argument("--part", action="append", default=[], metavar="COUNT:CORES:KIND:LIST")
    parser.add_argument("--scatter", action="store_true")
    parser.add_argument("--label", default="")
    parser.add_argument("--ranks", type=int)
    parser.add_argument("--memory")
    parser.add_argument("--kernel")
    parser.add_argument("--seed", type=int, default=spec.Spec.seed)


def hold_lease(options: Namespace) -> int:
    try:
        need = Need(
            os=options.os,
            clock=options.clock,
            parts=list(map(Part.parse, options.part)) or [Part()],
            memory=_size(options.memory),
            seed=options.seed,
            scatter=options.scatter,
            label=options.label,
            ranks=options.ranks,
            kernel=options.kernel and str(Path(options.kernel).absolute()),
        )
        lease.serve(need, options.machine)
    except (CnwError, OSError) as error:
        lease.refuse(error)
        return 1
    return 0


def machine_option(parser: ArgumentParser) -> None:
    parser.add_argument("--machine", metavar="NAME", help="default: $CNW_MACHINE, else 'default'")


def _kind_options(parser: ArgumentParser) -> None:
    machine_option(parser)
    parser.add_argument("--os", default="cnw", help=f"{', '.join(spec.SYSTEMS)} (default: cnw)")
    parser.add_argument("--clock", default="wall", help=f"{', '.join(spec.CLOCKS)} (default: wall)")


def check_node(machine: Description, nid: int) -> None:
    count = len(machine["nodes"])
    if not 0 <= nid < count:
        raise UsageError(
            f"there is no node {nid}: "
            f"machine '{machine['name']}' has {wording.counted(count, 'node')}, numbered from 0"
        )


def _size(text: str | None) -> int | None:
    return None if text is None else units.parse_size(text)


def _summary(machine: Description) -> str:
    if machine["model"]:
        how = f"model {machine['model']}"
    else:
        how = (accelerator.NAMES | accelerator.LISTED_NAMES)[machine["accelerator"]]
        how += ", through Slurm" if machine.get("site") == "slurm" else ""
        how += ", oversubscribed" if machine["oversubscribed"] else ""
        how += ", pinned" if machine["host_cores"] else ""
    shape = spec.describe_shape([node["cores"] for node in machine["nodes"]])
    memory = spec.describe_memory([node["memory"] for node in machine["nodes"]])
    faults = (
        f"\nIts fault switch is on: {Faults(**machine['faults'])}." if machine["faults"] else ""
    )
    return (
        f"Machine '{machine['name']}' runs {machine['os']} on {shape} "
        f"and {memory} ({machine['clock']} clock, {how}).{faults}"
    )
