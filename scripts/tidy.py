"""Run clang-tidy once on every C file that Meson compiles, and on the tests' programs.

Arguments, if any, are the files or folders to check.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from cnw import paths

BUILD_FOLDERS = [paths.PREFIX / name for name in ("meson", "meson-unit", "meson-fuzz")]

# The flags that change what a file means. The rest steer code generation, and many are gcc's own.
MEANINGFUL = ("-I", "-D", "-U", "-std=", "-O", "-ffreestanding", "-m32", "-pthread")
MEANINGFUL_WITH_VALUE = ("-isystem", "-include")


class Compilation(NamedTuple):
    folder: Path
    flags: list[str]


def compilations() -> dict[Path, Compilation]:
    found: dict[Path, Compilation] = {}
    for folder in BUILD_FOLDERS:
        for entry in json.loads((folder / "compile_commands.json").read_text()):
            file = (folder / entry["file"]).resolve()
            if file.suffix == ".c" and not file.is_relative_to(paths.PREFIX):
                found.setdefault(file, Compilation(folder, meaningful(entry["command"])))
    flags = ["-D_GNU_SOURCE=", "-I."]
    flags += [f"-isystem{tree / 'include'}" for tree in (paths.MPI, paths.PREFIX)]
    for name in ("conformance", "programs", "suites"):
        for file in (paths.SOURCE / "tests" / name).rglob("*.c"):
            found.setdefault(file, Compilation(paths.SOURCE, flags))
    return found


def meaningful(command: str) -> list[str]:
    words = shlex.split(command)
    return [
        word
        for previous, word in zip(["", *words], words, strict=False)
        if word.startswith(MEANINGFUL + MEANINGFUL_WITH_VALUE) or previous in MEANINGFUL_WITH_VALUE
    ]


def is_clean(file: Path, compilation: Compilation) -> bool:
    result = subprocess.run(
        ["clang-tidy", "--quiet", file, "--", *compilation.flags],
        cwd=compilation.folder,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main(arguments: list[str]) -> int:
    roots = [Path(argument).resolve() for argument in arguments] or [paths.SOURCE]
    chosen = {
        file: compilation
        for file, compilation in compilations().items()
        if any(file.is_relative_to(root) for root in roots)
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(is_clean, chosen, chosen.values()))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} files are clean")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
