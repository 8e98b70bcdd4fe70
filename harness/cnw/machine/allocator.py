"""Which free nodes each program of a job gets. The same question always has the same answer.

A program with a list takes the first nodes on it that the others can spare. The remaining nodes are
gathered as one set: from each starting node in turn it grows by the node that costs least, and the
cheapest set wins. A pair of nodes costs the hops between them or, to scatter, their nearness.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from cnw.machine.torus import Torus

NEIGHBOURS_REPULSION = 1 << 30

Costs = Mapping[int, Mapping[int, int]]


@dataclass(frozen=True)
class Claim:
    """What one program asks for."""

    count: int
    nids: Sequence[int]
    """The free nodes that would do, in the order in which it would use them."""
    listed: bool = False
    """That order is the user's, and so says which nodes to take too."""
    takes_rest: bool = False
    """It also takes those of its `nids` that are left over."""


class _Seating:
    """Nodes that can all serve at once. A newcomer may move others to another claim."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        self.vacancies = sum(claim.count for claim in claims)
        self._claims = claims
        self._seated: list[list[int]] = [[] for _ in claims]

    def admit(self, nid: int) -> bool:
        """A node that is turned away now would be turned away later too."""
        admitted = self.vacancies > 0 and self._seat(nid, set())
        self.vacancies -= admitted
        return admitted

    def _seat(self, nid: int, tried: set[int]) -> bool:
        for index, (claim, seated) in enumerate(zip(self._claims, self._seated, strict=True)):
            if index in tried or nid not in claim.nids:
                continue
            tried.add(index)
            if len(seated) < claim.count:
                seated.append(nid)
                return True
            for place, other in enumerate(seated):
                if self._seat(other, tried):
                    seated[place] = nid
                    return True
        return False


def is_possible(claims: Sequence[Claim]) -> bool:
    seating = _Seating(claims)
    for nid in _candidates(claims):
        seating.admit(nid)
    return seating.vacancies == 0


def allocate(claims: Sequence[Claim], torus: Torus, *, scatter: bool = False) -> list[list[int]]:
    """The nodes of each claim, in its own order. The claims must be possible."""
    unmet = list(claims)
    shares: list[list[int]] = [[] for _ in claims]
    for index, claim in enumerate(claims):
        if claim.listed and not claim.takes_rest:
            shares[index] = _take_in_order(unmet, index)

    listed = [nid for share in shares for nid in share]
    costs = _costs(_candidates(claims), torus, scatter)
    unwanted = set(_candidates(unmet)) - set(_gather(unmet, listed, costs))
    unmet = _without(unmet, unwanted)
    for index, share in enumerate(shares):
        share += _take_in_order(unmet, index)

    for claim, share in sorted(zip(claims, shares, strict=True), key=lambda p: len(p[0].nids)):
        if claim.takes_rest:
            share += unwanted.intersection(claim.nids)
            unwanted.difference_update(share)
        share.sort(key=claim.nids.index)
    return shares


def _candidates(claims: Iterable[Claim]) -> list[int]:
    return sorted({nid for claim in claims if claim.count for nid in claim.nids})


def _without(claims: Iterable[Claim], gone: set[int]) -> list[Claim]:
    return [replace(each, nids=[nid for nid in each.nids if nid not in gone]) for each in claims]


def _take_in_order(unmet: list[Claim], index: int) -> list[int]:
    """Meet one claim with its first nodes that the others can spare, and strike them off."""
    taken = []
    for nid in unmet[index].nids:
        if unmet[index].count == 0:
            break
        after = _without(unmet, {nid})
        after[index] = replace(after[index], count=after[index].count - 1)
        if is_possible(after):
            unmet[:] = after
            taken.append(nid)
    return taken


def _costs(nids: list[int], torus: Torus, scatter: bool) -> Costs:
    def cost(hops: int) -> int:
        return NEIGHBOURS_REPULSION // hops**2 if scatter and hops else hops

    return {first: {second: cost(torus.hops(first, second)) for second in nids} for first in nids}


def _gather(claims: Sequence[Claim], listed: list[int], costs: Costs) -> list[int]:
    """The cheapest set that meets the claims. Of equals, the one with the lowest nids."""
    nids = _candidates(claims)
    if len(nids) == sum(claim.count for claim in claims):
        return nids
    return min(_grow(start, claims, listed, costs) for start in nids)[-1]


def _grow(
    start: int, claims: Sequence[Claim], listed: list[int], costs: Costs
) -> tuple[int, int, list[int]]:
    """Returns how much it denies to the claims that take the rest, its cost, and its nodes."""
    coveted = Counter(nid for claim in claims if claim.takes_rest for nid in claim.nids)
    prices = {nid: sum(costs[nid][other] for other in listed) for nid in _candidates(claims)}
    seating = _Seating(claims)
    chosen: list[int] = []
    total = 0
    while seating.vacancies:
        nid = start if not chosen else min(prices, key=lambda each: (coveted[each], prices[each]))
        price = prices.pop(nid)
        if seating.admit(nid):
            chosen.append(nid)
            total += price
            for other in prices:
                prices[other] += costs[nid][other]
    return sum(coveted[nid] for nid in chosen), total, sorted(chosen)
