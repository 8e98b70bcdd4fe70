"""The supervisor of a machine whose nodes are elsewhere. Its fabric is their gateway."""

import time
from collections.abc import Sequence
from contextlib import ExitStack

from cnw.errors import MachineError
from cnw.machine import description, news, reboots
from cnw.machine.control import Request
from cnw.machine.events import Events
from cnw.machine.folder import Folder, boot_failure
from cnw.machine.processes import fault_options
from cnw.machine.remote import network
from cnw.machine.remote.nodes import RemoteNodes
from cnw.wording import counted

SILENT = "silent"
FIRST_ANSWER_SECONDS = 3
LOOK_SECONDS = 0.5
LEASE_BEATS = 4
"""One more than a node keeps to a gateway that has gone without a word."""
OBSTACLES = {
    SILENT: "does not answer: it is off, out of reach, or has another key",
    "stale": "runs another image than the one that was asked for",
    "misplaced": "had another number when it booted",
    "taken": "belongs to a machine that is still up",
}


class RemoteSupervisor:
    def __init__(
        self, request: Request, folder: Folder, events: Events, cleanup: ExitStack
    ) -> None:
        self._request, self._folder, self._events, self._cleanup = request, folder, events, cleanup
        self.description = description.compose(request.plan, folder, [])
        self._nodes = self.description["nodes"]
        self._obstacles = dict.fromkeys(range(len(self._nodes)), SILENT)
        """Of each node that is awaited and has not yet enrolled."""
        self._unfit: set[int] = set()
        self._heard = ["down"] * len(self._nodes)
        """The gateway's last word on each, which for an awaited node may be of its old life."""
        self._remote: RemoteNodes

    def start(self, _seed: int) -> None:
        for node in self._nodes:
            self._folder.console(node["nid"]).touch()
        self._remote = self._find_nodes()
        link = network.listen(self._remote.interface, self._cleanup)
        options = ["--socket", self.description["fabric"], *fault_options(self._request.plan.spec)]
        options += [word for address in self._remote.addresses for word in ("--remote", address)]
        log = self._folder.log("fabric")
        gateway = network.start_fabric(link, self._remote.terms, options, [], log, self._cleanup)
        self.description["fabric_pid"] = gateway.pid
        news.follow(gateway, log, self._events, self._hear, self._cleanup)
        self._folder.write(self.description)
        if failure := self._await_nodes(range(len(self._nodes)), set()):
            raise failure

    def reboot(self, nids: Sequence[int]) -> MachineError | None:
        if refusal := reboots.withdraw(self._folder, self.description, nids):
            return refusal
        for nid in nids:
            self._remote.failures.pop(nid, None)
            self._obstacles[nid] = SILENT
            self._remote.restart(nid)
        failure = self._await_nodes(nids, set(nids))
        for nid in nids:
            if nid in self._obstacles:  # it has not booted again
                del self._obstacles[nid]
                self._mark(nid, self._heard[nid])
        return failure

    def _find_nodes(self) -> RemoteNodes:
        """These are imported late, since every job's own machine starts a supervisor."""
        from cnw.machine.remote.listed import ListedNodes
        from cnw.machine.remote.members import Members

        spec = self._request.plan.spec
        if rack := spec.hardware.rack:
            return ListedNodes(spec, rack, self._folder, self._events, self._cleanup)
        members = Members(self._request, self._folder, self._events, self._cleanup)
        all_have_kvm = all(each["accelerator"] == "kvm" for each in members.facts)
        self.description["accelerator"] = "kvm" if all_have_kvm else "tcg"
        self.description["oversubscribed"] = any(each["oversubscribed"] for each in members.facts)
        return members

    def _await_nodes(self, nids: Sequence[int], restarted: set[int]) -> MachineError | None:
        """Until all are ready, or one will not be."""
        began = time.monotonic()
        while waiting := [nid for nid in nids if self._nodes[nid]["state"] != "ready"]:
            waited = time.monotonic() - began
            for nid in waiting:
                obstacle = self._obstacles.get(nid, "")
                is_late = obstacle == SILENT and waited > FIRST_ANSWER_SECONDS
                if nid not in restarted and (is_late or obstacle in ("stale", "misplaced")):
                    restarted.add(nid)
                    self._remote.coax(nid, obstacle)
                if fate := self._fate(nid, waited):
                    host = self._nodes[nid]["host"]
                    return boot_failure(nid, f"({host}) {fate}", self._folder.console(nid))
            self._events.step(LOOK_SECONDS)
        return None

    def _fate(self, nid: int, waited: float) -> str | None:
        state, obstacle = self._nodes[nid]["state"], self._obstacles.get(nid)
        if failure := self._remote.failures.get(nid):
            return failure
        if state != "booting":
            return f"{'stopped' if state == 'down' else state} while booting"
        if obstacle == "taken" and waited > LEASE_BEATS * self._remote.terms.heartbeat_seconds:
            return OBSTACLES[obstacle]
        if waited < self._request.boot_seconds:
            return None
        late = f"was not ready within {self._request.boot_seconds:g} s"
        return f"{late}, and {OBSTACLES[obstacle]}" if obstacle else late

    def _hear(self, nid: int, word: str, detail: str) -> None:
        """A node that boots by itself, or comes back from a silence, simply rejoins."""
        with self._folder.console(nid).open("a") as console:
            print(f"cnw: node {nid} {word} {detail}".rstrip(), file=console)
        if word == "booting":
            self._enrol(nid, *detail.split())
        elif word in OBSTACLES and nid in self._obstacles:
            self._obstacles[nid] = word
        elif word in ("ready", "panicked", "down") and nid not in self._unfit:
            self._heard[nid] = word
            if nid not in self._obstacles:
                self._mark(nid, word)

    def _enrol(self, nid: int, cores: str, nature: str) -> None:
        self._obstacles.pop(nid, None)
        self._unfit.discard(nid)
        if nature == "guest" and self.description["accelerator"] == "none":
            self.description["accelerator"] = "guest"
        if int(cores) < (wanted := self._nodes[nid]["cores"]):
            has = counted(int(cores), "core")
            self._remote.failures[nid] = f"has {has}, and the machine file says {wanted}"
            self._unfit.add(nid)
        self._heard[nid] = "down" if nid in self._unfit else "booting"
        self._mark(nid, self._heard[nid])

    def _mark(self, nid: int, state: str) -> None:
        self._nodes[nid]["state"] = state
        self._folder.write(self.description)
