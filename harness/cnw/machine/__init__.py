"""Machines: emulated nodes and the fabric between them.

with booted(Spec(os="cnl", nodes=2), "mine") as description:
    subprocess.run(["yod", "-machine", "mine", "-target", "cnl", "-sz", "2", "./hello"])
"""

from cnw.machine.control import booted, describe
from cnw.machine.faults import Faults
from cnw.machine.folder import Description
from cnw.machine.spec import Spec

__all__ = ["Description", "Faults", "Spec", "booted", "describe"]
