"""A machine as a machine file describes it. The wall clock uses only its shape and its sizes."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cnw.errors import UsageError
from cnw.machine import model_file
from cnw.machine.model_file import Contents, MistakeError, Parameter
from cnw.machine.rack import Rack, read_rack
from cnw.machine.torus import Torus

DEFAULT = "xt4"
SHIPPED = Path(__file__).with_name("models")
PICOSECONDS_PER_NANOSECOND = 1000


@dataclass(frozen=True)
class Kind:
    """A kind of node."""

    name: str
    parameters: Mapping[str, Parameter]

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def cores(self) -> int:
        return int(self.parameters["cores"].value)

    @property
    def memory(self) -> int | None:
        """In bytes, if the file gives it."""
        megabytes = self.parameters.get("memory_mb")
        return int(megabytes.value) << 20 if megabytes else None

    @property
    def instruction_ps(self) -> int:
        return int(self.parameters["instruction_ps"].value)


@dataclass(frozen=True)
class Model:
    name: str
    """A shipped model's name, or the name of the user's file."""
    text: str
    parameters: Mapping[str, Parameter]
    """Those of the whole machine."""
    layout: tuple[Kind, ...]
    """The kinds of the first nodes. The pattern repeats."""
    rack: Rack | None = None
    """The real nodes, if the file lists any. Nothing is emulated then."""

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def cpu_model(self) -> str:
        return str(self.parameters["cpu_model"].value)

    @property
    def quantum(self) -> int:
        """How many instructions a core runs before the next has its turn."""
        return int(self.parameters["quantum"].value)

    @property
    def has_node_model(self) -> bool:
        """Whether cores stall for their caches, TLBs, memory bus, traps and interrupts."""
        return "node_model" in self.parameters and bool(self.parameters["node_model"].value)

    @property
    def torus(self) -> Torus:
        return Torus(
            [self.parameters[f"torus_{axis}"].value for axis in "xyz"],
            [self.parameters[f"wrap_{axis}"].value for axis in "xyz"],
        )

    def kind_of(self, nid: int) -> Kind:
        return self.layout[nid % len(self.layout)]

    def fabric_settings(self, nodes: int) -> dict[str, int]:
        """The fabric's machine-wide settings. Refuses more nodes than the torus holds."""
        if nodes > self.torus.places:
            raise UsageError(
                f"{self.name}: a torus of {self.torus} cannot hold {nodes} nodes; "
                "raise torus_x, torus_y or torus_z"
            )
        return {key: int(self.parameters[key].value) for key in model_file.FABRIC_KEYS}

    def node_settings(self, nid: int) -> dict[str, int]:
        """The fabric's settings for one node's NIC."""
        parameters = self.kind_of(nid).parameters
        return {key: parameters[key].value for key in model_file.NIC_KEYS}

    def stall_settings(self, nid: int) -> dict[str, int]:
        """The emulator's settings for one node's model, if there is one."""
        parameters = self.kind_of(nid).parameters
        return {key: parameters[key].value for key in model_file.STALL_KEYS if self.has_node_model}


def shipped() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def load(name_or_path: str | os.PathLike[str] = DEFAULT) -> Model:
    """A shipped model or, failing that, a file. Any mistake in it is a UsageError."""
    given = os.fspath(name_or_path)
    if given in shipped():
        name, path = given, SHIPPED / f"{given}.toml"
    elif given and os.path.lexists(given):
        name, path = Path(given).name, Path(given)
    else:
        raise UsageError(
            f"there is no machine file {given!r}; the shipped ones are {', '.join(shipped())}"
        )
    try:
        text = model_file.read_text(path)
        own = model_file.parse(text)
        if own.hardware is not None:
            return _of_real_nodes(name, text, own, path.absolute().parent)
        model = _assemble(name, text, _with_base(own))
        if unused := own.kinds.keys() - {kind.name for kind in model.layout}:
            raise MistakeError(f"kinds.{min(unused)}", "is not in the layout, so no node has it")
        return model
    except UsageError as error:
        raise UsageError(f"{given}: {error}") from None


def _of_real_nodes(name: str, text: str, own: Contents, folder: Path) -> Model:
    """Ethernet has no shape that matters, so they stand in one row."""
    for key in [*own.parameters, *["base"] * bool(own.base), *["kinds"] * bool(own.kinds)]:
        raise MistakeError(key, "describes an emulated machine, and this file lists real nodes")
    rack = read_rack(own.hardware, folder)
    row = {"torus_x": len(rack.nodes), "torus_y": 1, "torus_z": 1}
    row |= {f"wrap_{axis}": False for axis in "xyz"}
    sizes = {"cores": rack.settings.cores, "memory_mb": rack.memory_mb}
    parameters = {key: Parameter(value) for key, value in (row | sizes).items()}
    return replace(_assemble(name, text, _with_base(Contents("plain", parameters, {}))), rack=rack)


def _with_base(own: Contents) -> Contents:
    """Lay a file over its base. What it sets for the whole machine, it sets for every kind."""
    if own.base is None:
        return own
    if own.base not in shipped():
        raise MistakeError("base", f"must be one of {', '.join(shipped())}, not {own.base!r}")
    base = _with_base(model_file.parse(model_file.read_text(SHIPPED / f"{own.base}.toml")))
    kinds = {
        name: {key: parameter for key, parameter in kind.items() if key not in own.parameters}
        for name, kind in base.kinds.items()
    }
    for name, kind in own.kinds.items():
        kinds[name] = kinds.get(name, {}) | kind
    return Contents(None, base.parameters | own.parameters, kinds)


def _assemble(name: str, text: str, contents: Contents) -> Model:
    parameters = _select(contents.parameters, model_file.MACHINE_KEYS, "")
    model = Model(name, text, parameters, _layout(name, contents))
    for kind in model.layout:
        _check_delays(model, kind)
        if model.has_node_model:
            _require(
                kind.parameters, model_file.STALL_KEYS, f"kinds.{kind.name}." * bool(contents.kinds)
            )
    return model


def _select(
    given: Mapping[str, Parameter], keys: Mapping[str, object], prefix: str
) -> dict[str, Parameter]:
    _require(given, (key for key in keys if key not in model_file.OPTIONAL_KEYS), prefix)
    return {key: given[key] for key in keys if key in given}


def _require(given: Mapping[str, Parameter], keys: Iterable[str], prefix: str) -> None:
    for key in keys:
        if key not in given:
            raise MistakeError(prefix + key, f'is missing; set it, or add base = "{DEFAULT}"')


def _layout(model_name: str, contents: Contents) -> tuple[Kind, ...]:
    common = contents.parameters
    if not contents.kinds and "layout" not in common:
        return (Kind(model_name, _select(common, model_file.NODE_KEYS, "")),)
    if "layout" not in common:
        raise MistakeError("layout", "is missing; it lists the kinds of the first nodes")
    kinds = {
        name: Kind(name, _select(common | own, model_file.NODE_KEYS, f"kinds.{name}."))
        for name, own in contents.kinds.items()
    }
    for name in common["layout"].value:
        if name not in kinds:
            raise MistakeError("layout", f"names {name!r}, which has no table under [kinds]")
    return tuple(kinds[name] for name in common["layout"].value)


def _check_delays(model: Model, kind: Kind) -> None:
    """Nothing may take effect within the quantum that caused it."""
    doorbell = kind.parameters["doorbell_ns"].value
    most = doorbell * PICOSECONDS_PER_NANOSECOND // kind.instruction_ps
    if model.quantum > most:
        raise MistakeError(
            "quantum",
            f"{model.quantum} instructions outlast the smallest modelled delay, doorbell_ns = "
            f"{doorbell}, which is {most} instructions of {kind.instruction_ps} ps",
        )
    service, injection = model.parameters["service_ns"].value, kind.parameters["injection_ns"].value
    if service < injection:
        raise MistakeError(
            "service_ns", f"must be at least injection_ns, {injection}, not {service}"
        )
