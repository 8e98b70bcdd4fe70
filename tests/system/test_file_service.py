"""yod's file service while a file system hangs, and its trace."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager

import pytest

from cnw import paths
from conftest import HANG_SECONDS, ON_CNW, ONE_OF_EACH_KERNEL, Child
from simulated import patient
from watching import eventually

EXACT = [paths.YOD, "-clock", "exact", "-machine", "xt4"]
STUCK = r"yod: the file system never answered rank 0's write\(\d+, \"one .*, of .*slow\n"


@pytest.fixture
def hanging(program, tmp_path):
    """`hanging(command)` gives slow_files' job, and the gate that holds rank 0's first write."""

    @contextmanager
    def started(command):
        gate = tmp_path / "slow.gate"
        os.mkfifo(gate)
        writer = os.fdopen(os.open(gate, os.O_RDWR), "w")
        with (
            writer,
            Child(
                [*command, program("slow_files")],
                env=os.environ | {"LD_PRELOAD": str(program("slow_disk", "-shared", "-fPIC"))},
                cwd=tmp_path,
                text=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            ) as job,
        ):
            try:
                eventually(lambda: not gate.exists() or job.poll() is not None)
                yield job, writer
            finally:
                job.kill()

    return started


@ONE_OF_EACH_KERNEL
def test_one_ranks_slow_call_holds_up_no_other(yod, hanging, tmp_path):
    with hanging(yod.command("-sz", 2)) as (job, gate):
        (tmp_path / "go").touch()
        assert job.stdout.readline() == "quick: one two\n"
        assert (tmp_path / "slow").read_text() == ""
        gate.close()
        assert job.communicate(timeout=HANG_SECONDS) == ("slow: one two\n", "")
        assert job.returncode == 0


@pytest.mark.parametrize(
    "yod", ["cnw-gp", pytest.param("cnl", marks=pytest.mark.slow)], indirect=True
)
def test_an_interrupt_ends_a_job_whose_call_hangs(yod, hanging):
    with hanging(yod.command()) as (job, _):
        job.send_signal(signal.SIGINT)
        assert job.wait(HANG_SECONDS) == 128 + signal.SIGINT
        assert re.search(STUCK, job.stderr.read())
    assert yod("/bin/echo", "next").stdout == "next\n"


@patient
def test_an_interrupt_ends_it_by_the_exact_clock_too(hanging):
    with hanging(EXACT) as (job, _):
        job.send_signal(signal.SIGINT)
        assert job.wait(HANG_SECONDS) == 128 + signal.SIGINT
        assert re.search(STUCK, job.stderr.read())


@pytest.mark.slow
@patient
@pytest.mark.parametrize("clock", ["wall", "exact"])
@ONE_OF_EACH_KERNEL
def test_a_time_limit_ends_a_job_whose_call_hangs(yod, hanging, clock):
    command = yod.command() if clock == "wall" else [*EXACT, "-target", yod.target]
    with hanging([*command, "-tlimit", "10"]) as (job, _):
        errors = job.communicate(timeout=HANG_SECONDS)[1]
        assert re.search(STUCK + "yod: the job was ended at its time limit", errors)


@pytest.mark.slow
@patient
def test_a_slow_call_takes_no_simulated_time(hanging, tmp_path):
    def outcome(seconds):
        with hanging([*EXACT, "-sz", "2", "-strace"]) as (job, gate):
            with pytest.raises(subprocess.TimeoutExpired):
                job.wait(seconds)
            gate.close()
            return job.communicate(timeout=HANG_SECONDS)

    for name in ("go", "slow", "quick"):
        (tmp_path / name).write_text("one two")
    quick, slow = outcome(0), outcome(7)  # longer than yod would wait for a pipe
    assert quick == slow
    assert quick[1].endswith(" lost to the pause rule\n")


@ON_CNW
def test_strace_shows_each_request(yod, tmp_path):
    (tmp_path / "in put").write_text("text\n")
    result = yod("-strace", "/bin/cat", "in put", 'no\n"\x1b', cwd=tmp_path, env={"LC_ALL": "C"})
    assert (result.returncode, result.stdout) == (1, "text\n")
    expected = [
        r'open\(.*in put", O_RDONLY, 0\) = (\d+)',
        r'read\(\1, "text\\n", \d+\) = 5',
        r'write\(stdout, "text\\n", 5\) = 5',
        r"close\(\1\) = 0",
        r'open\(.*no\\n\\"\\033", O_RDONLY, 0\) = -1 ENOENT \(No such file or directory\)',
    ]
    assert re.search("(?:.*\n)*".join(f"yod: rank 0: {line}\n" for line in expected), result.stderr)
    assert not re.search(".yod: rank", result.stderr)  # cat writes its complaint in pieces


@ONE_OF_EACH_KERNEL
def test_strace_names_the_rank(yod):
    result = yod("-strace", "-sz", 2, "/bin/echo", "hi", env={"LC_ALL": "C"})
    for rank in range(2):
        assert f'yod: rank {rank}: write(stdout, "hi\\n", 3) = 3\n' in result.stderr
