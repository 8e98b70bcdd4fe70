"""The `cnw` command. A build starts it for every file, so it imports only what is asked for."""

import importlib
import sys
from collections.abc import Sequence

from cnw import compilers
from cnw.errors import reported

# These are slow to import. Each module's `main(arguments)` reads its own options.
MODULES = {
    "survey": ("run three benchmarks on each kernel, and write the report", "cnw.survey"),
    "matrix": ("run every check on each kernel", "cnw.matrix"),
    "reframe": ("run ReFrame, with the checks", "cnw.reframe_front"),
    "compare": ("run a program on each kernel, and say which is faster", "cnw.compare.command"),
    "profile": ("show where a job's time goes, on each kernel", "cnw.profile.command"),
    "project": ("predict run time up to 100,000 nodes, under noise", "cnw.projection.command"),
    "regress": ("judge a run against a baseline", "cnw.history.regress"),
    "dashboard": ("write the history of every metric as a page", "cnw.history.dashboard"),
    "report": ("write the report from the stored runs", "cnw.report"),
    "image": ("make an ISO or a PXE tree, to boot real nodes", "cnw.media.command"),
    "import": ("read benchmarks' output from anywhere into a table", "cnw.importers.command"),
    "conformance": ("run MPICH's test suite on CNW", "cnw.conformance.command"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    name, *rest = words
    with reported():
        if name in compilers.COMPILERS:
            return compilers.run(name, rest)
        if name in MODULES:
            return int(importlib.import_module(MODULES[name][1]).main(rest) or 0)
        summaries = {other: summary for other, (summary, _) in MODULES.items()}
        return int(importlib.import_module("cnw.subcommands").run(words, summaries))
