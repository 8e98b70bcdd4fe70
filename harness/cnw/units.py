"""Units of time and of memory."""

import re

from cnw.errors import UsageError

NS_PER_US, NS_PER_MS, NS_PER_SECOND = 1e3, 1e6, 1e9
US_PER_SECOND, MS_PER_SECOND = 1e6, 1e3
MEGABYTE = 1 << 20
GIGABYTE = 1 << 30


def parse_size(text: str) -> int:
    """Bytes from a size such as 512M or 2GB. Units are powers of 1024."""
    match = re.fullmatch(r"([0-9]{1,20}) ?(?:([KMGT])I?)?B?", text.strip().upper())
    if not match:
        raise UsageError(f"{text!r} is not a size such as 512M or 2G")
    return int(match[1]) << 10 * " KMGT".index(match[2] or " ")


def format_size(size: int) -> str:
    for unit, name in ((GIGABYTE, "GB"), (MEGABYTE, "MB")):
        if size and size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size} B"
