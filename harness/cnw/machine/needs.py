"""What a job asks of a machine, which nodes would do, and in words why none will."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cnw.errors import UsageError
from cnw.machine import allocator, node_list
from cnw.machine.allocator import Claim
from cnw.machine.folder import Node
from cnw.machine.spec import check_seed
from cnw.units import format_size
from cnw.wording import counted

MOST_PARTS = 32
PART = re.compile(r"(all|list|[0-9]{1,20}):([0-9]{1,20}):([^:]*):(.*)", re.DOTALL)


@dataclass(frozen=True)
class Part:
    """The nodes for one of a job's programs."""

    count: int | None = 1
    """None for every free node that fits."""
    cores: int = 1
    kind: str = ""
    listed: Sequence[int] = ()

    def __post_init__(self) -> None:
        if self.least < 1:
            raise UsageError(f"a job needs at least one node, not {self.count}")

    @property
    def least(self) -> int:
        return 1 if self.count is None else self.count

    @staticmethod
    def parse(text: str) -> "Part":
        """COUNT is a number, `all` for the free nodes that fit, or `list` for every listed one."""
        if not (match := PART.fullmatch(text)):
            raise UsageError(f"{text!r} is not COUNT:CORES:KIND:LIST")
        count, cores, kind, listed = match.groups()
        nids = node_list.parse(listed) if listed else []
        named = {"all": None, "list": len(nids)}
        return Part(named[count] if count in named else int(count), int(cores), kind, nids)


@dataclass(frozen=True)
class Need:
    os: str
    clock: str
    parts: Sequence[Part]
    memory: int | None
    seed: int
    scatter: bool
    label: str
    """The job's command line. This and `ranks` are only for `cnw status`."""
    ranks: int | None
    kernel: str | None = None
    """The path of an image to boot instead of the one that `make` built."""

    def __post_init__(self) -> None:
        if len(self.parts) > MOST_PARTS:
            raise UsageError(f"a job has at most {MOST_PARTS} programs, not {len(self.parts)}")
        check_seed(self.seed)

    @property
    def least_nodes(self) -> int:
        return sum(part.least for part in self.parts)

    def claims(self, nodes: Sequence[Node]) -> list[Claim]:
        """On a machine where just those nodes are free."""
        return [
            Claim(part.least, self._fitting(part, nodes), bool(part.listed), part.count is None)
            for part in self.parts
        ]

    def objection(self, nodes: Sequence[Node]) -> str | None:
        """Why a machine of those nodes could not take the job, though all of them were free."""
        if len(nodes) < self.least_nodes:
            return f"has {counted(len(nodes), 'node')}, and the job needs {self.least_nodes}"
        for index, part in enumerate(self.parts):
            if lack := _unknown(part, nodes) or self._lack(part, nodes, self._name(index)):
                return lack
        if not allocator.is_possible(self.claims(nodes)):
            return "has too few nodes for all of the job's programs, which want the same ones"
        return None

    def shortage(self, nodes: Sequence[Node], machine: str) -> str:
        """Why a machine to which there is no objection cannot take the job now."""
        claims = self.claims(nodes)
        for index, claim in enumerate(claims):
            fitting = [nodes[nid] for nid in claim.nids]
            if sum(node["state"] == "ready" for node in fitting) < claim.count:
                which = f" of {node_list.show(claim.nids)}" if len(fitting) < len(nodes) else ""
                wanted = f"{self._name(index)} needs {counted(claim.count, 'node')}{which}"
                return f"{wanted}, and {machine} has {census(fitting)}{which and ' there'}"
        wanted = f"the job's programs need {self.least_nodes} nodes between them"
        fitting = [node for node in nodes if any(node["nid"] in claim.nids for claim in claims)]
        return f"{wanted}, and too few that suit them are free: {machine} has {census(fitting)}"

    def _name(self, index: int) -> str:
        return "the job" if len(self.parts) == 1 else f"program {index + 1}"

    def _fitting(self, part: Part, nodes: Sequence[Node]) -> list[int]:
        nids = [
            node["nid"]
            for node in nodes
            if part.kind in ("", node["kind"])
            and node["cores"] >= part.cores
            and node["memory"] >= (self.memory or 0)
        ]
        return [nid for nid in part.listed if nid in nids] if part.listed else nids

    def _lack(self, part: Part, nodes: Sequence[Node], name: str) -> str | None:
        """Apply the part's conditions one by one, and blame the first that leaves too few."""
        which = ""

        def too_few() -> str:
            return f"has {counted(len(nodes), 'node')}{which}, and {name} needs {part.least}"

        if part.listed:
            nodes = [nodes[nid] for nid in part.listed]
            which += f" in the list {node_list.show(part.listed)}"
        if part.kind and len(nodes) >= part.least:
            nodes = [node for node in nodes if node["kind"] == part.kind]
            which = f" of kind {part.kind!r}{which}"
        if len(nodes) < part.least:
            return too_few()
        if (most := max(node["cores"] for node in nodes)) < part.cores:
            return f"has {counted(most, 'core')} a node{which}, and {name} needs {part.cores}"
        nodes = [node for node in nodes if node["cores"] >= part.cores]
        if len(nodes) < part.least:
            which = f" of {part.cores} cores{which}"
            return too_few()
        memory = self.memory or 0
        if (most := max(node["memory"] for node in nodes)) < memory:
            return f"has {format_size(most)} a node{which}, not {format_size(memory)}"
        nodes = [node for node in nodes if node["memory"] >= memory]
        which = f" of {format_size(memory)}{which}"
        return too_few() if len(nodes) < part.least else None


def census(nodes: Sequence[Node]) -> str:
    states = [node["state"] for node in nodes]
    return ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states)))


def _unknown(part: Part, nodes: Sequence[Node]) -> str | None:
    if (highest := max(part.listed, default=0)) >= len(nodes):
        return f"has no node {highest}: it has {counted(len(nodes), 'node')}, numbered from 0"
    kinds = sorted({node["kind"] for node in nodes})
    if part.kind and part.kind not in kinds:
        return f"has no node of kind {part.kind!r}, only of {', '.join(map(repr, kinds))}"
    return None
