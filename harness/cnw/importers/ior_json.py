"""IOR's JSON, which a JSON parser refuses when it holds -nan or the text of -v, or is cut short.

All that is wanted lies in objects that hold no other, so those are picked out.
"""

import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate

from cnw.importers.ior_run import OPERATIONS, Result, Run, Test
from cnw.importers.lines import Line
from cnw.importers.reading import Findings

VERSION = re.compile(r'"Version": ?"(\d[^"]*)"')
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
}


def parse(lines: list[Line], findings: Findings) -> Run:
    text = "\n".join(line.text for line in lines)
    offsets = list(accumulate(len(line.text) + 1 for line in lines))
    version = VERSION.search(text)
    assert version
    end = END.search(text)
    run = Run(version[1], finished=bool(end))
    seen: Counter[str] = Counter()
    for found in INNERMOST_OBJECT.finditer(text):
        members = {
            member[1]: (
                lines[bisect_right(offsets, member.start())],
                (member[2] or member[3] or "").strip(),
            )
            for member in MEMBER.finditer(text, *found.span())
        }
        if "xfersize" in members:
            options = {name: value for name, (_, value) in members.items()}
            run.tests.append(Test(members["xfersize"][0], options))
            seen.clear()
        elif run.tests and "access" in members and members["access"][1] in OPERATIONS:
            line, operation = members["access"]
            cells = {metric: members[key] for key, metric in METRICS.items() if key in members}
            if "bandwidth" in cells:
                run.tests[-1].iterations.append(Result(operation, seen[operation], cells))
            else:
                findings.report(line, f"a {operation} has no bwMiB")
            seen[operation] += 1
    return run
