"""Fixtures for every test: compiled programs, shared machines, and yod on each kernel."""

import functools
import io
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import made_up
from cnw import cli, paths
from cnw.errors import INTERRUPTED_STATUS
from cnw.results.reader import read_run
from shared_machines import SHARED_MACHINES, SharedMachines

PROGRAMS = Path(__file__).parent / "programs"
SUITES = Path(__file__).parent / "suites"
COMPILERS = {".c": "cc", ".cpp": "c++", ".f90": "fc"}
CONFIGURATIONS = {
    "cnw-gp": ("cnw", "gp"),
    "cnw-ap": ("cnw", "ap"),
    "cnl": ("cnl", "gp"),
    "cnl-tuned": ("cnl-tuned", "gp"),
}
HANG_SECONDS = 120
USERS_SETTINGS = (
    *("CNW_MACHINE", "CNW_INTERFACE", "CNW_SITE", "SLURM_JOB_ID"),
    *("YOD_TIME_LIMIT", "MPICH_RANK_REORDER_METHOD", "IOBUF_PARAMS"),
)

settings.register_profile("repeatable", derandomize=True, database=None, deadline=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session", autouse=True)
def _keep_away_from_the_users_machines(tmp_path_factory):
    with (
        tempfile.TemporaryDirectory(prefix="cnw-") as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("CNW_RUNTIME_DIR", folder)
        patch.setenv("CNW_RUNS_DIR", str(tmp_path_factory.mktemp("runs")))
        for name in USERS_SETTINGS:
            patch.delenv(name, raising=False)
        patch.setenv("CNW_SHIPPED_RUN", "no")
        patch.setenv("CNW_XT_CONF", os.devnull)
        patch.setenv("CNW_REQUIRE_EXACT", "1")  # so that no test passes on the wall clock instead
        yield


@pytest.fixture(scope="session", autouse=True)
def _let_children_be_interrupted():
    """A run in the background or under nohup ignores these, and so would all that it starts."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture
def runtime(tmp_path, monkeypatch):
    """An empty runtime folder, for a test that boots machines of its own."""
    folder = tmp_path / "run time"
    folder.mkdir(paths.PRIVATE_MODE)
    monkeypatch.setenv("CNW_RUNTIME_DIR", str(folder))
    return folder


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """A folder of runs for this test alone. It does not exist yet."""
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "my runs"))
    return tmp_path / "my runs"


@pytest.fixture
def rows_of(runs):
    """`rows_of(*jobs)` stores made-up jobs as a run, and reads it back."""
    return lambda *jobs: read_run(made_up.saved(*jobs)).rows


@pytest.fixture
def tmp_prefix():
    """How names directly in /tmp may begin, which are removed afterwards."""
    with tempfile.NamedTemporaryFile(dir="/tmp", prefix="cnw-") as reserved:
        yield f"{reserved.name}-"
        for path in Path("/tmp").glob(f"{Path(reserved.name).name}-*"):
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def slow(*values):
    """A case of a parametrized test that only `make test-all` runs."""
    return pytest.param(*values, marks=pytest.mark.slow)


def only(*configurations):
    """Run a test that takes `yod` in these configurations alone."""
    return pytest.mark.parametrize("yod", configurations, indirect=True)


ON_CNW = only("cnw-gp")
ONE_OF_EACH_KERNEL = only("cnw-gp", "cnl")


class Child(subprocess.Popen):
    """One that a failure within its `with` kills, where Popen would wait for it."""

    def __exit__(self, kind, *details):
        if kind:
            self.kill()
        return super().__exit__(kind, *details)


def run(command, *, env=None, timeout=HANG_SECONDS, **options):
    """Run to the end and capture the output as text. `env` adds to the environment."""
    options.setdefault("text", True)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    words = [str(word) for word in command]
    return subprocess.run(words, env=os.environ | (env or {}), timeout=timeout, **options)


@pytest.fixture(scope="session")
def cnw():
    """`cnw(*arguments)` runs the installed command."""
    return lambda *arguments, **options: run([paths.BIN / "cnw", *arguments], **options)


def cnw_here(*arguments):
    """Like `cnw`, in this process, which has already spent a second on importing pandas."""
    words = [str(word) for word in arguments]
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        try:
            status = cli.main(words)
        except SystemExit as ending:
            status = ending.code or 0
        finally:
            signal.signal(signal.SIGTERM, on_sigterm)
    if status == INTERRUPTED_STATUS:
        raise KeyboardInterrupt
    if isinstance(status, str):
        print(status, file=errors)
        status = 1
    return subprocess.CompletedProcess(words, status, output.getvalue(), errors.getvalue())


@pytest.fixture(scope="session")
def program(cnw, tmp_path_factory):
    """`program(name, *flags)` compiles tests/programs/NAME.{c,cpp,f90} once, and gives its path.

    A name with a folder in it, such as libc/stdio, is in tests/suites.
    """

    @functools.cache
    def compiled(name, *flags):
        folder = SUITES if "/" in name else PROGRAMS
        (source,) = (path for path in folder.glob(f"{name}.*") if path.suffix in COMPILERS)
        output = tmp_path_factory.mktemp("program") / source.stem
        usual = ["-O2", "-g", "-Wall", "-Werror", f"-I{paths.SOURCE}"]
        if source.suffix == ".c":
            usual.append("-D_GNU_SOURCE=")
        compiler = COMPILERS[source.suffix]
        result = cnw(compiler, *usual, source, "-o", output, *flags, cwd=output.parent)
        assert result.returncode == 0, result.stderr
        return output

    return compiled


@pytest.fixture(scope="session")
def _shared_machines(_keep_away_from_the_users_machines):
    machines = SharedMachines()
    yield machines
    machines.close()


@pytest.fixture(scope="module")
def shared_machine(_shared_machines):
    """`shared_machine(os)` names a running machine, which it boots when first asked."""
    yield _shared_machines.name_of
    _shared_machines.freeze("cnl-tuned")  # whose core 0 ticks even when it is idle


@dataclass(frozen=True)
class Yod:
    """Runs jobs in one configuration, on a shared machine."""

    target: str
    portals: str
    machine: str

    @property
    def nodes(self):
        return SHARED_MACHINES[self.target].nodes

    def command(self, *arguments):
        where = ["-machine", self.machine, "-target", self.target, "-portals", self.portals]
        return [str(word) for word in (paths.YOD, *where, *arguments)]

    def __call__(self, *arguments, **options):
        return run(self.command(*arguments), **options)


@pytest.fixture(params=CONFIGURATIONS)
def yod(request, shared_machine):
    """`yod(*arguments)` runs a job. The test runs in each configuration, unless it has `only`."""
    target, portals = CONFIGURATIONS[request.param]
    return Yod(target, portals, shared_machine(target))


def lines_of(result):
    """What a command printed, if it ended well and complained of nothing."""
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()
