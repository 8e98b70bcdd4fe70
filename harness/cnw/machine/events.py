"""The supervisor's one place of waiting."""

import selectors
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack
from typing import TextIO

from cnw.errors import MachineError

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Events:
    """A handler raises MachineError when it is time to stop, and so does a signal."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._selector = selectors.PollSelector()
        self._watch_signals(cleanup)

    def watch(self, descriptor: int, act: Callable[[int], None], until: ExitStack) -> None:
        self._selector.register(descriptor, selectors.EVENT_READ, act)
        until.callback(self.ignore, descriptor)

    def ignore(self, descriptor: int) -> None:
        if descriptor in self._selector.get_map():
            self._selector.unregister(descriptor)

    def step(self, seconds: float | None = None) -> None:
        """Wait for events and act on them."""
        for key, _ in self._selector.select(seconds):
            key.data(key.fd)

    def await_input(self, source: socket.socket | TextIO) -> None:
        """Act on events until `source` can be read."""
        heard: list[int] = []
        with ExitStack() as waiting:
            self.watch(source.fileno(), heard.append, waiting)
            while not heard:
                self.step()

    def _watch_signals(self, cleanup: ExitStack) -> None:
        """Make a signal an event like any other, so that it never interrupts the clean-up."""
        reader, writer = (cleanup.enter_context(end) for end in socket.socketpair())
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        self.watch(reader.fileno(), self._hear_signal, cleanup)

    def _hear_signal(self, _descriptor: int) -> None:
        raise MachineError("the machine was shut down")
