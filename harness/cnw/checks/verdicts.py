"""How a check says that a case has failed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from reframe.core.exceptions import SanityError

from cnw.errors import CnwError


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise SanityError(complaint)


def require_all(expected: Iterable[object], found: Iterable[object]) -> None:
    missing = sorted(map(str, set(expected) - set(found)))
    require(not missing, f"the output has no result for {', '.join(missing)}")


@contextmanager
def failing_the_case() -> Iterator[None]:
    """ReFrame would show any other kind of error with a traceback."""
    try:
        yield
    except (CnwError, OSError) as error:
        raise SanityError(str(error)) from None
