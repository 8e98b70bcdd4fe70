"""Replays a timeline on every rank of a machine at once, in the manner of LogGOPSim."""

from collections.abc import Sequence
from functools import cache, reduce
from itertools import groupby
from typing import NamedTuple

import numpy as np

from cnw.projection import layout
from cnw.projection.costs import Costs, Message
from cnw.projection.layout import NOBODY
from cnw.projection.noise import Cores, Ranks, Times, Trace
from cnw.projection.timeline import Event

WAVE_AXES = 2


class Links(NamedTuple):
    """A peer for each rank, if it has one. The last two are columns, to suit the cores' arrays."""

    peers: Ranks
    exists: Times
    """1 or 0."""
    delay: Times
    """What the route adds to a message's latency. Minus infinity with no peer."""


def run_times(
    timeline: Sequence[Event], costs: Costs, trace: Trace, nodes: int, samples: int, seed: int
) -> Times:
    """For each sample, when the last rank ends. Each node has one rank, and all start together."""
    machine = Machine(Cores.at_random(trace, nodes, samples, seed), costs)
    for wind, events in groupby(timeline, lambda event: event.wind):
        if wind:
            machine.wavefront(list(events))
        else:
            for event in events:
                machine.replay(event)
    return np.asarray(machine.cores.now.max(axis=0))


class Machine:
    def __init__(self, cores: Cores, costs: Costs) -> None:
        self.cores, self._nodes, self._hop = cores, len(cores.now), costs.hop
        self._cost_of = cache(costs.of)
        self._grid_links: dict[tuple[int, int, int, bool], Links] = {}

        doubled = 1 << (self._nodes.bit_length() - 1)
        self._folded = np.arange(0, 2 * (self._nodes - doubled), 2)
        self._members = np.delete(np.arange(self._nodes), self._folded)
        partners = (np.arange(doubled) ^ (1 << bit) for bit in range(doubled.bit_length() - 1))
        self._rounds = [self._links(self._members, each) for each in partners]

    def replay(self, event: Event) -> None:
        self.cores.work(event.work)
        if event.kind == "allreduce":
            self.allreduce(self._cost_of(event.size))
        elif event.kind == "halo":
            sides = [self._along(event.axes, event.axis, n, event.is_periodic) for n in (-1, 1)]
            _exchange(self.cores, sides, self._cost_of(event.size))

    def allreduce(self, message: Message) -> None:
        """By recursive doubling, as in MPICH. Ranks beyond a power of two use a neighbour."""
        if self._nodes == 1:
            return
        self.cores.work(max(0, message.allreduce - message.swap))
        self._pass(self._folded, self._folded + 1, message)
        with self.cores.only(self._members) as members:
            for partners in self._rounds:
                _exchange(members, [partners], message)
        self._pass(self._folded + 1, self._folded, message)

    def wavefront(self, chunks: Sequence[Event]) -> None:
        """In each stage, every diagonal that the wave has reached takes its next chunk."""
        parts, wind = layout.factorize(self._nodes, WAVE_AXES), chunks[0].wind
        reached = sum(wind[axis] * layout.places(parts, axis) for axis in range(WAVE_AXES))
        diagonals = np.asarray(reached - np.min(reached))
        order = np.argsort(diagonals, kind="stable")
        in_order = diagonals[order]
        upwind = [self._along(WAVE_AXES, axis, -step, False) for axis, step in enumerate(wind)]
        downwind = [self._along(WAVE_AXES, axis, step, False) for axis, step in enumerate(wind)]
        departures = np.zeros((WAVE_AXES, *self.cores.now.shape))
        works, message = np.array([each.work for each in chunks]), self._cost_of(chunks[0].size)

        for stage in range(in_order[-1] + len(chunks)):
            first, end = np.searchsorted(in_order, [stage - len(chunks), stage], "right")
            ranks = order[first:end]
            with self.cores.only(ranks) as busy:
                for links, left in zip(upwind, departures, strict=True):
                    busy.wait_until(left[links.peers[ranks]] + links.delay[ranks] + message.latency)
                    busy.work(message.receive * links.exists[ranks])
                busy.work(works[stage - diagonals[ranks], np.newaxis])
                for links, left in zip(downwind, departures, strict=True):
                    busy.work(message.send * links.exists[ranks])
                    left[ranks] = busy.now
                    busy.wait_until(busy.now + (message.sent - message.send) * links.exists[ranks])

    def _pass(self, senders: Ranks, receivers: Ranks, message: Message) -> None:
        with self.cores.only(senders) as sending, self.cores.only(receivers) as receiving:
            sending.work(message.send)
            receiving.wait_until(sending.now + message.latency)
            receiving.work(message.receive)

    def _along(self, axes: int, axis: int, step: int, is_periodic: bool) -> Links:
        key = axes, axis, step, is_periodic
        if key not in self._grid_links:
            peers = layout.neighbours(layout.factorize(self._nodes, axes), axis, step, is_periodic)
            self._grid_links[key] = self._links(np.arange(self._nodes), peers)
        return self._grid_links[key]

    def _links(self, nodes: Ranks, peers: Ranks) -> Links:
        """`peers` are places among `nodes`."""
        further = layout.hops(self._nodes, nodes, nodes[peers]) - 1
        exists = (peers != NOBODY)[:, np.newaxis]
        delay = np.where(exists, self._hop * further[:, np.newaxis], -np.inf)
        return Links(peers, exists.astype(float), delay)


def _exchange(cores: Cores, sides: Sequence[Links], message: Message) -> None:
    """Every rank sends to its peers, and takes their messages as they come.

    Only messages that meet queue for each other, so one from a late peer is spared the gap.
    """
    count = np.sum([links.exists for links in sides], axis=0)
    if not (most := int(count.max())):
        return
    cores.work(count * message.send)
    left, gap, arrivals = cores.now.copy(), message.gap(most), []
    for links in sides:
        theirs = left.take(links.peers, axis=0)
        queued = np.maximum(theirs, np.minimum(theirs, left) + gap)
        arrivals.append(queued + (links.delay + message.latency))
    if most == 2:
        arrivals[0] += message.transfer  # It is its sender's second.
        cores.wait_until(np.minimum(*arrivals))
        cores.work((count - 1) * message.receive)
    cores.wait_until(reduce(np.maximum, arrivals))
    cores.wait_until(left + min(message.sent - message.send, message.latency + gap))
    cores.work(message.receive)
