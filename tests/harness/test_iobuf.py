"""iobuf on the host, held to what the same programs do without it."""

import os
import re
import signal
from collections import Counter

import pytest

from cnw import paths
from conftest import HANG_SECONDS, Child, run

LIBRARY = paths.PREFIX / "lib" / "libiobuf.so"
SUMMARY = re.compile(
    r"iobuf: (.*): (\d+) reads of \d+ bytes took (\d+) calls; (\d+) writes of \d+ bytes took (\d+) "
)
SETTINGS = [
    "*",
    "*:size=64:count=1",
    "*:size=50:count=3:prefetch=2",
    "*:size=700:count=5:eagerflush:noflush",
    "a:size=1K:shared,c:size=7:count=40:prefetch=9,%stdout:size=300",
]


def buffering(params):
    return {"LD_PRELOAD": str(LIBRARY), "IOBUF_PARAMS": params, "LC_ALL": "C"}


def outcome(command, folder, env=None):
    folder.mkdir()
    result = run(command, cwd=folder, env=env)
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    return result.returncode, result.stdout.splitlines(), result.stderr, files


def summaries(result):
    """By file: the program's reads, iobuf's, the program's writes and iobuf's."""
    return [(name, *map(int, counts)) for name, *counts in SUMMARY.findall(result.stderr)]


@pytest.mark.parametrize(
    "seeds", [range(3), pytest.param(range(3, 200), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_random_calls_give_what_they_give_unbuffered(program, tmp_path, seeds):
    for seed in seeds:
        command = [program("iobuf_trials"), seed, 3000]
        expected = outcome(command, tmp_path / f"{seed}")
        assert (expected[0], len(expected[3])) == (0, 3)
        for number, params in enumerate(SETTINGS):
            found = outcome(command, tmp_path / f"{seed}-{number}", buffering(params))
            assert found == expected, (seed, params)


def test_the_random_calls_are_really_buffered(program, tmp_path):
    result = run([program("iobuf_trials"), 1, 3000], cwd=tmp_path, env=buffering("*:verbose"))
    _, reads, real_reads, writes, real_writes = zip(*summaries(result), strict=True)
    assert sum(reads) > sum(real_reads) > 50
    assert sum(writes) > sum(real_writes) > 50


@pytest.mark.parametrize("name", ["file_calls", "file_units"])
def test_programs_behave_as_without_it(program, tmp_path, name):
    expected = outcome([program(name)], tmp_path / "plain")
    assert outcome([program(name)], tmp_path / "buffered", buffering("*,%stdout")) == expected


@pytest.mark.parametrize("name", ["iobuf_streams", "iobuf_units"])
@pytest.mark.parametrize(("params", "calls"), [("*:verbose", 1000), ("*:verbose:noflush", 1)])
def test_a_flush_is_obeyed_unless_noflush(program, tmp_path, name, params, calls):
    result = run([program(name)], cwd=tmp_path, env=buffering(params))
    assert result.stdout == "499500\n"
    assert summaries(result)[0][3:] == (1000, calls)


@pytest.mark.parametrize(
    ("deed", "text"),
    [
        *((deed, "before ") for deed in ("return", "_exit", "quick_exit", "fflush")),
        *((deed, "before ") for deed in ("abort", "assert")),
        *((deed, "before after") for deed in ("atexit", "exec", "wide")),
        *((deed, "before child after") for deed in ("fork", "system")),
        ("backtrace", "before [0x0]\n"),
    ],
)
def test_nothing_is_lost_or_doubled(program, tmp_path, deed, text):
    result = run([program("iobuf_deeds"), deed], cwd=tmp_path, env=buffering("*"))
    killers = {"abort": signal.SIGABRT, "assert": signal.SIGABRT, "fflush": signal.SIGKILL}
    assert result.returncode == -killers.get(deed, 0)
    assert (tmp_path / "out").read_text() == text


@pytest.mark.parametrize("level", [0, 2])
def test_dprintf_is_buffered_with_or_without_its_checks(program, tmp_path, level):
    deeds = program("iobuf_deeds", "-U_FORTIFY_SOURCE", f"-D_FORTIFY_SOURCE={level}")
    result = run([deeds, "dprintf"], cwd=tmp_path, env=buffering("*:verbose"))
    assert (tmp_path / "out").read_text() == f"before after{'far':>5000}"
    assert summaries(result) == [("out", 0, 0, 3, 1)]


def test_threads_share_a_file(program, tmp_path):
    run([program("iobuf_deeds"), "threads"], cwd=tmp_path, env=buffering("*:size=100"))
    words = Counter((tmp_path / "out").read_text().split())
    assert words == {"before": 1} | dict.fromkeys(["aa", "bb", "cc", "dd"], 5000)


def test_a_lock_shows_what_others_wrote(program, tmp_path):
    command = [program("iobuf_deeds"), "lock"]
    with Child(command, cwd=tmp_path, env=os.environ | buffering("*")) as process:
        os.waitpid(process.pid, os.WUNTRACED)
        (tmp_path / "out").write_text("changed")
        process.send_signal(signal.SIGCONT)
        assert process.wait(HANG_SECONDS) == 0
    assert (tmp_path / "out").read_text() == "changedchanged"


def test_the_standard_streams_are_buffered_only_by_name():
    command, text = ["dd", "bs=1", "status=none"], "x" * 1000
    assert run(command, input=text, env=buffering("*:verbose")).stderr == ""
    result = run(command, input=text, env=buffering("%stdin:verbose,%stdout:verbose"))
    assert result.stdout == text
    assert sorted(summaries(result)) == [("%stdin", 1001, 2, 0, 0), ("%stdout", 0, 0, 1000, 1)]


@pytest.mark.parametrize(
    ("params", "counts"),
    [
        ("*.dat:verbose", (1, 1)),
        (" ?.d[a-c]t : size = 1kB : count=2 : prefetch=0 : verbose :, \r\n", (4, 4)),
        ("*/sub/*:size=1K:prefetch=3:verbose:sync:direct:lazyflush:vbuffer_count=4096", (4, 1)),
        ("*:shared:verbose", (1, 64)),
        ("*:size=64:verbose", (64, 64)),
        ("*.dat:ignore,*:verbose", None),
        ("*.chk:verbose", None),
        ("", None),
    ],
)
def test_the_first_matching_entry_decides(program, tmp_path, params, counts):
    (tmp_path / "sub").mkdir()
    result = run(
        [program("small_transfers"), tmp_path / "sub/a.dat", 64, 64], env=buffering(params)
    )
    assert result.returncode == 0, result.stderr
    found = summaries(result)
    assert ((found[0][4], found[1][2]) if found else None) == counts


@pytest.mark.parametrize(
    ("params", "complaint"),
    [
        ("*:size=0", "size needs a size such as 64K or 8M, up to 1G, not '0'"),
        ("*:size=1.5M", "size needs a size"),
        ("*:size=18014398509481985K", "size needs a size"),
        ("*:count", "count needs a number from 1 to 256, not ''"),
        ("*:prefetch=-1", "prefetch needs a number"),
        ("*:verbose=0", "verbose takes no value"),
        ("*:verbos", "unknown option 'verbos'; the options are"),
        ("%stdot", "'%stdot' is none of %stdin, %stdout and %stderr"),
        (":verbose", "an entry has options but no pattern"),
        ("*,size=1M", "'size=1M' must follow a pattern and a colon, as in '*:size=1M'"),
    ],
)
def test_bad_params_are_refused_by_the_library_and_by_yod(params, complaint):
    result = run(["true"], env=buffering(params))
    assert result.returncode == 2
    assert result.stderr.startswith(f"iobuf: IOBUF_PARAMS: {complaint}")
    result = run([paths.YOD, "true"], env={"IOBUF_PARAMS": params})
    assert result.returncode == 2
    assert result.stderr.startswith(f"yod: IOBUF_PARAMS: {complaint}")


@pytest.mark.parametrize(
    ("how", "size", "status", "told"),
    [
        ("close", "1M", 3, "close"),
        ("close", "8K", 3, "write"),
        ("fsync", "1M", 3, "fsync"),
        ("stdio", "1M", 3, "close"),
        ("stdio", "8K", 3, "write"),
        ("exit", "1M", 1, None),
    ],
)
def test_a_failed_write_is_never_lost(program, tmp_path, how, size, status, told):
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 20; exec "$@"', "sh"]
    command = [*limited, program("full_disk"), how, "file", 100_000]
    result = run(command, cwd=tmp_path, env=buffering(f"*:size={size}"))
    assert (result.returncode, result.stdout) == (status, f"{told}: EFBIG\n" if told else "")
    assert result.stderr == "iobuf: buffered writes to file are lost: File too large\n"


def test_linking_serves_as_well_as_preloading(program, tmp_path):
    env = {"IOBUF_PARAMS": "*:verbose:noflush"}
    result = run([program("iobuf_units", "-liobuf")], cwd=tmp_path, env=env)
    assert summaries(result)[0][3:] == (1000, 1)
