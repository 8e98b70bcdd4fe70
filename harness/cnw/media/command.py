"""`cnw image`: make what real nodes boot from."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from cnw.errors import UsageError
from cnw.machine import model, spec
from cnw.machine.rack import Listed, Rack, Settings
from cnw.media import grub, keys
from cnw.media.system import System


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    rack = _rack(options)
    place = options.output or options.pxe or (rack and rack.pxe)
    if not place:
        raise UsageError("name an ISO with --output, or a TFTP server's folder with --pxe")
    if options.node and not options.output:
        raise UsageError("--node is for an ISO; a PXE tree serves every node")
    if not place.parent.is_dir() or (options.output and place.is_dir()):
        raise UsageError(f"cannot write {place}: it is a folder, or is not in one")
    if options.output and place.exists() and not place.is_file():
        raise UsageError(f"{place} is not a file; write an ISO, and copy that to a device")
    node = _node(rack, options.node)
    key_file = rack.key_file if rack else Path(f"{place.absolute()}.key")
    settings = rack.settings if rack else Settings(options.cores or Settings.cores)
    system = System(options.os, settings, keys.provide(key_file), options.kernel, options.append)
    if options.output:
        grub.write_iso(system, node, place)
        print(f"Wrote {place}, which boots {options.os} from a disc or, copied, from a USB drive.")
    else:
        grub.write_tree(system, rack.nodes if rack else (), place)
        print(f"Wrote {place / 'cnw'}, which boots {options.os}. DHCP should name:")
        for firmware, file in grub.BOOT_FILES.items():
            print(f"  {grub.GRUB_IN_TREE}/{file} for {firmware}")
    print(f"It holds the key in {key_file}, so whoever can read it can use the nodes.")
    return 0


def _rack(options: argparse.Namespace) -> Rack | None:
    if options.cores is not None and (options.machine or not 1 <= options.cores <= spec.MOST_CORES):
        raise UsageError(f"--cores is 1 to {spec.MOST_CORES}, and a machine file has its own")
    if not options.machine:
        return None
    if rack := model.load(options.machine).rack:
        return rack
    raise UsageError(f"{options.machine} lists no real nodes: it has no [hardware] table")


def _node(rack: Rack | None, name: str | None) -> Listed | None:
    if name is None:
        return None
    if not rack:
        raise UsageError("--node needs the --machine file that lists it")
    for node in rack.nodes:
        if name in (node.name, node.address):
            return node
    raise UsageError(f"there is no node {name!r}, only {', '.join(n.name for n in rack.nodes)}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cnw image", description=__doc__, allow_abbrev=False)
    parser.add_argument("--os", default="cnw", choices=spec.SYSTEMS, help="default: cnw")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--output", type=Path, metavar="FILE", help="an ISO, for a disc or USB")
    where.add_argument("--pxe", type=Path, metavar="FOLDER", help="default: the machine file's")
    parser.add_argument("--machine", metavar="FILE", help="lists the nodes, and names their key")
    parser.add_argument("--node", metavar="NAME", help="give the ISO that node's own address")
    parser.add_argument("--cores", type=int, help="to use, without a machine file (default: 4)")
    parser.add_argument("--kernel", metavar="FILE", help="boot this image, not the built one")
    parser.add_argument("--append", metavar="WORDS", default="", help="for its command line")
    return parser
