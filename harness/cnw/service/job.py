"""A service job's processes: their start, their barrier and their end."""

import os
import re
import selectors
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from cnw.machine import child
from cnw.service import descendants, link

GRACE_SECONDS = 1
"""After a failure, for the others to finish what they have to say."""
FAILED_STATUS = 1
SIGNAL_STATUS = 128
STOP_SIGNALS = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)
READ_BYTES = 8192
QUOTED_BYTES = 64
SIGNAL_REQUEST = re.compile(rb"cmd=signal number=(-?[0-9]{1,10})")


class Failure(NamedTuple):
    status: int
    reason: str | None


@dataclass
class Rank:
    number: int
    process: child.Process
    pmi: socket.socket
    unfinished_line: bytes = b""
    is_in_barrier: bool = False

    def reply(self, line: str) -> None:
        """A process that has gone, or reads no replies, holds up no other."""
        with suppress(ConnectionError, BlockingIOError):
            self.pmi.send(f"{line}\n".encode(), socket.MSG_DONTWAIT)


class Job:
    def __init__(self, words: list[str], size: int, fabric: str, cleanup: ExitStack) -> None:
        """Start the processes. Unwinding `cleanup` ends them, and so does this process's death."""
        self._cleanup = cleanup
        self._selector = selectors.PollSelector()
        self._failure: Failure | None = None
        self._deadline: float | None = None
        self._ranks: list[Rank] = []
        self._watch_signals()
        cleanup.enter_context(descendants.ended_afterwards())
        own = link.reserve(fabric, cleanup).socket
        self._watch(own.fileno(), partial(self._hear_fabric, own))
        # Our copies of the sockets close, so that each nid goes with its process.
        with ExitStack() as copies:
            links = [link.reserve(fabric, copies) for _ in range(size)]
            environment = os.environ | {
                "CNW_FABRIC": fabric,
                "PTL_NIDMAP": ":".join(str(each.nid) for each in links),
                "PTL_PIDMAP": ":".join([str(link.PROGRAM_PID)] * size),
                "PMI_SIZE": str(size),
            }
            for each in links:
                with each.socket:
                    self._start(words, environment, each.socket.fileno())

    def wait(self) -> Failure | None:
        """Serve the processes until all have ended, or the first failure's grace has."""
        while any(rank.process.returncode is None for rank in self._ranks):
            left = None if self._deadline is None else self._deadline - time.monotonic()
            if left is not None and left <= 0:
                break
            for key, _ in self._selector.select(left):
                key.data()
            self._review_barrier()
        return self._failure

    def _start(self, words: list[str], environment: dict[str, str], fabric_fd: int) -> None:
        number = len(self._ranks)
        ours, theirs = socket.socketpair()
        self._cleanup.enter_context(ours)
        own = {
            "PTL_MY_RID": number,
            "PMI_RANK": number,
            "PMI_FD": theirs.fileno(),
            link.SOCKET_VARIABLE: fabric_fd,
        }
        with theirs:
            process = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL if number else None,
                env=environment | {name: str(value) for name, value in own.items()},
                pass_fds=[theirs.fileno(), fabric_fd],
                preexec_fn=child.dying_with_us(),
            )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        ending = os.pidfd_open(process.pid)
        self._cleanup.callback(os.close, ending)
        rank = Rank(number, process, ours)
        self._ranks.append(rank)
        self._watch(ours.fileno(), partial(self._hear_rank, rank))
        self._watch(ending, partial(self._mourn, rank, ending))

    def _watch(self, descriptor: int, act: Callable[[], None]) -> None:
        self._selector.register(descriptor, selectors.EVENT_READ, act)

    def _watch_signals(self) -> None:
        reader, writer = (self._cleanup.enter_context(end) for end in socket.socketpair())
        writer.setblocking(False)
        self._cleanup.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer.fileno()))
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, lambda *_: None)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if ignored, it would hide exit statuses
        self._watch(reader.fileno(), partial(self._hear_signal, reader))

    def _fail(self, status: int, reason: str | None) -> None:
        if not self._failure:
            self._failure = Failure(status, reason)
            self._deadline = time.monotonic() + GRACE_SECONDS

    def _receive(self, source: socket.socket) -> bytes:
        """Nothing, and for the last time, if the other end has closed."""
        with suppress(ConnectionError):
            if received := source.recv(READ_BYTES):
                return received
        self._selector.unregister(source.fileno())
        return b""

    def _hear_signal(self, reader: socket.socket) -> None:
        number = reader.recv(1)[0]
        self._fail(SIGNAL_STATUS + number, f"the job was ended by {_signal_name(number)}")
        self._signal_all(number)

    def _hear_fabric(self, own: socket.socket) -> None:
        if not self._receive(own):
            self._fail(FAILED_STATUS, "the fabric went down")

    def _hear_rank(self, rank: Rank) -> None:
        *lines, rank.unfinished_line = (rank.unfinished_line + self._receive(rank.pmi)).split(b"\n")
        if len(rank.unfinished_line) > READ_BYTES:
            rank.unfinished_line = b""
            self._fail(FAILED_STATUS, f"rank {rank.number} made an overlong PMI request")
        for line in lines:
            self._serve(rank, line)

    def _serve(self, rank: Rank, line: bytes) -> None:
        if b"cmd=barrier_in" in line.split():
            rank.is_in_barrier = True
        elif match := SIGNAL_REQUEST.fullmatch(line):
            is_signal = 0 < int(match[1]) < signal.NSIG
            rank.reply(f"cmd=signal_result rc={0 if is_signal else -1}")
            if is_signal:
                self._signal_all(int(match[1]))
        else:
            request = line[:QUOTED_BYTES].decode(errors="replace")
            self._fail(
                FAILED_STATUS,
                f"rank {rank.number} made the PMI request {request!r}, which the service node "
                "does not serve; yod runs MPI programs",
            )

    def _signal_all(self, number: int) -> None:
        for rank in self._ranks:
            rank.process.send_signal(number)

    def _mourn(self, rank: Rank, ending: int) -> None:
        self._selector.unregister(ending)
        status = rank.process.wait()
        if status > 0:
            self._fail(status, f"rank {rank.number} exited with status {status}")
        elif status == -signal.SIGPIPE:  # the reader has left, as `head` does
            self._fail(SIGNAL_STATUS - status, None)
        elif status < 0:
            reason = f"rank {rank.number} was killed by {_signal_name(-status)}"
            self._fail(SIGNAL_STATUS - status, reason)

    def _review_barrier(self) -> None:
        absent = [rank for rank in self._ranks if not rank.is_in_barrier]
        if not absent:
            for rank in self._ranks:
                rank.is_in_barrier = False
                rank.reply("cmd=barrier_out rc=0")
        elif len(absent) < len(self._ranks):
            for rank in absent:
                if rank.process.returncode == 0:
                    reason = f"rank {rank.number} exited, and others wait for it in a barrier"
                    self._fail(FAILED_STATUS, reason)


def _signal_name(number: int) -> str:
    return f"signal {number} ({signal.strsignal(number)})"
