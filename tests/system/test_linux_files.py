"""The service node's files as a Linux node sees them, in jobs of one node and of two."""

import os
import random
import shlex
import threading

import pytest

from conftest import only

pytestmark = only("cnl")
PLAIN = {"PATH": "/usr/bin", "LC_ALL": "C"}  # each file that a command seeks is a trip to yod
placements = pytest.mark.parametrize("placement", ["-VN2", "-SN"])


def shell(yod, script, folder, placement="-VN2"):
    """Run a script as rank 0 of two."""
    only_first = f"[ $PMI_RANK = 0 ] || exit 0; {script}"
    result = yod("-sz", 2, placement, "sh", "-ec", only_first, cwd=folder, env=PLAIN)
    assert result.returncode == 0, result.stderr
    return result.stdout


@placements
def test_written_bytes_reach_the_host(yod, tmp_path, placement):
    data = random.Random(1).randbytes(3_000_001)
    (tmp_path / "in put").write_bytes(data)
    (tmp_path / "log").write_text("old\n")
    script = "dd if='in put' of=copy bs=30000 status=none; exec 7>>log; echo new >&7"
    shell(yod, script, tmp_path, placement)
    assert (tmp_path / "copy").read_bytes() == data
    assert (tmp_path / "log").read_text() == "old\nnew\n"


@placements
def test_ranks_that_share_a_page_keep_each_others_bytes(yod, program, tmp_path, placement):
    result = yod("-sz", 2, placement, program("linux_files"), "interleave", tmp_path / "file")
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "file").read_text() == "ab" * 50


@pytest.mark.parametrize("ranks", [2, 4])
def test_locks_hold_within_and_across_nodes(yod, program, tmp_path, ranks):
    result = yod("-sz", ranks, "-VN2", program("linux_files"), "count", tmp_path / "counter")
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "counter").read_bytes() == bytes([10 * ranks])


@placements
def test_a_reader_sees_its_nodes_writes_and_under_a_lock_anyones(yod, program, tmp_path, placement):
    result = yod("-sz", 2, placement, program("linux_files"), "watch", tmp_path / "file")
    assert (result.returncode, result.stdout) == (0, "one\none two\nONE two\n")


def test_a_file_that_grew_does_not_shrink_when_its_name_is_looked_up(yod, program, tmp_path):
    script = f"{shlex.quote(str(program('linux_files')))} grow file"
    assert shell(yod, script, tmp_path, "-SN") == "grown\n"


def test_names_and_attributes_change_on_the_host(yod, tmp_path):
    script = """
        mkdir -p a/b gone; echo text >a/b/file; mv a moved; rmdir gone
        ln -s moved/b/file soft; ln moved/b/file hard; chmod 640 hard
        truncate -s 2 soft; touch -d @1000000000 soft
        echo kept >doomed; exec 7<doomed; rm doomed; cat soft - <&7
    """
    assert shell(yod, script, tmp_path) == "tekept\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hard", "moved", "soft"]
    status = (tmp_path / "moved/b/file").stat()
    assert (status.st_mode & 0o777, status.st_nlink, status.st_mtime) == (0o640, 2, 1e9)


def test_a_long_directory_lists_whole(yod, tmp_path):
    names = sorted(f"{'n' * (number % 40)}{number}" for number in range(400))
    for name in names:
        (tmp_path / name).touch()
    assert sorted(shell(yod, "echo *", tmp_path).split()) == names


def test_a_file_that_the_host_changes_is_read_afresh(yod, tmp_path):
    file, fifo = tmp_path / "file", tmp_path / "fifo"
    file.write_text("first\n")
    os.mkfifo(fifo)

    def change():
        with fifo.open("w") as waiting_job:
            file.write_text("second, and longer\n")
            waiting_job.write("go\n")

    threading.Thread(target=change, daemon=True).start()
    assert shell(yod, "cat file fifo file", tmp_path) == "first\ngo\nsecond, and longer\n"


def test_the_jobs_own_files_are_on_the_node(yod, tmp_path):
    script = "stat -f -L -c %T /proc/$$/exe /lib64/ld-linux-x86-64.so.2 /dev/shm ."
    kinds = shell(yod, script, tmp_path).replace("fuseblk", "fuse")  # as older coreutils name it
    assert kinds.split() == ["tmpfs", "tmpfs", "tmpfs", "fuse"]
