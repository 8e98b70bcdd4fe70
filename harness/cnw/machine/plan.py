"""All that a machine needs before its processes can start. Making it may take minutes."""

import os
from dataclasses import dataclass

from cnw.errors import UsageError
from cnw.machine import accelerator, emulator, images, pinning, snapshot
from cnw.machine.emulator import Emulator
from cnw.machine.snapshot import Snapshot
from cnw.machine.spec import Spec

STALL_VARIABLE = "CNW_STALL_SECONDS"
DEFAULT_STALL_SECONDS = 30
MOST_STALL_SECONDS = 86400


@dataclass(frozen=True)
class ExactPlan:
    emulator: Emulator
    snapshots: list[Snapshot]
    """One for each node."""
    stall_seconds: int


@dataclass(frozen=True)
class Plan:
    spec: Spec
    accelerator: str
    images: dict[str, images.Image]
    wants_pinning: bool
    exact: ExactPlan | None


def prepare(spec: Spec, boot_seconds: float | None = None) -> Plan:
    booted = {
        role: images.identify(file) for role, file in images.files(spec.os, spec.kernel).items()
    }
    if spec.is_remote:  # only the nodes can say what they run on
        return Plan(spec, "none", booted, wants_pinning=False, exact=None)
    chosen = accelerator.choose(spec.clock)
    exact = _prepare_exact(spec, booted, boot_seconds) if spec.clock == "exact" else None
    return Plan(spec, chosen, booted, not exact and chosen in pinning.ACCELERATORS, exact)


def _prepare_exact(
    spec: Spec, booted: dict[str, images.Image], boot_seconds: float | None
) -> ExactPlan:
    stall_seconds = _stall_seconds()
    built = emulator.ensure()
    nids = range(spec.nodes)
    snapshots = [snapshot.ensure(spec, nid, built, booted, boot_seconds) for nid in nids]
    return ExactPlan(built, snapshots, stall_seconds)


def _stall_seconds() -> int:
    text = os.environ.get(STALL_VARIABLE) or str(DEFAULT_STALL_SECONDS)
    if not (text.isdecimal() and 1 <= float(text) <= MOST_STALL_SECONDS):
        raise UsageError(f"{STALL_VARIABLE} must be from 1 to {MOST_STALL_SECONDS}, not {text!r}")
    return int(text)
