"""The sub-commands of `cnw` that work on machines."""

import json
import sys
import time
from argparse import ArgumentParser, Namespace

from cnw.errors import CnwError, UsageError
from cnw.machine import accelerator, control, lease, spec
from cnw.machine.folder import Description


def boot_options(parser: ArgumentParser) -> None:
    _kind_options(parser)
    parser.add_argument("--cores", type=int, help="on each node (default: 4; exact clock: 1)")
    parser.add_argument("--memory", default="1G", help="on each node (default: 1G)")
    parser.add_argument("--kernel", metavar="FILE", help="boot this image, not the built one")
    parser.add_argument("--append", metavar="WORDS", default="", help="for its command line")


def boot(options: Namespace) -> int:
    wanted = spec.Spec(
        os=options.os,
        clock=options.clock,
        nodes=options.nodes,
        cores=spec.default_cores(options.clock) if options.cores is None else options.cores,
        memory=spec.parse_size(options.memory),
        kernel=options.kernel,
        append=options.append,
    )
    began = time.monotonic()
    machine = control.boot(wanted, options.machine)
    print(f"{_summary(machine)}\nBooted in {time.monotonic() - began:.1f} s.")
    return 0


def status_options(parser: ArgumentParser) -> None:
    machine_option(parser)
    parser.add_argument("--json", action="store_true", help="print all that is known, as JSON")


def status(options: Namespace) -> int:
    machine = control.describe(options.machine)
    if options.json:
        print(json.dumps(machine, indent=2))
        return 0
    print(_summary(machine))
    for node in machine["nodes"]:
        print(f"node {node['nid']}: {node['state']}")
    return 0


def console_options(parser: ArgumentParser) -> None:
    machine_option(parser)
    parser.add_argument("node", type=int, metavar="N", help="the node's number, from 0")


def console(options: Namespace) -> int:
    machine = control.describe(options.machine)
    count = len(machine["nodes"])
    if not 0 <= options.node < count:
        raise UsageError(
            f"there is no node {options.node}: "
            f"machine '{machine['name']}' has {spec.counted(count, 'node')}, numbered from 0"
        )
    text = control.find(options.machine).console(options.node).read_bytes()
    sys.stdout.buffer.write(text.replace(b"\r\n", b"\n"))
    return 0


def shutdown(options: Namespace) -> int:
    control.shutdown(options.machine)
    return 0


def lease_options(parser: ArgumentParser) -> None:
    _kind_options(parser)
    parser.add_argument("--min-cores", type=int, default=1)
    parser.add_argument("--memory")


def hold_lease(options: Namespace) -> int:
    try:
        memory = None if options.memory is None else spec.parse_size(options.memory)
        need = lease.Need(options.os, options.clock, options.nodes, options.min_cores, memory)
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
    parser.add_argument("--nodes", type=int, default=1, help="how many (default: 1)")


def _summary(machine: Description) -> str:
    how = accelerator.NAMES[machine["accelerator"]]
    crowding = ", oversubscribed" if machine["oversubscribed"] else ""
    return (
        f"Machine '{machine['name']}' runs {machine['os']} on "
        f"{spec.counted(len(machine['nodes']), 'node')} of "
        f"{spec.counted(machine['cores'], 'core')} and {spec.format_size(machine['memory'])} "
        f"({machine['clock']} clock, {how}{crowding})."
    )
