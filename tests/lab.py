"""A room of PCs on one switch: stock QEMU with real devices' models, and none of our fabric."""

import fcntl
import json
import os
import random
import select
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cnw import paths
from cnw.machine import counters, describe, model, qemu
from cnw.machine.child import dying_with_us
from cnw.media import keys
from cnw.media.system import System
from cnw.results.catalogue import PALLAS_TESTS
from conftest import HANG_SECONDS, run
from namespaces import BRIDGE, ip, own_network

MAKE_TAP, TAP_WITHOUT_HEADER = 0x400454CA, 0x1002
OVMF = "/usr/share/ovmf/OVMF.fd"
CARDS = {"e1000e": "e1000e", "virtio": "virtio-net-pci"}
HEARTBEAT_SECONDS = 2
NETWORK = "10.77.0"
RESET = """\
import socket, sys
with socket.socket(socket.AF_UNIX) as monitor:
    monitor.connect(sys.argv[1] + ".monitor")
    monitor.sendall(b"system_reset\\ncont\\ninfo status\\n")
    while b"VM status" not in monitor.recv(4096):
        pass
print("reset", *sys.argv[1:])
"""


def address_of(number):
    return f"{NETWORK}.{10 + number}"


def mac_of(number):
    return f"52:54:00:77:00:{number:02x}"


class Cable(threading.Thread):
    """Between a node and the switch. It can lose and damage frames, and keeps the node's."""

    def __init__(self, tap, cleanup):
        super().__init__(daemon=True)
        self.loss, self.struck, self.inbound = 0.0, 0, []
        self._tap, self._lot = tap, random.Random(1)
        ends = socket.socketpair(type=socket.SOCK_DGRAM)
        self._own_end, self.node_end = map(cleanup.enter_context, ends)
        self._stop_reader, stop_writer = os.pipe()
        self.start()
        cleanup.callback(os.close, self._stop_reader)
        cleanup.callback(self.join)
        cleanup.callback(os.close, stop_writer)

    def inject(self, frame):
        self._own_end.send(frame)

    def run(self):
        ends = self._tap, self._own_end.fileno()
        while self._stop_reader not in (
            ready := select.select([*ends, self._stop_reader], [], [])[0]
        ):
            for end in ready:
                frame = self._strike(os.read(end, 2048))
                with suppress(OSError):
                    if frame and end == self._tap:
                        self.inbound.append(frame)
                        self._own_end.send(frame, socket.MSG_DONTWAIT)
                    elif frame:
                        os.write(self._tap, frame)

    def _strike(self, frame):
        if self._lot.random() >= self.loss:
            return frame
        self.struck += 1
        return frame[:-1] + bytes([frame[-1] ^ 1]) if self._lot.random() < 0.25 else None


class Node:
    def __init__(self, process, console, cable):
        self.process, self.console, self.cable = process, console, cable

    def text(self):
        return self.console.read_text(errors="replace") if self.console.exists() else ""

    def await_text(self, wanted, seconds=HANG_SECONDS):
        deadline = time.monotonic() + seconds
        while wanted not in self.text():
            assert self.process.poll() is None and time.monotonic() < deadline, self.text()
            time.sleep(0.05)
        return self.text()


class Lab:
    def __init__(self, folder, cleanup):
        self.folder, self._cleanup = folder, cleanup
        self.file = folder / "lab.toml"
        (folder / "reset.py").write_text(RESET)

    def describe(self, nodes, *, first=0, static=False, resets=False, **given):
        """Write the machine file. The nodes are n0, n1 and so on."""
        table = {"interface": BRIDGE, "key_file": "lab.key", "cores": 2, "memory_mb": 512}
        table |= {"boot_seconds": 2 * HANG_SECONDS, "heartbeat_seconds": HEARTBEAT_SECONDS}
        # Under emulation on a busy host, Linux can mismeasure its cycle counter.
        rate = int(subprocess.check_output([paths.LIBEXEC / "cycle-rate"])) * 1000
        table |= {"linux_options": f"tsc_early_khz={rate}"} | given
        if resets:
            table["reboot"] = f"'{sys.executable}' reset.py {{name}} {{os}}"
        lines = ["[hardware]", *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
        for number in range(first, first + nodes):
            lines += ["[[hardware.nodes]]", f'name = "n{number}"', f'mac = "{mac_of(number)}"']
            lines.append(f'address = "{address_of(number)}{"/24" * static}"')
        self.file.write_text("\n".join(lines) + "\n")
        return self.file

    def image(self, *options):
        made = run([paths.BIN / "cnw", "image", "--machine", self.file, *options])
        assert made.returncode == 0, made.stderr

    def iso(self, *options, name="cnw.iso"):
        self.image("--output", self.folder / name, *options)
        return self.folder / name

    def serve_dhcp(self, nodes, tree=None):
        """With a tree, also PXE, as docs/hardware.md sets it up."""
        options = ["--keep-in-foreground", "--conf-file=/dev/null", "--port=0", "--user=root"]
        options += ["--pid-file=", "--leasefile-ro", "--no-ping", "--log-facility=/dev/null"]
        options += [f"--interface={BRIDGE}", f"--dhcp-range={NETWORK}.0,static"]
        options += [f"--dhcp-host={mac_of(n)},{address_of(n)},infinite" for n in range(nodes)]
        if tree:
            tree.mkdir(exist_ok=True)
            options += ["--enable-tftp", f"--tftp-root={tree}"]
            options += ["--dhcp-match=set:uefi,option:client-arch,7"]
            options += ["--dhcp-boot=tag:!uefi,cnw/grub/i386-pc/core.0"]
            options += ["--dhcp-boot=tag:uefi,cnw/grub/x86_64-efi/core.efi"]
        self._spawn(["/usr/sbin/dnsmasq", *options])

    def switch_on(
        self, number, *options, card="e1000e", cable=False, pxe=False, behind_bridge=False, **board
    ):
        tap = self._tap(f"port{number}")
        wire = Cable(tap, self._cleanup) if cable else None
        plug = wire.node_end.fileno() if wire else tap
        device = f"{CARDS[card]},netdev=wire,mac={mac_of(number)},"
        device += "bus=bridge0," * behind_bridge
        console = self.folder / f"n{number}.console"
        command = [
            *pc(**board),
            *("-device", "pcie-root-port,id=bridge0,chassis=1") * behind_bridge,
            *("-netdev", f"{'socket' if wire else 'tap'},id=wire,fd={plug}"),
            *("-device", device + ("bootindex=0" if pxe else "romfile=")),
            *("-serial", f"file:{console}"),
            *("-monitor", f"unix:n{number}.monitor,server=on,wait=off"),
            *options,
        ]
        return Node(self._spawn(command, pass_fds=[plug]), console, wire)

    def _tap(self, name):
        tap = os.open("/dev/net/tun", os.O_RDWR)
        self._cleanup.callback(os.close, tap)
        fcntl.ioctl(tap, MAKE_TAP, struct.pack("16sH22x", name.encode(), TAP_WITHOUT_HEADER))
        ip(f"link set {name} master {BRIDGE} up")
        return tap

    def _spawn(self, command, **options):
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            preexec_fn=dying_with_us(),
            **options,
        )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process


def pc(board="q35", cpu=qemu.CPU_MODEL, cores="2", memory="512M", uefi=False):
    shape = ["-machine", board, "-cpu", cpu, "-smp", cores, "-m", memory]
    firmware = ["-bios", OVMF] if uefi else []
    return [qemu.program(), "-nodefaults", "-display", "none", *shape, *firmware]


def disc(iso):
    return ["-drive", f"file={qemu.quoted(iso)},media=cdrom,readonly=on", "-boot", "d"]


@contextmanager
def opened_lab(folder):
    with own_network(), ExitStack() as cleanup:
        yield Lab(Path(folder), cleanup)


def direct(machine_file, number, system="cnw", append=""):
    """QEMU's options to load a listed node's kernel itself, which needs no boot media."""
    rack = model.load(machine_file).rack
    booted = System(system, rack.settings, keys.provide(rack.key_file), append=append)
    own = f"cnw_address={rack.nodes[number].own_setup or ''}"
    line = f"{booted.command_line} cnw_key={booted.key} cnw_image={booted.image:016x} {own}"
    kernel, *parts = booted.files
    if not parts:
        return ["-kernel", kernel, "-append", line]
    initramfs = machine_file.with_name(f"initramfs-{system}-{number}")
    initramfs.write_bytes(b"".join(part.read_bytes() for part in parts))
    return ["-kernel", kernel, "-initrd", initramfs, "-append", line]


def pallas(*options):
    """Run all of its tests briefly on two nodes, with every message checked."""
    brief = "--max-bytes 64K --step 256 --samples 1 --repetitions 2 --budget-ms 1"
    program = paths.LIBEXEC / "benchmarks" / "pallas"
    job = run([paths.YOD, *options, "-sz", 2, "-SN", program, *brief.split()])
    assert job.returncode == 0 and job.stdout.endswith("end check=passed\n"), job.stderr
    assert all(f"test={test} " in job.stdout for test in PALLAS_TESTS)


def counts_of(nid):
    """As of a heartbeat that came after this call."""
    time.sleep(1.5 * HEARTBEAT_SECONDS)
    return counters.read(describe())["nics"][nid]["counters"]
