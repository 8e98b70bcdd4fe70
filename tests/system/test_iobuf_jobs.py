"""iobuf in jobs: yod loads it, and it saves requests."""

import re

import pytest

from conftest import ON_CNW, ONE_OF_EACH_KERNEL, only


def transfers(result):
    """How many writes and reads of files rank 0 shipped, once it had created "data"."""
    assert result.returncode == 0, result.stderr
    trace = result.stderr.partition('data", O_WRONLY|O_CREAT')[2]
    return [len(re.findall(rf"yod: rank 0: {call}\(\d", trace)) for call in ("write", "read")]


@ON_CNW
def test_it_saves_requests(yod, program, tmp_path):
    words = ["-strace", program("small_transfers"), "data", 500, 64]
    assert transfers(yod(*words, cwd=tmp_path)) == [500, 500]
    assert transfers(yod(*words, cwd=tmp_path, env={"IOBUF_PARAMS": "*"})) == [1, 1]


@only("cnl")
def test_linux_needs_no_request_for_each_write_even_without_it(yod, program, tmp_path):
    result = yod("-strace", program("small_transfers"), "data", 2000, 64, cwd=tmp_path)
    assert result.returncode == 0
    assert 0 < len(re.findall(r"yod: rank 0: \w+\(\d", result.stderr)) < 200


@ONE_OF_EACH_KERNEL
@pytest.mark.parametrize(
    "name", ["iobuf_units", pytest.param("iobuf_streams", marks=pytest.mark.slow)]
)
def test_unmodified_programs_get_it(yod, program, tmp_path, name):
    result = yod(program(name), cwd=tmp_path, env={"IOBUF_PARAMS": "lines:verbose:noflush,%stdout"})
    assert (result.returncode, result.stdout) == (0, "499500\n")
    assert re.match(r"iobuf: rank 0: lines: .*; 1000 writes of 3890 bytes took 1 ", result.stderr)
    assert (tmp_path / "lines").read_text().split() == [str(line) for line in range(1000)]


@ONE_OF_EACH_KERNEL
def test_ranks_keep_each_others_bytes(yod, program, tmp_path):
    words = ["-sz", 2, program("linux_files"), "interleave", tmp_path / "file"]
    assert yod(*words, env={"IOBUF_PARAMS": "*"}).returncode == 0
    assert (tmp_path / "file").read_text() == "ab" * 50


@ONE_OF_EACH_KERNEL
@pytest.mark.slow
def test_locks_pass_a_file_between_ranks(yod, program, tmp_path):
    words = ["-sz", 4, "-VN2", program("linux_files"), "count", tmp_path / "counter"]
    assert yod(*words, env={"IOBUF_PARAMS": "*"}).returncode == 0
    assert (tmp_path / "counter").read_bytes() == bytes([40])


@ON_CNW
@pytest.mark.slow
def test_mpi_io_is_left_alone(yod, program, tmp_path):
    env = {"IOBUF_PARAMS": "shared:verbose"}
    result = yod("-sz", 2, program("mpi_full_disk"), cwd=tmp_path, env=env)
    assert (result.returncode, result.stderr) == (0, "")
    assert (tmp_path / "shared").stat().st_size == 1 << 20


@ON_CNW
@pytest.mark.slow
def test_what_a_rank_wrote_survives_mpi_abort(yod, program, tmp_path):
    result = yod(program("mpi_last_words"), cwd=tmp_path, env={"IOBUF_PARAMS": "*,%stdout"})
    assert (result.returncode, result.stdout) == (7, "last words\n")
    assert (tmp_path / "log").read_text() == "last words\n"


@ON_CNW
def test_a_static_program_runs_without_it_and_says_so(yod, program, tmp_path):
    static = program("small_transfers", "-static")
    result = yod(static, "data", 1, 1, cwd=tmp_path, env={"IOBUF_PARAMS": "*:verbose"})
    assert result.returncode == 0
    assert result.stderr == (
        f"yod: warning: {static} is linked statically, so IOBUF_PARAMS has no effect on it\n"
    )
