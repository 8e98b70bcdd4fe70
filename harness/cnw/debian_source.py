"""Debian's source packages, from the archives that apt is set to use. Nothing here needs root."""

import re
import tempfile
from pathlib import Path

from cnw import caching
from cnw.tools import Tools

SUITE = "bookworm"
"""Debian 12's sources serve on 13 too: our patches and lists of tests are made for them."""
UPSTREAM = re.compile(r".+_(?P<version>.+)\.orig\.tar\.[a-z0-9]+")


def fetch_upstream(package: str, destination: Path) -> str:
    """Unpack the authors' own files, without Debian's patches. Returns their version."""
    purpose = f"fetch the source of {package}"
    caching.tell(f"downloading Debian's source package {package}")
    with (
        tempfile.TemporaryDirectory(dir=destination.parent) as name,
        caching.locked(scratch := Path(name)) as lock,
    ):
        tools = Tools(lock)
        download(package, scratch, tools, purpose, "--tar-only")
        (archive,) = filter(None, (UPSTREAM.fullmatch(file.name) for file in scratch.iterdir()))
        destination.mkdir(exist_ok=True)
        unpack = ("tar", "--extract", "--no-same-owner", "--strip-components=1")
        tools.run(purpose, *unpack, "--file", scratch.absolute() / archive[0], cwd=destination)
    return archive["version"]


def download(package: str, scratch: Path, tools: Tools, purpose: str, *options: str) -> None:
    """apt works on lists of our own, because the system's seldom cover sources and may be empty."""
    scratch = scratch.absolute()
    for folder in ("lists/partial", "no-parts"):
        (scratch / folder).mkdir(parents=True)
    apt = ["apt-get", "-q", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
    targets: list[str] = []
    listing = ("indextargets", "--format", "$(ORIGIN) $(REPO_URI) $(CODENAME) $(COMPONENT)")
    tools.run(purpose, "apt-get", *listing, cwd=scratch, hear=targets.append)
    if not source_entries(targets):
        tools.run(purpose, *apt, "update", cwd=scratch)
        tools.run(purpose, *apt, *listing, cwd=scratch, hear=targets.append)
    if not (entries := source_entries(targets)):
        raise tools.failure(f"cannot {purpose}: apt reaches none of Debian's archives")
    (scratch / "sources.list").write_text("".join(entries))
    apt += [
        f"-oDir::Etc::SourceList={scratch}/sources.list",
        f"-oDir::Etc::SourceParts={scratch}/no-parts",
    ]
    tools.run(purpose, *apt, "update", cwd=scratch)
    request = ("source", "--download-only", "--only-source", *options, package)
    tools.run(purpose, *apt, *request, cwd=scratch)


def source_entries(index_targets: list[str]) -> list[str]:
    """A deb-src line for each of Debian's own archives among apt's, whether or not it has one."""
    pattern = r"Debian (\S+) [a-z]+(|-updates|-security) main\n"
    matches = filter(None, (re.fullmatch(pattern, target) for target in index_targets))
    return sorted({f"deb-src {match[1]} {SUITE}{match[2]} main\n" for match in matches})
