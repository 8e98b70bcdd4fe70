"""The noise that each kernel claims to make, which the exact clock lets a check insist on."""

from cnw.checks.verdicts import require
from cnw.results.schema import Measurement

LINUX_TICKS_PER_SECOND = 250
TICK_TOLERANCE = 0.2
NEXT_TO_NO_TICKS_PER_SECOND = 25


def require_claim(os: str, rate: Measurement) -> None:
    if os == "cnw":
        require(not rate.value, f"CNW had {rate.value:.0f} disturbances a second, not none")
    elif os == "cnl":
        require_tick(rate.value, "disturbances")
    elif rate.core != 0:
        require_isolation(rate.value, "disturbances")


def require_tick(rate: float, events: str) -> None:
    require(
        abs(rate / LINUX_TICKS_PER_SECOND - 1) <= TICK_TOLERANCE,
        f"Linux had {rate:.0f} {events} a second, not about {LINUX_TICKS_PER_SECOND}",
    )


def require_isolation(rate: float, events: str) -> None:
    require(
        rate <= NEXT_TO_NO_TICKS_PER_SECOND, f"an isolated core had {rate:.0f} {events} a second"
    )
