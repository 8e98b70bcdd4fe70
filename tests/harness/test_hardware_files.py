"""Machine files that list real nodes, keys, a cluster's site file, and what is made from them."""

import os
import stat

import pytest

from cnw import paths
from cnw.checks import site
from cnw.checks.choices import split_choices
from cnw.errors import UsageError
from cnw.machine import Faults, Spec, model
from cnw.machine.rack import Settings
from cnw.media import keys
from cnw.media.system import System
from conftest import run, slow

LAB = """\
[hardware]
interface = "eno2"
key_file = "lab.key"
cores = 8
router = "10.0.0.1"
reboot = "ssh admin 'power cycle {name}' {mac} {os}"
nodes = [
  { name = "n1", address = "10.0.0.11/24", mac = "52-54-00-AB-00-01" },
  { address = "10.0.0.12", mac = "52:54:00:ab:00:02" },
]
"""
KEY = "0123456789abcdef" * 2


@pytest.fixture
def lab(tmp_path):
    (file := tmp_path / "lab.toml").write_text(LAB)
    return file


def test_a_file_lists_nodes_and_how_to_boot_them(lab):
    machine = model.load(lab)
    first, second = machine.rack.nodes
    assert (first.address, first.own_setup) == ("10.0.0.11", "10.0.0.11/24,10.0.0.1")
    assert (second.name, second.own_setup) == ("10.0.0.12", None)
    assert (machine.torus.places, machine.kind_of(1).cores) == (2, 8)
    assert machine.rack.key_file == lab.with_name("lab.key")
    command = ["ssh", "admin", "power cycle n1", "52:54:00:ab:00:01", "cnl"]
    assert machine.rack.reboot_command(0, "cnl") == command


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('interface = "eno2"', "", "hardware.interface: is missing"),
        ("cores = 8", "cores = 33", "hardware.cores: must be 1 to 32"),
        ("cores = 8", "heartbeat_seconds = 301", "may be half of boot_seconds, 600"),
        ("cores = 8", "core = 8", "hardware.core: unknown key"),
        ("10.0.0.12", "10.0.0.11", "2 nodes have the address 10.0.0.11"),
        ("10.0.0.12", "10.0.0.312", r"nodes\[1\].address: is no IPv4 address"),
        ('"10.0.0.12"', '"n2.example"', r"nodes\[1\].address: must be such as"),
        ('"10.0.0.1"', '"10.0.1.1"', "router: is not in the network of 10.0.0.11/24"),
        ('"n1"', '"n1; halt"', "name: must be such as"),
        ("{os}", "{host}", "reboot: has {host}; choose from"),
        ("{name}'", "{name}", "reboot: no closing quotation"),
        (', mac = "52:54:00:ab:00:02"', "", "has {mac}, and node 10.0.0.12 has none"),
        ("[hardware]", "hop_ns = 5\n[hardware]", "hop_ns: describes an emulated machine"),
        (LAB, "hardware = 3", "hardware: must be a table"),
    ],
)
def test_a_mistake_is_named(lab, old, new, complaint):
    lab.write_text(LAB.replace(old, new))
    with pytest.raises(UsageError, match=complaint):
        model.load(lab)


@pytest.mark.parametrize(
    ("wish", "complaint"),
    [
        ({"clock": "exact"}, "keep the wall clock"),
        ({"nodes": 3}, "lists 2 nodes, not 3"),
        ({"cores": 4}, "only that file can change them"),
        ({"faults": Faults(drop=1)}, "no fault switch"),
    ],
)
def test_real_nodes_are_what_they_are(lab, wish, complaint):
    with pytest.raises(UsageError, match=complaint):
        Spec(model=str(lab), **wish)


def test_the_checks_take_real_nodes_by_the_wall_clock(lab):
    choices, _ = split_choices(["-S", f"machine={lab}"])
    assert (choices.clock, choices.spec("cnl", 1).nodes) == ("wall", 2)


def test_a_dry_run_prints_the_reboot_commands_and_runs_none(cnw, runtime, lab):
    done = cnw("boot", "--model", lab, "--os", "cnl", "--dry-run")
    assert "ssh admin 'power cycle n1' 52:54:00:ab:00:01 cnl" in done.stdout
    assert not list(runtime.iterdir()) and not lab.with_name("lab.key").exists()


def test_a_key_is_made_once_and_kept_private(tmp_path):
    file = tmp_path / "key"
    assert keys.provide(file) == keys.provide(file) != keys.provide(tmp_path / "other")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.write_text(f"{KEY.upper()}\r\n", encoding="utf-8-sig")
    assert keys.provide(file) == KEY
    file.chmod(0o644)
    with pytest.raises(UsageError, match="anyone can use the key"):
        keys.provide(file)
    file.write_text(KEY[1:])
    with pytest.raises(UsageError, match="is not a key"):
        keys.provide(file)


def test_an_image_is_named_by_all_that_it_boots_but_its_key():
    systems = [System(system, Settings(), KEY) for system in ("cnw", "cnl", "cnl-tuned")]
    systems += [System("cnw", Settings(cores=8), KEY), System("cnw", Settings(), KEY, append="x")]
    assert len({system.image for system in systems}) == len(systems)
    assert System("cnw", Settings(), "f" * 32).image == systems[0].image


def test_a_users_words_stay_words_in_grubs_script():
    (load, _) = System("cnw", Settings(), KEY, append="a;b $c").grub_commands()
    assert " 'a;b' '$c' " in load


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ([], "name an ISO with --output"),
        (["--output", os.devnull], "is not a file"),
        (["--output", "nowhere/x.iso"], "cannot write nowhere/x.iso"),
        (["--output", "x.iso", "--machine", "xt4"], "lists no real nodes"),
        (["--output", "x.iso", "--machine", "lab.toml", "--node", "n9"], "only n1, 10.0.0.12"),
    ],
)
def test_cnw_image_refuses_before_it_writes(cnw, lab, options, complaint):
    done = cnw("image", *options, cwd=lab.parent)
    assert done.returncode and complaint in done.stderr
    assert list(lab.parent.iterdir()) == [lab]


def test_a_site_file_needs_only_what_differs(tmp_path, monkeypatch):
    for name, text in {"good": "hosts = 2", "bad": "hosts = 'two'"}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("CNW_SITE", str(tmp_path / "good"))
    assert (site.current().hosts, site.current().compiler) == (2, "mpicc")
    monkeypatch.setenv("CNW_SITE", str(tmp_path / "bad"))
    with pytest.raises(UsageError, match='bad: hosts: must be a whole number, not "two"'):
        site.current()


@pytest.mark.parametrize(
    ("system", "launch"),
    [
        ("slurm:cnl", "cnw boot --os cnl --nodes 2 --interface ib0"),
        slow("cluster", "module load openmpi\n    srun --mpi=pmix --ntasks=4 --ntasks-per-node=2 "),
    ],
)
def test_reframes_dry_run_prints_the_batch_job(tmp_path, system, launch):
    (file := tmp_path / "site.toml").write_text(
        'access = ["-p debug"]\ninterface = "ib0"\nmodules = ["openmpi"]\n'
        'launcher = "srun --mpi=pmix"'
    )
    command = [paths.BIN / "reframe", "--dry-run", "pallas", "-n", "VN2", "--system", system]
    done = run(command, env={"CNW_SITE": str(file)})
    assert done.returncode == 0, done.stdout
    assert all(text in done.stdout for text in ("#SBATCH -p debug", "#SBATCH --nodes=2", launch))
