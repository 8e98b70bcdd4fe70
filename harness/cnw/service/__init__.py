"""`cnw service`: Portals programs as host processes, each with a nid of its own on a fabric."""

import argparse
import shutil
import sys
from contextlib import ExitStack

from cnw.errors import MachineError, UsageError
from cnw.machine import bare_fabric, commands, control, lease
from cnw.service.job import Job

MOST_PROCESSES = 256


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-sz", "--size", type=int, default=1, metavar="N", help="how many processes (default: 1)"
    )
    commands.machine_option(parser)
    parser.add_argument(
        "words",
        nargs=argparse.REMAINDER,
        metavar="PROGRAM [ARGUMENT ...]",
        help="what each process runs",
    )


def run(options: argparse.Namespace) -> int:
    words = options.words[1:] if options.words[:1] == ["--"] else options.words
    if not 1 <= options.size <= MOST_PROCESSES:
        raise UsageError(f"a service job has 1 to {MOST_PROCESSES} processes, not {options.size}")
    if not words:
        raise UsageError("name a program to run; see cnw service --help")
    if not shutil.which(words[0]):
        raise UsageError(f"there is no program {words[0]!r} that you may run")
    with ExitStack() as cleanup:
        fabric = _running_fabric(options.machine) or cleanup.enter_context(bare_fabric.started())
        failure = Job(words, options.size, fabric, cleanup).wait()
    if failure and failure.reason:
        print(f"cnw: {failure.reason}", file=sys.stderr)
    return failure.status if failure else 0


def _running_fabric(name: str | None) -> str | None:
    """As for yod, a machine that is named must be up, and the default one may be."""
    if control.chosen_name(name) is None and not control.find(None).is_alive():
        return None
    machine = control.describe(name)
    if machine["clock"] == "exact":
        raise MachineError(
            f"machine '{machine['name']}' keeps the exact clock, and host processes the wall clock"
        )
    if objection := lease.staleness(machine):
        raise MachineError(f"machine '{machine['name']}' {objection}")
    lease.warn_of_faults(machine)
    return machine["fabric"]
