"""Run clang-tidy once on every C file that Meson compiles, and on the tests' programs.

Arguments, if any, are the files or folders to check. A file that was clean is not checked again
until it, a header of its, its flags or the rules change.
"""

import functools
import hashlib
import json
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from cnw import caching, paths
from cnw.machine.spec import host_cores

BUILD_FOLDERS = [paths.PREFIX / name for name in ("meson", "meson-unit", "meson-fuzz")]
CLANG, TIDY = "clang-19", "clang-tidy-19"
CLEAN = paths.PREFIX / "tidy"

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


@functools.cache
def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def headers_of(file: Path, compilation: Compilation) -> list[Path]:
    listing = [CLANG, "-M", "-MT", "needs", *compilation.flags, str(file)]
    rule = subprocess.run(listing, cwd=compilation.folder, capture_output=True, text=True).stdout
    return [compilation.folder / word for word in shlex.split(rule.replace("\\\n", " "))[1:]]


@functools.cache
def our_headers() -> list[Path]:
    folders = (folder for folder in paths.SOURCE.glob("[!.]*") if folder != paths.PREFIX)
    return sorted(header for folder in folders for header in folder.rglob("*.h"))


def fingerprint(file: Path, headers: list[Path]) -> str:
    """Of all that the verdict depends on. A new header can hide one that has its name."""
    names = {header.name for header in headers}
    namesakes = [header for header in our_headers() if header.name in names]
    rules = (folder / ".clang-tidy" for folder in file.parents)
    tool = Path(shutil.which(TIDY) or TIDY)
    inputs = filter(Path.exists, [file, *headers, *rules, tool])
    return caching.key(list(map(digest, inputs)), namesakes)


def is_unchanged(file: Path, mark: Path) -> bool:
    """The mark has the fingerprint of the file when it was clean, and then its headers."""
    known, *headers = mark.read_text().split("\n") if mark.exists() else [""]
    return known == fingerprint(file, list(map(Path, headers)))


def is_clean(file: Path, compilation: Compilation) -> bool:
    mark = CLEAN / caching.key(file, compilation.flags)
    if is_unchanged(file, mark):
        return True
    headers = headers_of(file, compilation)
    checked = "\n".join([fingerprint(file, headers), *map(str, headers)])
    result = subprocess.run(
        [TIDY, "--quiet", file, "--", *compilation.flags],
        cwd=compilation.folder,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    else:
        mark.write_text(checked)
    return result.returncode == 0


def main(arguments: list[str]) -> int:
    roots = [Path(argument).resolve() for argument in arguments] or [paths.SOURCE]
    chosen = {
        file: compilation
        for file, compilation in compilations().items()
        if any(file.is_relative_to(root) for root in roots)
    }
    CLEAN.mkdir(exist_ok=True)
    with ThreadPoolExecutor(host_cores()) as pool:
        verdicts = list(pool.map(is_clean, chosen, chosen.values()))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} files are clean")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
