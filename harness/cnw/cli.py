"""The `cnw` command. yod starts it for every job, so nothing heavy is imported here."""

import argparse
import importlib
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

from cnw import compilers, doctor, service, setup
from cnw.errors import reported
from cnw.machine import commands, debugger

USAGE_STATUS = 2


class Command(NamedTuple):
    summary: str | None
    """None hides it: it is for yod, not for people."""
    run: Callable[[argparse.Namespace], int]
    add_options: Callable[[argparse.ArgumentParser], None] = lambda _: None


COMMANDS = {
    "boot": Command("boot a machine that stays up", commands.boot, commands.boot_options),
    "status": Command("show a machine and its nodes", commands.status, commands.status_options),
    "console": Command("print a node's console", commands.console, commands.console_options),
    "gdb": Command("put gdb on a node's kernel", debugger.run, debugger.add_options),
    "reboot": Command("boot nodes again", commands.reboot, commands.reboot_options),
    "shutdown": Command("stop a machine", commands.shutdown, commands.machine_option),
    "service": Command("run a Portals program on the host", service.run, service.add_options),
    "setup": Command("fetch and build now what a first job would", setup.run, setup.add_options),
    "doctor": Command("check this host and the installation", lambda _: doctor.examine()),
    "lease": Command(None, commands.hold_lease, commands.lease_options),
}

# These are slow to import. Each module's `main(arguments)` reads its own options.
MODULES = {
    "survey": ("run three benchmarks on each kernel, and write the report", "cnw.survey"),
    "matrix": ("run every check on each kernel", "cnw.matrix"),
    "reframe": ("run ReFrame, with the checks", "cnw.reframe_front"),
    "compare": ("run a program on each kernel, and say which is faster", "cnw.compare.command"),
    "profile": ("show where a job's time goes, on each kernel", "cnw.profile.command"),
    "project": ("predict run time up to 100,000 nodes, under noise", "cnw.projection.command"),
    "regress": ("judge a run against a baseline", "cnw.history.regress"),
    "dashboard": ("write the history of every metric as a page", "cnw.history.dashboard"),
    "report": ("write the report from the stored runs", "cnw.report"),
    "image": ("make an ISO or a PXE tree, to boot real nodes", "cnw.media.command"),
    "import": ("read benchmarks' output from anywhere into a table", "cnw.importers.command"),
    "conformance": ("run MPICH's test suite on CNW", "cnw.conformance.command"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USAGE_STATUS, f"{self.prog}: {message}; see {self.prog} --help\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        print("cnw", importlib.import_module("importlib.metadata").version("cnw"))
        parser.exit()


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    name, *rest = words
    with reported():
        if name in compilers.COMPILERS:
            return compilers.run(name, rest)
        if name in MODULES:
            return int(importlib.import_module(MODULES[name][1]).main(rest) or 0)
        options = _parser().parse_args(words)
        return COMMANDS[options.command].run(options)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="cnw",
        description="Build programs for the nodes, and manage the machines that run them.",
        epilog="yod runs a program. `cnw COMMAND --help` has a command's options.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, compiler in compilers.COMPILERS.items():
        choices.add_parser(name, help=f"compile a {compiler.language} program, with MPI")
    for name, (summary, _, add_options) in COMMANDS.items():
        if summary:
            add_options(choices.add_parser(name, help=summary, allow_abbrev=False))
        else:
            add_options(choices.add_parser(name))
    for name, (summary, _module) in MODULES.items():
        choices.add_parser(name, help=summary)
    return parser
