"""A job must prove from inside that it had the kernel, cores and pages of its case."""

from collections.abc import Sequence
from pathlib import Path

from cnw.checks.layouts import Layout
from cnw.checks.verdicts import require
from cnw.results.witness import Witness

KERNELS = {"cnw": "cnw", "cnl": "linux", "cnl-tuned": "linux-isolated"}
HEADERS_BYTES = 4096


def can_testify(program: Path) -> bool:
    """A static program loads no witness."""
    with program.open("rb") as file:
        return b"/ld-linux" in file.read(HEADERS_BYTES)


def require_places(witnesses: Sequence[Witness], layout: Layout) -> None:
    ranks = [each.rank for each in witnesses]
    require(
        ranks == list(range(layout.ranks)),
        f"{len(ranks)} of {layout.ranks} ranks said where they ran",
    )
    cores = {(each.node, each.core) for each in witnesses}
    nodes = {node for node, _ in cores}
    require(
        len(cores) == layout.ranks and len(nodes) == layout.nodes,
        f"the ranks ran on {len(cores)} cores of {len(nodes)} nodes, which is not {layout.mode}",
    )
    require(all(each.cores == 1 for each in witnesses), "a rank was not bound to its core")


def require_kernel(witnesses: Sequence[Witness], os: str) -> None:
    """A node of one core has none to isolate."""
    for each in witnesses:
        may_be_alone = os == "cnl-tuned" and (each.kernel, each.core) == ("linux", 0)
        require(
            each.kernel == KERNELS[os] or may_be_alone,
            f"rank {each.rank} ran on {each.kernel}, and not on {KERNELS[os]}",
        )


def require_pages(witnesses: Sequence[Witness], pages: str) -> None:
    for each in witnesses:
        require(each.pages == pages, f"rank {each.rank} had pages of {each.pages}, not {pages}")
