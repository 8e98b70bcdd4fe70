"""Programs that were built against another MPI get CNW's if it has their ABI, or else a message."""

import shutil

import pytest

from cnw import paths
from conftest import PROGRAMS, only, run, slow
from site_builds import gcc, library, site_program

GREETING = "rank 0 of 1, sum 0\n"


def assert_prints(result, expected):
    assert (result.returncode, result.stdout, result.stderr) == (0, expected, "")


@only("cnw-gp", slow("cnl"))
@pytest.mark.parametrize("soname", ["libmpi.so.12", "libmpich.so.12"])
def test_cnws_mpich_outranks_an_rpath_but_not_a_profiler(yod, tmp_path, soname):
    wrapper = tmp_path / "libwrapper.so"
    gcc("-shared", "-fPIC", PROGRAMS / "mpi_wrapper.c", "-o", wrapper)
    others = library(tmp_path, "libfabric.so.1"), library(tmp_path, "libmpifort.so.12")
    flags = "-Wl,--allow-shlib-undefined", wrapper, *others
    assert_prints(
        yod(site_program(tmp_path / "hello", *flags, soname=soname)), GREETING + "wrapped\n"
    )


@only("cnw-gp")
def test_the_sites_mpi_need_not_be_there(yod, tmp_path):
    hello = site_program(tmp_path / "hello", "-Wl,--enable-new-dtags")
    (tmp_path / "libmpi.so.12").unlink()
    assert_prints(yod(hello), GREETING)


@only(slow("cnw-gp"))
def test_a_loaded_module_does_not_take_cnws_mpich_from_a_program(yod, program, tmp_path):
    library(tmp_path, "libmpi.so.12")
    assert_prints(yod(program("mpi_hello_c"), env={"LD_LIBRARY_PATH": str(tmp_path)}), GREETING)


@only(slow("cnw-gp"))
def test_yod_may_be_installed_under_a_name_with_a_space(yod, tmp_path):
    prefix = tmp_path / "my build"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin" / "cnw").symlink_to(paths.BIN / "cnw")
    shutil.copy(paths.YOD, prefix / "bin")
    for folder in ("lib", "mpi/lib"):
        shutil.copytree(paths.PREFIX / folder, prefix / folder, symlinks=True)
    _, *options = yod.command(site_program(tmp_path / "hello"))
    assert_prints(run([prefix / "bin" / "yod", *options]), GREETING)


@pytest.mark.parametrize(
    ("soname", "owner"),
    [
        ("libmpi.so.40", "Open MPI"),
        ("libmpi_abi.so.1", "the standard ABI of MPI 5"),
        ("libmpich.so.3", "another MPI"),
    ],
)
def test_another_abi_is_refused_whether_or_not_its_mpi_is_there(tmp_path, soname, owner):
    hello = site_program(tmp_path / "hello", soname=soname)
    for _ in range(2):
        result = run([paths.YOD, hello])
        assert (result.returncode, result.stdout) == (2, "")
        (line,) = result.stderr.splitlines()
        assert f"{hello} was built for {owner}, since it needs {soname}" in line
        (tmp_path / soname).unlink(missing_ok=True)
