"""What a supervisor needs of remote nodes, of either kind."""

from typing import Protocol

from cnw.machine.remote.network import Terms


class RemoteNodes(Protocol):
    interface: str
    terms: Terms
    addresses: list[str]
    """Each with its port."""
    failures: dict[int, str]
    """Why a node will not come up, in words that follow its name."""

    def restart(self, nid: int) -> None:
        """Begin to boot it again."""

    def coax(self, nid: int, obstacle: str) -> None:
        """Do what may bring up a node that the gateway finds silent, stale or misplaced."""
