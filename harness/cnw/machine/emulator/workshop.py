"""A copy of QEMU's source and its build tree, kept so that the next build is incremental."""

import shutil
from pathlib import Path

from cnw import caching
from cnw.machine.emulator import addition, source
from cnw.machine.qemu import PROGRAM
from cnw.machine.spec import host_cores
from cnw.tools import STEP, Tools

OPTIONS = (
    *("--target-list=x86_64-softmmu", "--enable-tcg", "--enable-fdt=system"),
    *("--without-default-features", "--without-default-devices", "--with-devices-x86_64=cnw"),
    *("--disable-install-blobs", "--disable-debug-info", "--disable-werror"),
    *("--disable-stack-protector", "--with-git-submodules=ignore"),
    *("--meson=meson", "--cxx=false"),
    "--enable-qom-cast-debug",  # only then are casts cached, and each turn of a core makes several
)

# Most of QEMU runs once or never, and compiles much sooner without optimization.
COMPILER = """\
#!/bin/sh
for last; do :; done
case ${last#../source/} in
accel/* | fpu/* | qom/* | softmmu/* | target/* | tcg/* | util/* | hw/intc/* | hw/core/cpu* | cpu*)
    exec gcc "$@" ;;
*)
    exec gcc "$@" -O0 -U_FORTIFY_SOURCE ;;
esac
"""

RECIPE = (OPTIONS, COMPILER)
PROGRESS_STEP = 10
"""Per cent."""
FEWEST_REPORTED_STEPS = 10
"""Ninja first counts the few steps that bring its own rules up to date."""


class Workshop:
    """Every step may be interrupted, and is then done again or continued."""

    def __init__(self, folder: Path, tools: Tools) -> None:
        self.folder = folder
        self.source = folder / "source"
        self._objects = folder / "objects"
        self._tools = tools
        self._next_report = PROGRESS_STEP

    def build(self, files: addition.Addition) -> Path:
        """Return the program."""
        if not self.folder.exists():
            with caching.drafted(self.folder) as draft:
                source.fetch(draft / self.source.name, self._tools)
        addition.apply(files, self.source, self.folder / "originals", self._tools)
        self._configure(caching.key(RECIPE))
        command = ("ninja", f"-j{host_cores()}", PROGRAM)
        self._tools.run("compile the emulator", *command, cwd=self._objects, hear=self._report)
        return self._objects / PROGRAM

    def _configure(self, recipe: str) -> None:
        finished = self._objects / f"configured-{recipe}"
        if finished.exists():
            return
        caching.tell("configuring the emulator")
        shutil.rmtree(self._objects, ignore_errors=True)
        self._objects.mkdir()
        compiler = self._objects / "selective-gcc"
        compiler.write_text(COMPILER)
        compiler.chmod(0o700)
        command = (self.source / "configure", *OPTIONS, f"--cc={compiler}")
        self._tools.run("configure the emulator", *command, cwd=self._objects)
        finished.touch()

    def _report(self, line: str) -> None:
        if not (match := STEP.match(line)) or int(match[2]) < FEWEST_REPORTED_STEPS:
            return
        percent = 100 * int(match[1]) // int(match[2])
        if percent >= self._next_report:
            caching.tell(f"compiling the emulator: {percent}%")
            self._next_report = percent - percent % PROGRESS_STEP + PROGRESS_STEP
