"""Machine files: the shipped ones, users' own, and every sort of mistake."""

import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cnw import paths
from cnw.errors import UsageError
from cnw.machine import model, model_file, qemu
from cnw.machine.rack import MOST_NODES

BASE = 'base = "xt4"\n'


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "my machine.toml"

    def load_text(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return model.load(path)

    return load_text


def test_the_shipped_models():
    assert model.shipped() == ["ideal", "jaguar", "plain", "redstorm", "spare", "xt3", "xt4"]
    assert model.load().name == "xt4"
    cores = {name: model.load(name).kind_of(0).cores for name in model.shipped()}
    assert cores == {
        "ideal": 4,
        "jaguar": 2,
        "plain": 4,
        "redstorm": 2,
        "spare": 5,
        "xt3": 1,
        "xt4": 4,
    }
    red_storm = model.load("redstorm").fabric_settings(1)
    assert [red_storm[f"wrap_{axis}"] for axis in "xyz"] == [0, 0, 1]
    jaguar = model.load("jaguar")
    rates = [jaguar.node_settings(nid)["injection_mb_per_s"] for nid in range(4)]
    assert rates == [1100, 2100, 1100, 2100]


@pytest.mark.parametrize("name", model.shipped())
def test_a_shipped_model_accounts_for_every_value(name):
    machine = model.load(name)
    sources = (paths.SOURCE / "results/published/README.md").read_text()
    for owner in (machine, *machine.layout):
        for key, parameter in owner.parameters.items():
            assert parameter.note or key == "node_model", key
            if parameter.basis == "published":
                assert f"| `{parameter.note.split(',')[0]}` |" in sources, key
    settings = machine.fabric_settings(MOST_NODES) | machine.node_settings(MOST_NODES - 1)
    assert {type(value) for value in settings.values()} == {int}
    assert machine.cpu_model == qemu.CPU_MODEL
    assert pickle.loads(pickle.dumps(machine)) == machine


def test_a_file_overrides_its_base(load):
    text = BASE + 'hop_ns = 10050\nquantum = { value = 100, calibrated = "by halving" }\n'
    mine, xt4 = load(text), model.load()
    assert (mine.name, mine.text, mine.quantum) == ("my machine.toml", text, 100)
    assert mine.fabric_settings(2) == xt4.fabric_settings(2) | {"hop_ns": 10050}
    assert mine.node_settings(0) == xt4.node_settings(0)
    assert mine.parameters["quantum"].basis == "calibrated"


def test_the_node_model_is_on_by_default_and_needs_its_parameters_only_then(load):
    assert [name for name in model.shipped() if not model.load(name).has_node_model] == [
        "ideal",
        "plain",
    ]
    assert model.load("plain").stall_settings(0) == {}
    assert [model.load(name).stall_settings(0)["large_tlb_entries"] for name in ("xt4", "xt3")] == [
        128,
        8,
    ]
    unknown = ("node_model", *model_file.STALL_KEYS)
    bare = "".join(
        line for line in model.load().text.splitlines(True) if not line.startswith(unknown)
    )
    assert not load(bare).has_node_model
    with pytest.raises(UsageError, match="small_tlb_entries: is missing"):
        load(f"node_model = true\n{bare}")


def test_a_changed_value_loses_its_source(load):
    parameter = load(BASE + "link_mb_per_s = 9").parameters["link_mb_per_s"]
    assert (parameter.basis, parameter.note) == ("assumed", "")


def test_the_top_of_a_file_reaches_the_kinds_of_its_base(load):
    mine = load('base = "jaguar"\ninjection_mb_per_s = 7\n[kinds.xt4]\ninjection_mb_per_s = 8')
    assert [mine.node_settings(nid)["injection_mb_per_s"] for nid in range(2)] == [7, 8]


def test_the_manuals_examples(load):
    manual = (paths.SOURCE / "docs/machine-files.md").read_text()
    slow, mixed = map(load, re.findall(r"```toml\n(.*?)```", manual, re.DOTALL))
    assert slow.fabric_settings(1)["link_mb_per_s"] == 1250
    assert [mixed.kind_of(nid).instruction_ps for nid in (2, 3, 4, 7)] == [455, 910, 455, 910]
    assert [mixed.kind_of(nid).memory for nid in (2, 3)] == [None, 512 << 20]
    assert all(f"`{key}`" in manual for key in model_file.MACHINE_KEYS | model_file.NODE_KEYS)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_files_as_editors_save_them(load, encoding, newline):
    text = f"\n# 10 µs\n{BASE}\nhop_ns = 10000\n"
    saved = text.replace("\n", newline).replace("= ", "=\N{NO-BREAK SPACE}")
    assert load(saved, encoding) == load(text)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("hops_ns = 1", "hops_ns: unknown key; did you mean hop_ns?"),
        ("zzz = 1", "zzz: unknown key; the keys are cpu_model, quantum"),
        ('hop_ns = "50"', 'hop_ns: must be a whole number, not "50"'),
        ("hop_ns = 0.5", "hop_ns: must be a whole number, not 0.5"),
        ("hop_ns = true", "hop_ns: must be a whole number, not true"),
        ("hop_ns = -1", "hop_ns: must be 0 to 10000000, not -1"),
        ("injection_ns = 0", "injection_ns: must be 1 to"),
        ("memory_mb = 62", "memory_mb: must be 64 to 1048576, not 62"),
        ("memory_mb = 65", "memory_mb: must be even, not 65"),
        ('memory_mb = "1G"', 'memory_mb: must be a whole number, not "1G"'),
        ("wrap_x = 1", "wrap_x: must be true or false, not 1"),
        ("format = 2\nnovelty = 1", "format: 2 needs a newer CNW"),
        ('format = "1"', 'format: must be 1, not "1"'),
        ("quantum = 880", "quantum: 880 instructions outlast the smallest modelled delay"),
        ("doorbell_ns = 90", "quantum: 200 instructions outlast"),
        ("service_ns = 299", "service_ns: must be at least injection_ns, 300, not 299"),
        ('cpu_model = "Haswell"', "cpu_model: must include -erms"),
        ('cpu_model = "Haswell,-erms,erms=on"', "cpu_model: must not turn on erms"),
        ('cpu_model = "max,-erms,+fsrm"', "cpu_model: must not turn on fsrm"),
        ('cpu_model = "a b,-erms"', "cpu_model: must be a QEMU processor"),
        ('hop_ns.assumed = "x"', "hop_ns: has no value"),
        ('hop_ns = { value = 1, guessed = "x" }', "hop_ns.guessed: unknown key"),
        ('hop_ns = { value = 1, published = "" }', "hop_ns.published: must be text"),
        ('hop_ns = { value = 1, published = "x", assumed = "y" }', "hop_ns: can be only one"),
        ('layout = ["a"]', "layout: names 'a', which has no table"),
        ("layout = []", "layout: must list kinds"),
        ("[kinds.a]", "layout: is missing"),
        ("kinds = 1", "kinds: must hold a table"),
        ("[kinds.a]\nhop_ns = 1", "kinds.a.hop_ns: belongs to the whole machine"),
        ('layout = ["a"]\n[kinds.a]\n[kinds.b]', "kinds.b: is not in the layout"),
        ("hop_ns = 50 ns", "is not TOML: Expected newline or end of document"),
    ],
)
def test_a_mistake_is_named(load, line, complaint):
    with pytest.raises(UsageError, match=re.escape(f"my machine.toml: {complaint}")):
        load(BASE + line)


def test_limits_can_be_reached(load):
    assert load(BASE + "quantum = 879\nservice_ns = 300\nhop_ns = 0").quantum == 879


def test_what_is_absent_is_named(load, tmp_path):
    with pytest.raises(UsageError, match='cpu_model: is missing; set it, or add base = "xt4"'):
        load("")
    with pytest.raises(UsageError, match=r"base: must be one of ideal, .*, not 'xt5'"):
        load('base = "xt5"')
    with pytest.raises(UsageError, match="no machine file 'xt5'; the shipped ones are ideal, "):
        model.load("xt5")
    with pytest.raises(UsageError, match="cannot be read: Is a directory"):
        model.load(tmp_path)
    with pytest.raises(UsageError, match="is larger than 1 MB"):
        model.load("/dev/zero")
    with pytest.raises(UsageError, match="a torus of 1 x 4 x 4 cannot hold 17 nodes"):
        load(BASE + "torus_x = 1").fabric_settings(17)


@given(
    st.sampled_from(["hop_ns", "layout", "kinds", "kinds.a", "cpu_model", "format", '"a\\nb"']),
    st.sampled_from(["", ".value", ".assumed", ".cores"]),
    st.sampled_from(["1", "[[]]", "{}", "nan", "2008-01-01", '"\\n"', "0x" + "f" * 5000])
    | st.text(),
)
def test_anything_else_loads_or_gets_one_line(load, key, part, value):
    try:
        assert load(f"{BASE}{key}{part} = {value}").quantum == 200
    except UsageError as error:
        assert len(str(error).splitlines()) == 1
