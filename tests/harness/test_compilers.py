"""`cnw cc`, `c++` and `fc`, and the MPI tree that they link with."""

import shlex
import subprocess

import pytest

from cnw import mpi_tree, paths
from cnw.errors import SetupError

# MPI answers this question before it is initialised, so these programs run on the host.
C_SOURCE = """
#include <mpi.h>
#include <stdio.h>
int main(void)
{
    int major, minor;
    MPI_Get_version(&major, &minor);
    printf("%d %d\\n", major, minor);
}
"""
FORTRAN_SOURCE = """
program version
  {}
  integer :: major, minor, error
  call MPI_Get_version(major, minor, error)
  print *, major, minor
end program
"""


@pytest.fixture
def build(cnw, tmp_path):
    def build(compiler, name, source, *flags):
        (tmp_path / name).write_text(source)
        return cnw(compiler, name, *flags, cwd=tmp_path)

    return build


def output_of(program):
    return subprocess.check_output([program], env={}, cwd="/", text=True, timeout=60)


@pytest.mark.parametrize(
    ("compiler", "name", "source"),
    [
        ("cc", "my program.c", C_SOURCE),
        ("c++", "a.cpp", C_SOURCE.replace("MPI_Get_version(&major, &", "MPI::Get_version(major, ")),
        ("fc", "a.f90", FORTRAN_SOURCE.format("use mpi")),
        ("fc", "a.f90", FORTRAN_SOURCE.format("use mpi_f08")),
        ("fc", "a.f90", FORTRAN_SOURCE.format("include 'mpif.h'")),
    ],
    ids=["c", "c++", "mpi", "mpi_f08", "mpif.h"],
)
def test_programs_find_mpi_with_no_environment(build, tmp_path, compiler, name, source):
    result = build(compiler, name, source)
    assert (result.returncode, result.stderr) == (0, "")
    assert output_of(tmp_path / "a.out").split() == ["4", "1"]


def test_mpich_uses_our_provider():
    libraries = subprocess.check_output(
        ["/usr/bin/ldd", paths.MPI / "lib/libmpi.so"], env={}, text=True
    )
    assert f"libfabric.so.1 => {paths.MPI}/lib/" in libraries
    assert "not found" not in libraries


def test_portals_is_found(build, tmp_path):
    source = "#include <portals3.h>\nvoid (*used)(void) = PtlFini;\nint main(void) {}\n"
    assert build("cc", "a.c", source, "-lportals").stderr == ""
    assert output_of(tmp_path / "a.out") == ""


@pytest.mark.parametrize("stage", ["-c", "-S", "-E", "-MM"])
def test_a_partial_compilation_is_quiet(build, tmp_path, stage):
    result = build("cc", "a.c", C_SOURCE, stage, "-o", "out")
    assert (result.returncode, result.stderr) == (0, "")
    assert (tmp_path / "out").stat().st_size > 0


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_a_program_without_mpi_does_not_carry_it(build, tmp_path, flags):
    assert build("cc", "a.c", "int main(void) {}", *flags).returncode == 0
    assert b"libmpi" not in (tmp_path / "a.out").read_bytes()


def test_static_mpi_is_explained(build):
    result = build("cc", "a.c", C_SOURCE, "-static")
    assert result.returncode != 0
    assert "-static leaves MPI out" in result.stderr


def test_a_question_links_nothing(cnw):
    assert cnw("cc", "-v").returncode == 0


def test_show_prints_a_command_that_works(build, tmp_path):
    command = shlex.split(build("cc", "a b.c", C_SOURCE, "-show").stdout)
    assert not (tmp_path / "a.out").exists()
    subprocess.run(command, cwd=tmp_path, check=True)
    assert output_of(tmp_path / "a.out") == "4 1\n"


def test_a_wrong_download_is_neither_used_nor_kept(tmp_path, monkeypatch):
    async def download(destination):
        destination.write_text("a proxy's error page")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(mpi_tree, "_download", download)
    with pytest.raises(SetupError, match="wrong SHA-256"):
        mpi_tree.install(tmp_path / "mpi")
    assert [path.name for path in tmp_path.rglob("*")] == ["cnw"]
