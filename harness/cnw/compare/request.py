"""What `cnw compare` and `cnw profile` are both asked: the sides, the program and its inputs."""

import argparse
import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from cnw.compare.sides import KERNELS, Side, sides_of
from cnw.errors import UsageError
from cnw.machine import images


def parser(name: str, usage: str, purpose: str, usual: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"cnw {name}",
        usage=usage,
        description=f"{purpose} Options that are not these go to yod.",
        add_help=False,  # -h would swallow yod's -heap
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--help", action="help", help="show this message")
    add(
        "--side",
        action="append",
        metavar="'KERNEL [OPTION...]'",
        help=f"a configuration: one of {', '.join(KERNELS)}, and options of yod's. Give it once "
        f"for each (default: {', '.join(usual)})",
    )
    add("--kernels", nargs=2, metavar="IMAGE", help="two images of CNW, as the sides")
    add("--same-pages", action="store_true", help="give every side pages of 4 KB, as cnl has")
    add(
        "--input",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="a file or folder that each job gets a fresh copy of (default: this folder's "
        "files, and what the arguments name in it)",
    )
    add("--stdin", type=Path, metavar="FILE", help="rank 0's standard input")
    return parser


def split(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The options, and the program with its arguments."""
    end = words.index("--") if "--" in words else len(words)
    return list(words[:end]), list(words[end + 1 :])


def check_files(options: argparse.Namespace, output: str) -> None:
    """`output` is the option that names a file to write."""
    if options.stdin and not options.stdin.is_file():
        raise UsageError(f"--stdin needs a file, and {options.stdin} is not one")
    if (file := getattr(options, output)) and not file.parent.is_dir():
        raise UsageError(f"--{output}: there is no folder {file.parent}")
    if file and file.is_dir():
        raise UsageError(f"--{output}: {file} is a folder")


def located(command: list[str], name: str) -> list[str]:
    """The jobs run in another folder, so the program and any `../FILE` get whole paths."""
    if not command:
        raise UsageError(f"name the program after --, as in: cnw {name} -sz 4 -VN4 -- ./my_app")
    here = Path(command[0])
    found = here if here.is_file() else None if os.sep in command[0] else shutil.which(command[0])
    if not found:
        raise UsageError(f"there is no program {command[0]}")
    above = (
        str(Path(word).resolve()) if word.startswith("../") and os.access(word, os.F_OK) else word
        for word in command[1:]
    )
    return [str(Path(found).absolute()), *above]


def sides(
    options: argparse.Namespace, for_yod: list[str], usual: Sequence[str], fewest: int
) -> list[Side]:
    if options.side and options.kernels:
        raise UsageError("--kernels names both sides; with --side, give each a -kernel instead")
    of_images = [shlex.join(["cnw", "-kernel", image]) for image in options.kernels or ()]
    shared = [*for_yod, *(["-small_pages"] if options.same_pages else [])]
    found = sides_of(options.side or of_images or usual, shared, fewest)
    for side in found:
        images.files(side.spec.os, side.spec.kernel)  # refuses one that is missing
    return found
