"""The fault switch: a wire that loses, damages and repeats packets, and NICs with little room."""

from dataclasses import dataclass

from cnw.errors import UsageError

MOST_PERCENT = 30
LEAST_PERCENT = 0.0001
PER_MILLION_A_PERCENT = 10_000
MOST_SEED = 2**32 - 1
POOLS = range(3, 128 + 1)
"""What the firmware can cut all of its pools to."""
TIMEOUTS_US = range(1, 20_000 + 1)
"""Up to the firmware's own."""
NANOSECONDS_A_MICROSECOND = 1000


@dataclass(frozen=True)
class Faults:
    drop: float = 0
    """In per cent of the packets, as are the next two. A packet suffers at most one."""
    corrupt: float = 0
    duplicate: float = 0
    seed: int = 1
    pools: int | None = None
    """Each node's pendings and held packets. It has twice as many sources, and one."""
    timeout_us: int | None = None
    """How long a NIC first waits before it sends a packet again."""

    def __post_init__(self) -> None:
        for deed, percent in self._rates().items():
            if percent != 0 and not LEAST_PERCENT <= percent <= MOST_PERCENT:
                raise UsageError(
                    f"the fabric can {deed} {LEAST_PERCENT}% to {MOST_PERCENT}% of the packets, "
                    f"not {percent:g}%"
                )
        if not 0 <= self.seed <= MOST_SEED:
            raise UsageError(f"the faults' seed is from 0 to {MOST_SEED}, not {self.seed}")
        _check_range("a pool can be cut to", self.pools, POOLS, "entries")
        _check_range("the first time-out can be", self.timeout_us, TIMEOUTS_US, "microseconds")
        if not (self.is_lossy or self.pools or self.timeout_us):
            raise UsageError("the fault switch needs a percentage, a pool size or a time-out")

    @property
    def is_lossy(self) -> bool:
        return any(self._rates().values())

    def fabric_settings(self) -> dict[str, int]:
        rates = {
            f"fault_{deed}": round(percent * PER_MILLION_A_PERCENT)
            for deed, percent in self._rates().items()
        }
        return rates | {
            "fault_seed": self.seed,
            "fault_pools": self.pools or 0,
            "fault_timeout_ns": (self.timeout_us or 0) * NANOSECONDS_A_MICROSECOND,
        }

    def __str__(self) -> str:
        parts = [f"{deed} {percent:g}%" for deed, percent in self._rates().items() if percent]
        parts += [f"seed {self.seed}"] if self.is_lossy else []
        parts += [f"pools of {self.pools}"] if self.pools else []
        parts += [f"time-out {self.timeout_us} us"] if self.timeout_us else []
        return ", ".join(parts)

    def _rates(self) -> dict[str, float]:
        return {"drop": self.drop, "corrupt": self.corrupt, "duplicate": self.duplicate}


def _check_range(what: str, value: int | None, allowed: range, unit: str) -> None:
    if value is not None and value not in allowed:
        raise UsageError(f"{what} {allowed[0]} to {allowed[-1]} {unit}, not {value}")
