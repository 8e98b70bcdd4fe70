"""What each rank says of its kernel, cores and pages, under yod's -witness."""

import re
from typing import NamedTuple

LINE = re.compile(
    rb"witness rank=([0-9]+) kernel=(\S+) node=(\S*) core=([0-9]+) cores=([0-9]+) page_kb=([0-9]+)"
)
PAGES = {4: "4k", 2048: "2m"}


class Witness(NamedTuple):
    rank: int
    kernel: str
    """cnw, linux or linux-isolated."""
    node: str
    core: int
    cores: int
    """That the rank may use."""
    pages: str


def read_witnesses(standard_error: bytes) -> list[Witness]:
    found = (
        Witness(int(rank), _text(kernel), _text(node), int(core), int(cores), _pages(int(page_kb)))
        for rank, kernel, node, core, cores, page_kb in LINE.findall(standard_error)
    )
    return sorted(found)


def _pages(page_kb: int) -> str:
    return PAGES.get(page_kb, f"{page_kb}k")


def _text(word: bytes) -> str:
    return word.decode(errors="replace")
