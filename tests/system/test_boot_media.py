"""`cnw image`: its ISO and its PXE tree, on the firmware and the boards of real PCs."""

import pytest

from cnw import paths
from cnw.machine import Spec, booted, describe
from cnw.results.folders import run_folders
from cnw.results.reader import read_run
from conftest import HANG_SECONDS, run
from lab import counts_of, disc, opened_lab, pallas
from namespaces import needs_root

pytestmark = [needs_root, pytest.mark.slow, pytest.mark.timeout(8 * HANG_SECONDS)]

YOD = paths.YOD
INTEL, AMD = "Nehalem", "EPYC,-topoext"


@pytest.fixture
def lab(tmp_path, runtime):
    (folder := tmp_path / "my lab").mkdir()
    with opened_lab(folder) as room:
        yield room


def kernel_of(lab, system):
    job = run([YOD, "-machine", lab.file, "-target", system, "-witness", "/bin/true"])
    assert job.returncode == 0, job.stderr
    return job.stderr


def test_two_e1000e_nodes_boot_the_iso_and_pass_pallas_also_while_packets_are_lost(lab):
    lab.describe(2)
    lab.serve_dhcp(2)
    iso = lab.iso()
    nodes = [lab.switch_on(number, *disc(iso), cable=True) for number in range(2)]
    with booted(Spec(nodes=2, model=str(lab.file)), "default"):
        for loss in (0, 0.01):
            nodes[1].cable.loss = loss
            pallas("-portals", "gp")
            pallas("-portals", "ap")
        assert nodes[1].cable.struck and counts_of(0)["packets_resent"]


@pytest.mark.parametrize(
    ("system", "uefi", "board", "cpu", "card", "medium"),
    [
        ("cnw", False, "pc", AMD, "virtio", "usb"),
        ("cnw", False, "q35", INTEL, "virtio", "disc"),
        ("cnw", True, "pc", INTEL, "e1000e", "disc"),
        ("cnw", True, "q35", AMD, "virtio", "usb"),
        ("cnl", False, "pc", INTEL, "e1000e", "usb"),
        ("cnl-tuned", True, "q35", AMD, "virtio", "disc"),
    ],
)
def test_the_iso_boots_by_bios_and_uefi(lab, system, uefi, board, cpu, card, medium):
    lab.describe(1, static=True)
    iso = lab.iso("--os", system, "--node", "n0")
    stick = ["-drive", f"if=none,id=stick,format=raw,readonly=on,file={iso}"]
    stick += ["-device", "qemu-xhci", "-device", "usb-storage,drive=stick,bootindex=0"]
    drive = disc(iso) if medium == "disc" else stick
    lab.switch_on(0, *drive, card=card, uefi=uefi, board=board, cpu=cpu, memory="5G")
    assert ("kernel=cnw" if system == "cnw" else "kernel=linux") in kernel_of(lab, system)


@pytest.mark.parametrize("uefi", [False, True])
def test_a_node_boots_by_pxe(lab, uefi):
    lab.describe(1, static=uefi, pxe="tftp")
    lab.image()
    lab.serve_dhcp(1, lab.folder / "tftp")
    node = lab.switch_on(0, pxe=True, uefi=uefi, card="virtio" if uefi else "e1000e")
    assert "kernel=cnw" in kernel_of(lab, "cnw")
    assert ("asking DHCP" in node.text()) != uefi


def test_one_command_compares_both_kernels_by_the_sites_reboot_command(lab, monkeypatch):
    monkeypatch.setenv("CNW_RUNS_DIR", str(lab.folder / "runs"))
    lab.describe(1, pxe="tftp", resets=True, cores=4)
    lab.serve_dhcp(1, lab.folder / "tftp")
    lab.switch_on(0, "-S", pxe=True, cores="4")
    chosen = ["-S", f"machine={lab.file}", "-S", "size=short"]
    session = run([paths.BIN / "reframe", "-r", "fwq", *chosen], timeout=6 * HANG_SECONDS)
    assert session.returncode == 0, session.stdout
    stored = read_run(*run_folders())
    assert set(stored.rows["os"]) == {"cnw", "cnl", "cnl-tuned"}
    assert set(zip(stored.rows["machine"], stored.rows["indicative"], strict=True)) == {
        ("lab.toml", "yes")
    }


def test_cnw_reboot_runs_the_sites_command_and_a_running_image_needs_none(lab, cnw):
    lab.describe(1, pxe="tftp", resets=True)
    lab.image()
    lab.serve_dhcp(1, lab.folder / "tftp")
    node = lab.switch_on(0, pxe=True)
    node.await_text("waiting for a gateway")
    with booted(Spec(model=str(lab.file)), "default"):
        assert "reset" not in cnw("console", 0).stdout
        assert cnw("reboot", 0).returncode == 0
        assert "reset n0 cnw" in cnw("console", 0).stdout
        assert describe()["nodes"][0]["state"] == "ready"
        assert run([YOD, "/bin/true"]).returncode == 0
    assert node.text().count("pct: node 0 is ready") == 2
