"""The picture in `cnw status`, after Cray's xtshowmesh: a cell for each node, and the jobs."""

import textwrap
from collections.abc import Sequence

from cnw.machine import node_list
from cnw.machine.counters import LINE_COLUMNS
from cnw.machine.folder import Description, Node
from cnw.machine.jobs import Job
from cnw.machine.torus import Torus
from cnw.units import format_size
from cnw.wording import counted, escaped

CELLS = {"ready": ".", "busy": "-", "booting": "?", "panicked": "!", "down": "X"}
LEGEND = ". free   a, b, ... a job's   - held idle   ? booting   ! panicked   X down"
HEADINGS = ("JOB", "ID", "YOD", "RANKS", "SIZE", "AGE", "NODES", "COMMAND")
GAP = "   "


def draw(machine: Description, jobs: Sequence[Job], now: float) -> list[str]:
    nodes, torus = machine["nodes"], Torus(**machine["torus"])
    letters = {nid: job["letter"] for job in jobs for nid in job["nodes"]}
    cells = [
        letters[node["nid"]]
        if node["state"] == "busy" and node["nid"] in letters
        else CELLS[node["state"]]
        for node in nodes
    ]
    return [
        *("", _caption(torus), ""),
        *_planes(cells, torus),
        *(LEGEND, ""),
        *_hosts(nodes),
        *_kinds(nodes),
        *_states(nodes),
        *(["", *_table(jobs, now)] if jobs else []),
    ]


def _caption(torus: Torus) -> str:
    rings = ", ".join(axis for axis, wraps in zip("xyz", torus.wraps, strict=True) if wraps)
    wrapping = f"wraps in {rings}" if rings else "does not wrap"
    return f"The mesh is {torus}, and {wrapping}. Nodes are numbered along x, which runs across."


def _pieces(items: Sequence[str], length: int) -> list[Sequence[str]]:
    return [items[start : start + length] for start in range(0, len(items), length)]


def _planes(cells: list[str], torus: Torus) -> list[str]:
    """Side by side as far as they fit. Places that have no node are left blank."""
    rows = [" ".join(row) for row in _pieces(cells, torus.extents[0])]
    planes = [[f"z={z}", *plane] for z, plane in enumerate(_pieces(rows, torus.extents[1]))]
    labels = ["", *(f"y={y}" for y in range(len(planes[0]) - 1))]
    margin, width = len(labels[-1]), max(len(rows[0]), len(planes[-1][0]))
    abreast = max(1, (LINE_COLUMNS - margin) // (len(GAP) + width))
    lines = []
    for first in range(0, len(planes), abreast):
        band = planes[first : first + abreast]
        for index, label in enumerate(labels[: len(band[0])]):
            texts = [plane[index].ljust(width) for plane in band if index < len(plane)]
            lines.append(GAP.join([label.ljust(margin), *texts]).rstrip())
        lines.append("")
    return lines


def _hosts(nodes: Sequence[Node]) -> list[str]:
    places = [f"{node['nid']}={escaped(node['host'])}" for node in nodes if "host" in node]
    return textwrap.wrap(
        " ".join(places), LINE_COLUMNS, initial_indent="Hosts: ", break_on_hyphens=False
    )


def _kinds(nodes: Sequence[Node]) -> list[str]:
    kinds: dict[str, list[int]] = {}
    for node in nodes:
        size = f"{counted(node['cores'], 'core')} and {format_size(node['memory'])}"
        kinds.setdefault(f"Kind {escaped(node['kind'])}, with {size}", []).append(node["nid"])
    return [f"{kind}: {node_list.show(nids)}" for kind, nids in kinds.items() if len(kinds) > 1]


def _states(nodes: Sequence[Node]) -> list[str]:
    def having(state: str) -> list[int]:
        return [node["nid"] for node in nodes if node["state"] == state]

    lines = [f"Free: {len(having('ready'))} of {counted(len(nodes), 'node')}"]
    for state in ("booting", "panicked", "down"):
        if nids := having(state):
            lines.append(f"{state.capitalize()}: {node_list.show(nids)}")
    return lines


def _table(jobs: Sequence[Job], now: float) -> list[str]:
    rows = [HEADINGS, *(_row(job, now) for job in jobs)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([*map(str.ljust, row[:-1], widths), row[-1]]).rstrip() for row in rows]


def _row(job: Job, now: float) -> tuple[str, ...]:
    minutes, seconds = divmod(max(0, int(now - job["started"])), 60)
    return (
        *map(str, (job["letter"], job["id"], job["pid"], job["ranks"] or "-", len(job["nodes"]))),
        f"{minutes // 60}:{minutes % 60:02}:{seconds:02}",
        node_list.show(job["nodes"]),
        escaped(job["command"]),
    )
