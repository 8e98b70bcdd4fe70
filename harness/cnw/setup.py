"""`cnw setup`: do the slow things now, so that no job has to wait for them."""

import argparse

from cnw.machine import accelerator, emulator, linux_image


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--wall-only", action="store_true", help="leave out the exact clock's emulator"
    )


def run(options: argparse.Namespace) -> int:
    linux_image.build()
    print(f"Nodes will run under {accelerator.NAMES[accelerator.choose()]}.")
    if not options.wall_only:
        print(f"The exact clock's emulator is QEMU {emulator.ensure().identity}.")
    return 0
