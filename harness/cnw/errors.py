"""Every failure that a user can cause or mend. The message is one line that names the cause."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED_STATUS = 130


class CnwError(Exception):
    """The root of the tree."""


class UsageError(CnwError):
    """A request that makes no sense, or that lies past a stated limit."""


class SetupError(CnwError):
    """Something that setting up provides is missing, or could not be had."""


class EmulatorError(SetupError):
    """The exact clock's emulator could not be fetched or built."""


class MachineError(CnwError):
    """A machine did not boot, is not running, or cannot take the job."""


@contextmanager
def reported(program: str = "cnw", status: int = 1) -> Iterator[None]:
    """Turn a failure in the body into a message on standard error and a non-zero exit."""
    try:
        yield
    except (CnwError, OSError) as error:
        message = "\n".join([f"{program}: {error}", *getattr(error, "__notes__", [])])
        if status == 1:
            sys.exit(message)
        print(message, file=sys.stderr)
        sys.exit(status)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_STATUS)
