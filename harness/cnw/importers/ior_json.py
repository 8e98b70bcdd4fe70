"""IOR's JSON, which a JSON parser refuses when it holds -nan or the text of -v, or is cut short.

All that is wanted lies in objects that hold no other, so those are picked out.
"""

import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate, chain

from cnw.importers.ior_run import OPERATIONS, Result, Run, Test
from cnw.importers.lines import Line
from cnw.importers.reading import Findings

VERSION = re.compile(r'"Version": ?"(\d+\.\d+\.\d[^"]*)"')
BEGAN = re.compile(r'"Began": ?"')
END = re.compile(r'"Finished": ?"[^"]*"')
INNERMOST_OBJECT = re.compile(r"\{[^{}]*\}")
MEMBER = re.compile(r'"([^"\n]{1,60})" ?: *(?:"([^"\n]*)"|([^,}\n]*))')

METRICS = {
    "bwMiB": "bandwidth",
    "iops": "operation_rate",
    "openTime": "open_time",
    "wrRdTime": "transfer_time",
    "closeTime": "close_time",
    "totalTime": "time",
    "bwMeanMIB": "bandwidth_mean",
}


def second_run(lines: list[Line]) -> Line | None:
    again = [[line for line in lines if key.search(line.text)][1:2] for key in (VERSION, BEGAN)]
    return min(chain(*again), default=None)


def parse(lines: list[Line], findings: Findings) -> Run:
    text = "\n".join(line.text for line in lines)
    offsets = list(accumulate(len(line.text) + 1 for line in lines))
    version = VERSION.search(text)
    run = Run(version[1] if version else "", finished=bool(END.search(text)))
    seen: Counter[str] = Counter()
    for found in INNERMOST_OBJECT.finditer(text):
        members = {
            member[1]: (
                lines[bisect_right(offsets, member.start())],
                (member[2] or member[3] or "").strip(),
            )
            for member in MEMBER.finditer(text, *found.span())
        }
        options = {name: value.removesuffix(".0") for name, (_, value) in members.items()}
        cells = {metric: members[key] for key, metric in METRICS.items() if key in members}
        if "xfersize" in members:
            run.tests.append(Test(members["xfersize"][0], options, lists_iterations=True))
            seen.clear()
        elif run.tests and options.get("access") in OPERATIONS:
            line, operation = members["access"]
            if "bandwidth" in cells:
                run.tests[-1].iterations.append(Result(operation, seen[operation], cells))
            else:
                findings.report(line, f"a {operation} has no bwMiB")
            seen[operation] += 1
        elif run.tests and options.get("operation") in OPERATIONS:
            summary = Result(options["operation"], None, cells)
            run.summarise(options.get("TestID", ""), summary, options.get("transferSize", ""))
    return run
