"""A run's raw output as the report carries it: a text file for each case, with all of its seeds."""

import re
from collections import defaultdict
from pathlib import Path

from cnw.results.schema import RAW

FOLDER = "raw-output"
MOST_BYTES = 4 << 20
"""Of one file. The rest stays in the run's folder."""


def case_of(job: str) -> str:
    """A job's name without its number and seed."""
    return re.sub(r"^[0-9]+-|-seed[0-9]+$", "", job)


def check_of(job: str) -> str:
    return case_of(job).partition("-")[0]


def page_of(job: str) -> str:
    """Safe in a path and in an address."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", case_of(job)) + ".txt"


def pages(run: Path) -> dict[str, str]:
    parts: dict[str, list[str]] = defaultdict(list)
    for file in sorted((run / RAW).glob("*")):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as opened:
                text = opened.read(MOST_BYTES).decode(errors="replace")
                rest = "\n[The rest is in the run's folder.]" if opened.read(1) else ""
            parts[page_of(file.name.partition(".")[0])].append(f"==> {file.name}\n{text}{rest}\n")
    return {name: "".join(texts) for name, texts in parts.items()}
