"""The manual's tables of system calls are the personality's, and leave out none of Linux's."""

import re
from pathlib import Path

from cnw import paths

SOURCE = (paths.SOURCE / "os" / "personality" / "syscall.c").read_text()
TABLE = SOURCE.partition("system_calls[] =")[2]
LINUX_NUMBERS = Path("/usr/include/x86_64-linux-gnu/asm/unistd_64.h")
OF_LINUX_6_1 = {*range(335), *range(424, 451)}


def listed(heading, column):
    """The names in one column of the table under a heading."""
    manual = (paths.SOURCE / "docs" / "system-calls.md").read_text()
    section = manual.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    cells = [row.split("|")[column] for row in section.splitlines() if row.startswith("|")]
    return re.findall(r"`(\w+)`", " ".join(cells))


def test_the_manual_lists_exactly_the_calls_that_are_served():
    served = re.findall(r"(?:CALL|SAME_AS)\((\w+)", TABLE)
    assert sorted(listed("Supported", 2) + listed("Partial", 1)) == sorted(served)


def test_it_lists_every_other_call_as_refused():
    numbered = re.findall(r"__NR_(\w+) (\d+)", LINUX_NUMBERS.read_text())
    every = [name for name, number in numbered if int(number) in OF_LINUX_6_1]
    all_listed = listed("Supported", 2) + listed("Partial", 1) + listed("Refused", 2)
    assert sorted(all_listed) == sorted(every)
