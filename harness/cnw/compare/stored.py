"""`cnw compare --runs A B`: each figure that two stored runs share, with a verdict."""

import math
from collections import Counter
from pathlib import Path

import pandas as pd

from cnw.analysis import labels, ratios
from cnw.analysis.exhibits import Remark, Table
from cnw.compare.findings import INDICATIVE_NOTE
from cnw.errors import UsageError
from cnw.history.series import Metric, Sample, changes_between, samples_of
from cnw.results.reader import read_run

MODEL_NOTE = (
    "Simulated verdicts describe the model, and allow for the quantum's error as docs/report.md "
    "gives it."
)


def text(first: Path, second: Path, same_within: float) -> str:
    """The machines may differ, since that may be the question. The clocks may not."""
    ours, theirs = (_anywhere(samples_of(read_run(folder))) for folder in (first, second))
    shared = [metric for metric in ours if metric in theirs]
    if not shared:
        raise UsageError(f"{first.name} and {second.name} share no case by the same clock")
    lines, verdicts = [], Counter[str]()
    for metric in shared:
        values = ours[metric][1].values, theirs[metric][1].values
        ratio = ratios.advantage(*values, metric.better, ratios.quantum_error(metric))
        verdicts[verdict := ratio.verdict(same_within).value] += 1
        interval = (
            labels.ABSENT if math.isnan(ratio.low) else f"{ratio.low:.3f} to {ratio.high:.3f}"
        )
        lines.append(
            {
                "Figure": f"{metric.name}, {metric.unit}",
                "First": labels.number(ours[metric][1].median),
                "Second": labels.number(theirs[metric][1].median),
                "n": "/".join(str(len(each)) for each in values),
                "Speed-up": labels.ABSENT if math.isnan(ratio.value) else f"{ratio.value:.3f}",
                "95% interval": interval,
                "Verdict": verdict,
            }
        )
    kinds = pd.DataFrame([{"kind": each.kind, "indicative": each.indicative} for each in shared])
    table = Table("", f"{first.name} against {second.name}", pd.DataFrame(lines), kinds)
    changed = {each for at in shared for each in changes_between(ours[at][1], theirs[at][1])}
    changed |= {"the machine" for at in shared if ours[at][0] != theirs[at][0]}
    notes = [
        *([f"The runs differ in {', '.join(sorted(changed))}."] if changed else []),
        *([MODEL_NOTE] if (kinds["kind"] == "simulated").any() else []),
        *([INDICATIVE_NOTE] if (kinds["indicative"] == "yes").any() else []),
        f"The first is {', '.join(f'{each} in {count}' for each, count in verdicts.items())}. "
        f"{len(ours) + len(theirs) - 2 * len(shared)} figures are in one run only.",
    ]
    return "\n\n".join([table.text(), *(Remark(note).text() for note in notes)])


def _anywhere(samples: dict[Metric, Sample]) -> dict[Metric, tuple[str, Sample]]:
    return {metric._replace(machine=""): (metric.machine, each) for metric, each in samples.items()}
