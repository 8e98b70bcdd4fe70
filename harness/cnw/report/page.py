"""Writes executed cells as one HTML page, with the tables, plots and raw output beside it."""

import base64
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from markdown_it import MarkdownIt

from cnw.files import write_whole
from cnw.results import raw
from cnw.results.schema import MANIFEST

OURS = ".copied-by-cnw-report"
PAGE = "index.html"
SECTION = re.compile(r"## (.+)")


@dataclass(frozen=True)
class Block:
    """A piece of the page: markup, a picture or plain text. It may also be files of its own."""

    html: str = ""
    text: str = ""
    picture: str = ""
    section: str = ""
    files: dict[str, str] = field(default_factory=dict)
    runs: Sequence[str] = ()


def write_page(cells: Sequence[Any], folder: Path, runs: Sequence[Path]) -> Path:
    """`runs` are those that the cells may have drawn on."""
    blocks = [block for cell in cells for block in _blocks(cell)]
    templates = jinja2.Environment(loader=jinja2.PackageLoader("cnw.report", "."), autoescape=True)
    files = {name: content for block in blocks for name, content in block.files.items()}
    files[PAGE] = templates.get_template("page.html").render(blocks=blocks, raw=raw.FOLDER)

    cited = {name for block in blocks for name in block.runs}
    _copy_raw_output([run for run in runs if run.name in cited], folder / raw.FOLDER, templates)
    for stale in _files_of_last_report(folder) - set(files):
        (folder / stale).unlink(missing_ok=True)
    for name, content in files.items():
        write_whole(folder / name, content)
    return folder / PAGE


def _copy_raw_output(runs: Sequence[Path], folder: Path, templates: jinja2.Environment) -> None:
    """So that the report's folder can be sent to someone else."""
    for earlier in folder.glob(f"*/{OURS}"):
        shutil.rmtree(earlier.parent)
    for run in runs:
        pages = raw.pages(run)
        listing = templates.get_template("raw.html").render(run=run.name, pages=sorted(pages))
        (folder / run.name).mkdir(parents=True, exist_ok=True)
        for name, text in {OURS: "", **pages, PAGE: listing}.items():
            (folder / run.name / name).write_text(text, encoding="utf-8")
        shutil.copyfile(run / MANIFEST, folder / run.name / MANIFEST)


def _files_of_last_report(folder: Path) -> set[str]:
    """Only what an earlier page links to is ours to remove."""
    page = folder / PAGE
    text = page.read_text(encoding="utf-8", errors="replace") if page.exists() else ""
    return set(re.findall(r'class="exhibit-file" href="([\w-]+\.(?:csv|md|tex|svg))"', text))


def _blocks(cell: Any) -> Iterator[Block]:
    if cell.cell_type == "markdown":
        heading = SECTION.match(cell.source)
        markup = MarkdownIt("commonmark", {"html": False}).enable("table").render(cell.source)
        yield Block(html=markup, section=heading[1] if heading else "")
    for output in cell.get("outputs", []):
        yield _shown(output.data, output.metadata) if "data" in output else Block(text=output.text)


def _shown(data: dict[str, str], metadata: dict[str, Any]) -> Block:
    name, runs = metadata.get("name"), metadata.get("runs", ())
    if svg := data.get("image/svg+xml"):
        picture = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
        files = {f"{name}.svg": svg} if name else {}
        return Block(picture=picture, text=data["text/plain"], files=files, runs=runs)
    if png := data.get("image/png"):
        return Block(picture=f"data:image/png;base64,{png}", text=data["text/plain"])
    files = {f"{name}.{form}": content for form, content in metadata.get("files", {}).items()}
    return Block(data.get("text/html", ""), data.get("text/plain", ""), files=files, runs=runs)
