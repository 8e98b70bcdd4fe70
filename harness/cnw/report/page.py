"""Writes executed cells as one HTML page, with each table as CSV and each plot as SVG beside it."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from markdown_it import MarkdownIt

PAGE = "index.html"
SECTION = re.compile(r"## (.+)")


@dataclass(frozen=True)
class Block:
    """A piece of the page: markup, a picture or plain text. It may also be a file of its own."""

    html: str = ""
    text: str = ""
    picture: str = ""
    section: str = ""
    file: str = ""
    content: str = ""


def write_page(cells: Sequence[Any], folder: Path) -> Path:
    blocks = [block for cell in cells for block in _blocks(cell)]
    templates = jinja2.Environment(loader=jinja2.PackageLoader("cnw.report", "."), autoescape=True)
    files = {block.file: block.content for block in blocks if block.file}
    files[PAGE] = templates.get_template("page.html").render(blocks=blocks)

    for stale in _files_of_last_report(folder) - set(files):
        (folder / stale).unlink(missing_ok=True)
    for name, content in files.items():
        draft = folder / f".{name}"
        draft.write_text(content, encoding="utf-8")
        draft.replace(folder / name)
    return folder / PAGE


def _files_of_last_report(folder: Path) -> set[str]:
    """Only what an earlier page links to is ours to remove."""
    page = folder / PAGE
    text = page.read_text(encoding="utf-8", errors="replace") if page.exists() else ""
    return set(re.findall(r'class="exhibit-file" href="([\w-]+\.(?:csv|svg))"', text))


def _blocks(cell: Any) -> Iterator[Block]:
    if cell.cell_type == "markdown":
        heading = SECTION.match(cell.source)
        markup = MarkdownIt("commonmark", {"html": False}).enable("table").render(cell.source)
        yield Block(html=markup, section=heading[1] if heading else "")
    for output in cell.get("outputs", []):
        yield _shown(output.data, output.metadata) if "data" in output else Block(text=output.text)


def _shown(data: dict[str, str], metadata: dict[str, Any]) -> Block:
    name = metadata.get("name")
    if svg := data.get("image/svg+xml"):
        picture = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
        file = f"{name}.svg" if name else ""
        return Block(picture=picture, text=data["text/plain"], file=file, content=svg)
    if png := data.get("image/png"):
        return Block(picture=f"data:image/png;base64,{png}", text=data["text/plain"])
    if "text/csv" in data:
        return Block(html=data["text/html"], file=f"{name}.csv", content=data["text/csv"])
    return Block(html=data.get("text/html", ""), text=data.get("text/plain", ""))
