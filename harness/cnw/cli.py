"""The `cnw` command. yod starts it for every job, so nothing heavy is imported here."""

import argparse
import sys
from collections.abc import Sequence

from cnw import compilers
from cnw.errors import reported


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    with reported():
        if words and words[0] in compilers.COMPILERS:
            return compilers.run(words[0], words[1:])
        _parser().parse_args(words)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cnw")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, compiler in compilers.COMPILERS.items():
        commands.add_parser(name, help=f"compile a {compiler.language} program for the nodes")
    return parser
