"""A full disk reaches the program, or else yod's user. The disk is a small tmpfs."""

import re

import pytest

from conftest import only, run, slow
from namespaces import needs_unshare

OWN_MOUNTS = ("--map-root-user", "--mount")
SMALL_DISK = 'mount -t tmpfs -o size=64k tmpfs "$0" && cd "$0" && exec "$@"'
TOO_MUCH = 100_000
TOLD = 3
FULL = "No space left on device"
IOBUF = {"IOBUF_PARAMS": "*"}

pytestmark = [
    only("cnw-gp", "cnl"),
    needs_unshare(*OWN_MOUNTS, reason="a small disk needs a user namespace"),
]


@pytest.fixture
def on_small_disk(yod, tmp_path):
    namespace = ["unshare", *OWN_MOUNTS, "sh", "-c", SMALL_DISK, tmp_path]
    return lambda *words, **options: run([*namespace, *yod.command(*words)], **options)


@pytest.mark.parametrize(
    ("how", "nodes"),
    [("close", 1), ("fsync", 2), slow("close", 2), slow("fsync", 1), slow("stdio", 1)],
)
def test_a_call_fails(on_small_disk, program, how, nodes):
    result = on_small_disk("-sz", nodes, program("full_disk"), how, "file", TOO_MUCH)
    assert result.returncode == TOLD, result.stderr
    assert result.stdout in ("write: ENOSPC\n", f"{how.replace('stdio', 'close')}: ENOSPC\n")
    assert re.match(f"yod: .*file( is lost)?: {FULL}\\n", result.stderr)


@pytest.mark.parametrize("nodes", [1, slow(2)])
def test_what_is_lost_at_exit_fails_the_job(yod, on_small_disk, program, nodes):
    result = on_small_disk("-sz", nodes, program("full_disk"), "exit", "file", TOO_MUCH)
    if yod.target == "cnw":  # nothing is put off
        assert (result.returncode, result.stdout) == (TOLD, "write: ENOSPC\n")
    else:
        assert (result.returncode, result.stdout) == (1, "")
        assert result.stderr.endswith(f"file is lost: {FULL}\n")


@pytest.mark.parametrize(("how", "status"), [("close", TOLD), ("exit", 1)])
def test_a_file_system_that_fails_only_at_close(yod, program, tmp_path, how, status):
    shim = {"LD_PRELOAD": str(program("slow_disk", "-shared", "-fPIC"))}
    result = yod(program("full_disk"), how, "late", 1, cwd=tmp_path, env=shim)
    assert (result.returncode, result.stdout) == (status, "close: ENOSPC\n" * (how == "close"))
    assert f": {FULL}\n" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("how", "status"), [("close", TOLD), ("fsync", TOLD), ("exit", 1)])
def test_through_iobuf(on_small_disk, program, how, status):
    result = on_small_disk(program("full_disk"), how, "file", TOO_MUCH, env=IOBUF)
    assert (result.returncode, result.stdout) == (status, f"{how}: ENOSPC\n" * (how != "exit"))
    assert f": {FULL}\n" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("env", [{}, IOBUF], ids=["plain", "iobuf"])
def test_through_fortran(yod, on_small_disk, program, env):
    """gfortran ignores a close that fails, so a write that was put off fails only the job."""
    result = on_small_disk(program("full_disk_units"), env=env)
    is_put_off = env or yod.target == "cnl"
    assert (result.returncode, result.stdout) == ((1, "") if is_put_off else (TOLD, f"{FULL}\n"))
    assert f": {FULL}\n" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("placement", ["-SN", "-VN2"])
def test_through_mpi_io(on_small_disk, program, placement):
    result = on_small_disk("-sz", 2, placement, program("mpi_full_disk"))
    assert result.returncode == TOLD, result.stderr
    assert re.search("No space|Not enough space", result.stdout)
