"""The manual's table of system calls is the personality's."""

import re

from cnw import paths


def test_the_manual_lists_exactly_the_calls_that_there_are():
    source = (paths.SOURCE / "os" / "personality" / "syscall.c").read_text()
    served = set(re.findall(r"(?:CALL|SAME_AS)\((\w+)", source.partition("system_calls[] =")[2]))
    manual = (paths.SOURCE / "docs" / "kernel.md").read_text()
    supported, _, partial = manual.partition("| Supported |")[2].partition("| Partial |")
    first_cells = " ".join(row.split("|")[1] for row in partial.splitlines()[1:])
    assert set(re.findall(r"`(\w+)`", supported + first_cells)) == served
