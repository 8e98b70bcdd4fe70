"""The picture in `cnw status`."""

from cnw import paths
from cnw.machine import jobs, mesh
from cnw.machine.rack import MOST_NODES


def machine(states, extents, wraps=(True, True, True)):
    nodes = [
        {"nid": nid, "state": state, "kind": "xt4", "cores": 4, "memory": 1 << 30}
        for nid, state in enumerate(states)
    ]
    return {"nodes": nodes, "torus": {"extents": extents, "wraps": wraps}}


def job(letter, number, nids, ranks, started, command):
    fields = (number, letter, 4100 + number, nids, ranks, started, command)
    return dict(zip(jobs.Job.__annotations__, fields, strict=True))


def test_the_manuals_picture():
    running = [
        job("a", 3, [0, 1, 4, 5, 16, 17, 20, 21], 32, 0, "./ocean grid.in"),
        job("b", 5, [2, 3, 6], 3, 3718, "./ice"),
    ]
    states = ["ready"] * 24
    for nid in running[0]["nodes"] + running[1]["nodes"]:
        states[nid] = "busy"
    states[10] = "down"
    picture = "\n".join(mesh.draw(machine(states, [4, 4, 4]), running, now=3725))
    assert f"{picture}\n```" in (paths.SOURCE / "docs/machines.md").read_text()


def test_every_state_and_kind_shows():
    mixed = machine(["ready", "busy", "booting", "panicked", "down"], [8, 1, 1], [False] * 3)
    mixed["nodes"][1] |= {"kind": "small", "cores": 1, "memory": 128 << 20}
    lines = mesh.draw(mixed, [job("a", 1, [4], None, 0, "")], now=0)
    assert "does not wrap" in lines[1]
    assert "y=0   . - ? ! X" in lines
    assert lines[-9:-3] == [
        "Kind xt4, with 4 cores and 1 GB: 0,2..4",
        "Kind small, with 1 core and 128 MB: 1",
        *("Free: 1 of 5 nodes", "Booting: 2", "Panicked: 3", "Down: 4"),
    ]


def test_a_long_machine_is_folded_and_every_job_has_its_own_cell():
    running = [job(letter, nid, [nid], 1, 0, "") for nid, letter in enumerate(jobs.LETTERS)]
    lines = mesh.draw(machine(["busy"] * MOST_NODES, [1, 1, 64]), running, now=0)
    cells = [cell for line in lines if line.startswith("y=0") for cell in line.split()[1:]]
    assert cells == list(jobs.LETTERS)
    assert len(set(cells) - set(mesh.CELLS.values())) == MOST_NODES
    assert max(map(len, lines)) <= 100


def test_a_command_cannot_move_the_terminal():
    running = [job("a", 1, [0], 1, 0, "./é {0} %s\n\x1b[2J\udcff\u2028")]
    last = mesh.draw(machine(["busy"], [4, 4, 4]), running, now=0)[-1]
    assert last.endswith(r"  ./é {0} %s\n\x1b[2J\udcff\u2028")
