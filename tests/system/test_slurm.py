"""Machines and checks on the hosts of a real Slurm."""

import json
import shlex
import subprocess
import tempfile

import pytest

from cluster import HOSTS, INTERFACE, started_cluster
from cnw import host_mpi, paths
from cnw.results.folders import run_folders
from cnw.results.reader import read_run
from conftest import HANG_SECONDS, run
from namespaces import needs_root
from watching import eventually

pytestmark = [needs_root, pytest.mark.slow, pytest.mark.timeout(10 * HANG_SECONDS)]

ALLOCATE = ["salloc", "--quiet", "--nodes=2", "bash", "-ec"]
BOOT = f"cnw boot --interface {INTERFACE} --cores 2"
BRIEFLY = ["-S", "size=short", "-S", "executable_opts=--step=256,--samples=1,--repetitions=2"]


@pytest.fixture(scope="module")
def cluster():
    host_mpi.launcher()  # downloads it, which the cluster's own network cannot
    with tempfile.TemporaryDirectory(prefix="slurm-") as folder, started_cluster(folder) as started:
        yield started


@pytest.fixture(autouse=True)
def _leaves_nothing(cluster, runtime, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", str(cluster.configuration))
    monkeypatch.setenv("PATH", str(paths.BIN), prepend=":")
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "runs"))
    monkeypatch.chdir(tmp_path)
    yield
    eventually(lambda: not (cluster.jobs() or cluster.strays() or list(runtime.iterdir())), 0.5)


def site_file(tmp_path, monkeypatch, **keys):
    file = tmp_path / "site.toml"
    file.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
    monkeypatch.setenv("CNW_SITE", str(file))


def test_yod_uses_the_allocations_machine_which_ends_with_it(tmp_path):
    hello = shlex.quote(str(paths.LIBEXEC / "benchmarks" / "hello"))
    steps = [BOOT, f"yod -sz 4 -VN2 {hello}", "cnw reboot 1", f"yod -portals ap -sz 2 {hello}"]
    done = run([*ALLOCATE, "; ".join([*steps, "cnw console 1", "cnw status --json >status"])])
    assert done.returncode == 0, done.stderr
    assert "through Slurm" in done.stdout and done.stdout.count("pct: node 1 is ready") == 2
    status = json.loads((tmp_path / "status").read_text())
    assert [node["host"] for node in status["nodes"]] == list(HOSTS)
    assert len(status["counts"]["nics"]) == len(HOSTS)


def test_a_cancelled_job_leaves_nothing(cluster):
    script = f"{BOOT}; yod -sz 2 /bin/bash -c 'echo up; while :; do :; done'"
    job = run(["sbatch", "--parsable", "--nodes=2", "--output=out", "--wrap", script]).stdout
    eventually(lambda: run(["grep", "-c", "^up", "out"]).stdout == "2\n", 0.5)
    assert cluster.strays().count("qemu-system-x86") == len(HOSTS)
    subprocess.run(["scancel", job.strip()], check=True)


def test_nothing_listens_unless_an_interface_is_named():
    unnamed = run([*ALLOCATE, "cnw boot"])
    assert unnamed.returncode and "name its interface with --interface" in unnamed.stderr
    unknown = run([*ALLOCATE, "cnw boot --interface nosuch0"])
    assert unknown.returncode and "has no interface 'nosuch0', only lo, " in unknown.stderr
    dry = run([*ALLOCATE, f"{BOOT} --dry-run"])
    assert all(f"srun --nodes=1 --ntasks=1 --nodelist={host} " in dry.stdout for host in HOSTS)


def test_reframe_runs_pallas_across_two_hosts(tmp_path, monkeypatch):
    site_file(tmp_path, monkeypatch, interface=INTERFACE, hosts=2)
    command = ["reframe", "-r", "pallas", "--system", "slurm", "-n", "VN2", *BRIEFLY]
    session = run(command, timeout=8 * HANG_SECONDS)
    assert session.returncode == 0, session.stdout
    stored = read_run(*run_folders())
    kernels = set(zip(stored.rows["os"], stored.rows["portals"], strict=True))
    assert kernels == {("cnw", "gp"), ("cnw", "ap"), ("cnl", "gp"), ("cnl-tuned", "gp")}
    assert all(name.startswith("slurm-") for name in stored.rows["machine"])
    for machine in stored.manifest["machines"].values():
        assert [node["host"] for node in machine["nodes"]] == list(HOSTS)


def test_reframe_runs_pallas_on_the_clusters_own_linux_and_mpi(tmp_path, monkeypatch):
    compiler = shlex.join([str(host_mpi.launcher().with_name("mpicc")), "-cc=gcc"])
    launcher = "srun --mpi=pmi2 --cpu-bind=threads --export=ALL,UCX_TLS=tcp"
    site_file(tmp_path, monkeypatch, hosts=2, cores=2, compiler=compiler, launcher=launcher)
    command = ["reframe", "-r", "pallas", "--system", "cluster", *BRIEFLY]
    session = run(command, timeout=8 * HANG_SECONDS)
    assert session.returncode == 0, session.stdout
    stored = read_run(*run_folders())
    (job,) = stored.manifest["jobs"]
    assert {each["node"] for each in job["witnesses"]} == set(HOSTS)
    assert set(stored.rows["machine"]) == {"cluster"}
