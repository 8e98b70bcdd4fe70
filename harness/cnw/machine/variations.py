"""Machine files that differ from a model in one respect."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cnw.machine.model import Kind, Model
from cnw.machine.model_file import LEAST_QUANTUM, Parameter


def with_other_quantum(model: Model) -> str:
    """Half as long, or twice if that would be too short."""
    can_halve = model.quantum >= 2 * LEAST_QUANTUM
    quantum = Parameter(model.quantum // 2 if can_halve else 2 * model.quantum)
    return _text({**model.parameters, "quantum": quantum}, model.layout)


def with_cores(model: Model, cores_of_kind: Mapping[str, int]) -> str:
    """Its nodes are of those kinds in turn."""
    layout = [
        replace(kind, name=name, parameters={**kind.parameters, "cores": Parameter(cores)})
        for nid, (name, cores) in enumerate(cores_of_kind.items())
        for kind in [model.kind_of(nid)]
    ]
    return _text(model.parameters, layout)


def _text(parameters: Mapping[str, Parameter], layout: Sequence[Kind]) -> str:
    names = Parameter([kind.name for kind in layout])
    kinds = {kind.name: kind.parameters for kind in layout}
    tables = (f"\n[kinds.{json.dumps(name)}]\n{_lines(each)}" for name, each in kinds.items())
    return _lines({**parameters, "layout": names}) + "".join(tables)


def _lines(parameters: Mapping[str, Parameter]) -> str:
    return "".join(f"{key} = {json.dumps(each.value)}\n" for key, each in parameters.items())
