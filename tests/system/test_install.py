"""pip's installation of CNW, used by an ordinary user, far from the checkout.

What is installed is the checkout's last commit for a git URL, and its present files for a wheel.
"""

import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from cnw import paths
from cnw.machine import emulator

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

VERSIONS = paths.SOURCE / "scripts" / "python-versions.txt"
NETWORK_SETTINGS = ("_proxy", "_cert", "_cert_file", "_ca_bundle")


class User:
    """Has a home of its own, and an environment that it may not write if the tests run as root."""

    def __init__(self, top):
        self.environment, self.home = top / "an environment", top / "home"
        self.folder = self.home / "my work"
        self.folder.mkdir(parents=True)
        self.account = pwd.getpwnam("nobody") if os.getuid() == 0 else None

    def install(self, requirement):
        subprocess.run([sys.executable, "-m", "venv", self.environment], check=True)
        pip = [self.environment / "bin" / "pip", "install", "--quiet", "--constraint", VERSIONS]
        subprocess.run([*pip, requirement], check=True)

    def borrow_cache(self):
        """The emulator and Linux's packages, which take five minutes to get."""
        cache = self.home / ".cache" / "cnw"
        built = emulator.ensure().folder
        for folder in (built, *paths.cache().glob("kernel-*")):
            copy = cache / folder.relative_to(paths.cache())
            shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("portals-*.ko"))

    def move_in(self):
        for path in (self.home, *self.home.rglob("*")) if self.account else ():
            os.chown(path, self.account.pw_uid, self.account.pw_gid)

    def __call__(self, *command, status=0):
        kept = {k: v for k, v in os.environ.items() if k.lower().endswith(NETWORK_SETTINGS)}
        own = {"HOME": str(self.home), "PATH": f"{self.environment / 'bin'}:/usr/bin:/bin"}
        own |= {"CNW_RUNTIME_DIR": str(self.home / "machines"), "CNW_REQUIRE_EXACT": "1"}
        who = self.account and {"user": self.account.pw_uid, "group": self.account.pw_gid}
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=kept | own,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            **((who and who | {"extra_groups": []}) or {}),
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout


@pytest.fixture
def user():
    with tempfile.TemporaryDirectory(prefix="cnw-install-") as top:
        Path(top).chmod(0o755)
        yield User(Path(top))


def assert_runs_a_program_on_each_kernel(user):
    tree = user.environment / "lib" / "cnw"
    user("cnw", "cc", tree / "benchmarks" / "hello" / "hello.c", "-o", "hello")
    for target in ("cnw", "cnl"):
        assert user("yod", "-target", target, "-sz", "2", "./hello") == "hello from 2 ranks\n"
    libraries = user("yod", "-dry_run", tree / "build" / "libexec" / "cnw" / "benchmarks" / "halo")
    assert f"{paths.SOURCE}/" not in libraries
    assert sum(str(tree) in line for line in libraries.splitlines()) >= 5


def assert_runs_the_main_job(user):
    user.move_in()
    assert "not made yet; the first job on Linux makes it" in user("cnw", "doctor")
    assert_runs_a_program_on_each_kernel(user)
    assert "selfish" in user("cnw", "reframe", "-l")
    assert "Every case passed" in user("cnw", "survey")

    data = user.home / ".local" / "share" / "cnw"
    (manifest,) = data.glob("runs/*/manifest.json")
    stated = json.loads(manifest.read_text())
    assert len(stated["jobs"]) == 40
    assert (len(stated["commit"]), "-O2" in stated["compiler"]["flags"]) == (40, True)
    page = (data / "report" / "index.html").read_text()
    assert "from the shipped run" in page
    assert "personality.elf" in user("cnw", "profile", "--side", "cnw", "--top=99", "--", "./hello")
    for name in ("cnw.1", "yod.1"):
        assert (user.environment / "share" / "man" / "man1" / name).exists()
    assert "FAILED" not in user("cnw", "doctor")


def test_a_wheel_runs_the_main_job_from_an_empty_cache(user, tmp_path):
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path]
    subprocess.run([*pip, paths.SOURCE], check=True)
    (wheel,) = tmp_path.glob("cnw-*-linux_x86_64.whl")
    user.install(wheel)
    assert_runs_the_main_job(user)


def test_a_git_url_gives_the_same(user):
    user.install(f"git+{paths.SOURCE.as_uri()}")
    user.borrow_cache()
    assert_runs_the_main_job(user)

    notebooks = user.environment / "lib" / "cnw" / "notebooks"
    shutil.rmtree(notebooks)
    assert f"{notebooks} is missing; install CNW with pip again" in user("cnw", "doctor", status=1)
