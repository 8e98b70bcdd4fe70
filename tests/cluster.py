"""A real Slurm, Debian's, whose two hosts are network namespaces on the tests' own switch."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cnw.machine.child import dying_with_us
from conftest import run
from namespaces import BRIDGE, HOST_ADDRESS, ip, own_network
from watching import eventually

HOSTS = {"h0": "10.77.0.20", "h1": "10.77.0.21"}
INTERFACE = BRIDGE  # the name that it has on every host
CONFIGURATION = """\
ClusterName=test
SlurmctldHost={head}({address})
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/head.pid
SlurmdPidFile={folder}/%n.pid
SlurmctldLogFile={folder}/head.log
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
MessageTimeout=60
ReturnToService=2
SlurmdParameters=config_overrides
PartitionName=all Nodes=ALL Default=YES
"""


class Cluster:
    def __init__(self, folder, cleanup):
        self._folder, self._cleanup = folder, cleanup
        self.configuration = folder / "slurm.conf"
        head = socket.gethostname().partition(".")[0]
        text = CONFIGURATION.format(head=head, address=HOST_ADDRESS, folder=folder)
        shape = f"Sockets=1 CoresPerSocket={os.cpu_count()} ThreadsPerCore=1"
        text += "".join(f"NodeName={name} NodeAddr={at} {shape}\n" for name, at in HOSTS.items())
        self.configuration.write_text(text)
        self._environment = {"SLURM_CONF": str(self.configuration)}
        self._start_munge()
        self._start("/usr/sbin/slurmctld", "-D")
        self._daemons = [self._start_host(name, address) for name, address in HOSTS.items()]
        cleanup.callback(self._cancel_jobs)
        eventually(lambda: self._ask("sinfo", "-hNo%t").split() == ["idle"] * len(HOSTS), 0.5)

    def jobs(self):
        return self._ask("squeue", "-ho%i").split()

    def strays(self):
        """The processes on the hosts, but for Slurm's own."""
        networks = {Path(f"/proc/{daemon.pid}/ns/net").readlink() for daemon in self._daemons}
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "ns/net").readlink() in networks:
                    found.append((process / "comm").read_text().strip())
            except OSError:
                continue
        return [name for name in found if name != "slurmd"]

    def _cancel_jobs(self):
        for job in self.jobs():
            self._ask("scancel", job)
        eventually(lambda: not self.jobs(), 0.5)

    def _ask(self, *command):
        return run(command, env=self._environment).stdout

    def _start_munge(self):
        key, place = self._folder / "munge.key", self._folder / "munge"
        key.touch(0o600)
        key.write_bytes(os.urandom(64))
        files = (f"--{name}-file={place}.{name}" for name in ("key", "pid", "log", "seed"))
        self._start(
            "/usr/sbin/munged", "--foreground", "--force", f"--socket={place}.socket", *files
        )
        eventually(place.with_suffix(".socket").exists)

    def _start_host(self, name, address):
        """It waits for its cable, and then becomes slurmd. MPI finds the cable in /sys."""
        script = (
            f"echo; read -r _; hostname {name}; ip link set lo up; "
            "mount -t sysfs none /mnt; for part in class/net devices/virtual/net; do "
            "mount --bind /mnt/$part /sys/$part; done; "
            f"ip link set plug name {INTERFACE} up; ip address add {address}/24 dev {INTERFACE}; "
            f"exec /usr/sbin/slurmd -D -N {name} >/dev/null"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        daemon = self._start("unshare", "--net", "--uts", "--mount", "sh", "-ec", script, **pipes)
        daemon.stdout.readline()
        ip(f"link add {name} type veth peer name plug netns {daemon.pid}")
        ip(f"link set {name} master {BRIDGE} up")
        os.write(daemon.stdin.fileno(), b"\n")
        return daemon

    def _start(self, *command, **options):
        process = subprocess.Popen(
            command,
            env=os.environ | self._environment,
            cwd=self._folder,
            stderr=subprocess.DEVNULL,
            preexec_fn=dying_with_us(),
            **options,
        )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.terminate)
        return process


@contextmanager
def started_cluster(folder):
    with own_network(), ExitStack() as cleanup:
        yield Cluster(Path(folder), cleanup)
