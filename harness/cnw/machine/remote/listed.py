"""The real nodes that a machine file lists, and the site's command that boots them."""

import os
import shlex
import subprocess
from contextlib import ExitStack
from functools import partial

from cnw.machine.child import Process, dying_with_us
from cnw.machine.events import Events
from cnw.machine.folder import Folder
from cnw.machine.rack import Rack
from cnw.machine.remote.network import NODE_PORT, Terms
from cnw.machine.spec import Spec
from cnw.media import grub, keys
from cnw.media.system import System

WITHOUT_COMMAND = {
    "stale": "runs another image than this {os}: boot it from a new `cnw image --os {os}`",
    "misplaced": "had another number when it booted: boot it again",
}


class ListedNodes:
    def __init__(
        self, spec: Spec, rack: Rack, folder: Folder, events: Events, cleanup: ExitStack
    ) -> None:
        self._os, self._rack = spec.os, rack
        self._folder, self._events, self._cleanup = folder, events, cleanup
        key = keys.provide(rack.key_file)
        self._system = System(spec.os, rack.settings, key, spec.kernel, spec.append)
        self._is_tree_written = False
        self.interface = rack.interface
        self.terms = Terms(key, self._system.image, rack.heartbeat_seconds)
        self.addresses = [f"{node.address}:{NODE_PORT}" for node in rack.nodes[: spec.nodes]]
        self.failures: dict[int, str] = {}

    def coax(self, nid: int, obstacle: str) -> None:
        """Without a command, somebody may be switching a silent node on."""
        self._write_tree()
        if self._rack.reboot:
            self.restart(nid)
        elif obstacle in WITHOUT_COMMAND:
            advice = WITHOUT_COMMAND[obstacle].format(os=self._os)
            self.failures[nid] = f"{advice}, or give the machine file a reboot command"

    def restart(self, nid: int) -> None:
        if not self._rack.reboot:
            self.failures[nid] = (
                "cannot be booted from here: the machine file has no reboot command"
            )
            return
        self._write_tree()
        command = self._rack.reboot_command(nid, self._os)
        with self._folder.console(nid).open("ab", buffering=0) as log:
            log.write(os.fsencode(f"cnw: {shlex.join(command)}\n"))
            try:
                self._follow(nid, self._start(command, log.fileno()))
            except OSError as error:
                self.failures[nid] = f"cannot be booted: {command[0]}: {error.strerror}"

    def _write_tree(self) -> None:
        if self._rack.pxe and not self._is_tree_written:
            grub.write_tree(self._system, self._rack.nodes, self._rack.pxe)
            self._is_tree_written = True

    def _start(self, command: list[str], output: int) -> Process:
        return subprocess.Popen(
            command,
            cwd=self._rack.folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            preexec_fn=dying_with_us(),
        )

    def _follow(self, nid: int, process: Process) -> None:
        life = self._cleanup.enter_context(ExitStack())
        life.enter_context(process)
        life.callback(process.kill)
        ending = os.pidfd_open(process.pid)
        life.callback(os.close, ending)
        self._events.watch(ending, partial(self._judge, nid, process, life), life)

    def _judge(self, nid: int, process: Process, life: ExitStack, _descriptor: int) -> None:
        if status := process.wait():
            self.failures[nid] = f"cannot be booted: the reboot command ended with status {status}"
        life.close()
