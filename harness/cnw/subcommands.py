"""The parser of `cnw`, and the sub-commands that it reads the options of.

yod starts one of them for every job, so nothing heavy is imported here.
"""

import argparse
import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, NoReturn

from cnw import compilers, doctor, service, setup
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


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USAGE_STATUS, f"{self.prog}: {message}; see {self.prog} --help\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        print("cnw", importlib.import_module("importlib.metadata").version("cnw"))
        parser.exit()


def run(words: Sequence[str], others: Mapping[str, str]) -> int:
    """`others` has the summaries of the commands that read their own options, for the help."""
    options = _parser(others).parse_args(words)
    return COMMANDS[options.command].run(options)


def _parser(others: Mapping[str, str]) -> argparse.ArgumentParser:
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
    for name, summary in others.items():
        choices.add_parser(name, help=summary)
    return parser
