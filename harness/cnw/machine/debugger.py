"""`cnw gdb`: gdb on a node's kernel, through the stub that each wall-clock node's QEMU has."""

import os
import shutil
from argparse import REMAINDER, ArgumentParser, Namespace

from cnw import advice
from cnw.errors import MachineError, UsageError
from cnw.machine import commands, control


def add_options(parser: ArgumentParser) -> None:
    commands.console_options(parser)
    parser.add_argument("arguments", nargs=REMAINDER, metavar="...", help="for gdb")


def run(options: Namespace) -> int:
    machine = control.describe(options.machine)
    commands.check_node(machine, options.node)
    if machine["clock"] == "exact":
        raise UsageError(
            f"machine '{machine['name']}' keeps the exact clock, which gdb would stall"
        )
    if "site" in machine:
        raise UsageError(f"machine '{machine['name']}' has its nodes elsewhere, out of gdb's reach")
    if machine["nodes"][options.node]["state"] == "down":
        raise MachineError(f"node {options.node} is down; `cnw reboot {options.node}` boots it")
    if not (gdb := shutil.which("gdb")):
        raise advice.not_installed("gdb")
    stub = f"/proc/{machine['supervisor_pid']}/cwd/gdb-{options.node}.socket"
    symbols = [machine["images"]["kernel"]["path"]] if machine["os"] == "cnw" else []
    os.execv(gdb, [gdb, "-q", *symbols, "-ex", f"target remote {stub}", *options.arguments])
