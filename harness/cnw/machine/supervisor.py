"""The process that is a machine: it starts the nodes, records their states and removes it all.

It runs in a session of its own, so that it outlives a job killed with its whole process group for
long enough to clean up. Its argument is a `Request`. It answers with one `Answer` on standard
output, and it stops on a signal, when the fabric dies, or when its standard input closes.
"""

import json
import os
import re
import selectors
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from cnw.errors import CnwError, MachineError
from cnw.machine import images, processes, qemu
from cnw.machine.control import Answer, Request
from cnw.machine.folder import FORMAT, Description, Folder, Node, tail
from cnw.machine.spec import Spec

ANNOUNCEMENT = re.compile(rb"node (\d+) (ready|panicked|down)")
CONSOLE_TAIL_LINES = 30
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
READ_BYTES = 4096


class Supervisor:
    def __init__(self, request: Request, folder: Folder, cleanup: ExitStack) -> None:
        self.folder = folder
        self.events = selectors.PollSelector()
        self.unfinished_line = b""
        self._watch_signals(cleanup)

        spec = Spec(**request["spec"])
        files = images.files(spec.os, spec.kernel)
        booted = {role: images.identify(file) for role, file in files.items()}
        self.processes = processes.start(spec, request["accelerator"], folder, cleanup)
        self.description = self._describe(spec, request["accelerator"], booted)
        self.nodes = self.description["nodes"]
        folder.write(self.description)

        assert self.processes.fabric.stdout
        announcements = self.processes.fabric.stdout.fileno()
        self._watch(announcements, self._hear_fabric)
        self._watch(sys.stdin.fileno(), self._hear_owner)
        for node in self.nodes:
            self._watch(os.pidfd_open(node["pid"]), partial(self._mourn, node))

    def boot(self, seconds: float) -> None:
        """Return once every node is ready."""
        deadline = time.monotonic() + seconds
        while waiting := [node for node in self.nodes if node["state"] != "ready"]:
            for node in waiting:
                if node["state"] != "booting":
                    raise self._boot_failure(node, self._fate(node))
            if time.monotonic() >= deadline:
                raise self._boot_failure(waiting[0], f"was not ready within {seconds:g} s")
            self.step(deadline - time.monotonic())

    def outlive_owner(self) -> None:
        self.events.unregister(sys.stdin.fileno())

    def step(self, seconds: float | None = None) -> None:
        """Wait for events and act on them. Raises MachineError when it is time to stop."""
        for key, _ in self.events.select(seconds):
            key.data(key.fd)

    def _watch(self, descriptor: int, act: Callable[[int], None]) -> None:
        self.events.register(descriptor, selectors.EVENT_READ, act)

    def _watch_signals(self, cleanup: ExitStack) -> None:
        """Make a signal an event like any other, so that it never interrupts the clean-up."""
        reader, writer = (cleanup.enter_context(end) for end in socket.socketpair())
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        self._watch(reader.fileno(), self._hear_signal)

    def _hear_signal(self, _descriptor: int) -> None:
        raise MachineError("the machine was shut down")

    def _hear_owner(self, descriptor: int) -> None:
        if not os.read(descriptor, READ_BYTES):
            raise MachineError("the machine is no longer wanted")

    def _hear_fabric(self, descriptor: int) -> None:
        text = os.read(descriptor, READ_BYTES)
        if not text:
            raise MachineError(": ".join(["the fabric died", *tail(self.folder.log("fabric"), 1)]))
        *lines, self.unfinished_line = (self.unfinished_line + text).split(b"\n")
        for line in lines:
            if match := ANNOUNCEMENT.fullmatch(line):
                self._mark(self.nodes[int(match[1])], match[2].decode())

    def _mourn(self, node: Node, descriptor: int) -> None:
        self.events.unregister(descriptor)
        os.close(descriptor)
        self.processes.nodes[node["nid"]].wait()
        self._mark(node, "down")

    def _mark(self, node: Node, state: str) -> None:
        if node["state"] in ("booting", "ready"):
            node["state"] = state
            self.folder.write(self.description)

    def _fate(self, node: Node) -> str:
        if node["state"] == "panicked":
            return "panicked while booting"
        complaint = tail(self.folder.log(f"qemu-{node['nid']}"), 1)
        return ": ".join(["stopped while booting", *complaint])

    def _boot_failure(self, node: Node, fate: str) -> MachineError:
        error = MachineError(f"node {node['nid']} {fate}")
        for line in tail(self.folder.console(node["nid"]), CONSOLE_TAIL_LINES):
            error.add_note(f"    {line}")
        return error

    def _describe(
        self, spec: Spec, accelerator: str, booted: dict[str, images.Image]
    ) -> Description:
        return Description(
            format=FORMAT,
            name=self.folder.name,
            os=spec.os,
            clock=spec.clock,
            nodes=[
                Node(nid=nid, state="booting", pid=process.pid)
                for nid, process in enumerate(self.processes.nodes)
            ],
            cores=spec.cores,
            memory=spec.memory,
            accelerator=accelerator,
            oversubscribed=spec.oversubscribed,
            cpu_model=qemu.CPU_MODEL,
            qemu_version=qemu.version(),
            images=booted,
            own_kernel=spec.kernel is not None,
            command_line=images.command_line(spec),
            fabric=processes.socket_path(self.folder),
            consoles=str(self.folder.path),
            fabric_pid=self.processes.fabric.pid,
            supervisor_pid=os.getpid(),
        )


def _answer(error: Exception | None) -> None:
    lines = [str(error), *getattr(error, "__notes__", [])] if error else []
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), json.dumps(Answer(failure=lines)).encode() + b"\n")


def main(request: Request) -> None:
    os.umask(0o077)
    folder = Folder(request["name"])
    os.chdir(folder.path)
    with ExitStack() as cleanup:
        cleanup.callback(folder.remove)
        try:
            supervisor = Supervisor(request, folder, cleanup)
            supervisor.boot(request["boot_seconds"])
        except (CnwError, OSError) as error:
            _answer(error)
            return
        if request["stays_up"]:
            supervisor.outlive_owner()
        _answer(None)
        with suppress(MachineError):
            while True:
                supervisor.step()


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
