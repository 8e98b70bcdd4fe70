"""A table's cells as HTML, Markdown and LaTeX. In each, text stays text."""

import html
import re
from collections.abc import Sequence
from urllib.parse import quote

from cnw.analysis.cells import Cell
from cnw.results.raw import FOLDER, page_of

Rows = Sequence[Sequence[str]]

LATEX_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


def as_html(caption: str, kind: str, rows: Rows, stubs: int, note: str) -> str:
    """The first row has the headings."""

    def line(row: Sequence[str], tag: str) -> str:
        return "".join(_html_cell(cell, tag, at < stubs) for at, cell in enumerate(row))

    body = "".join(
        f'<tr class="{"first" if row[0] else "further"}">{line(row, "td")}</tr>' for row in rows[1:]
    )
    return (
        f'<table><caption>{html.escape(caption)} <span class="kind">{html.escape(kind)}</span>'
        f"</caption><thead><tr>{line(rows[0], 'th')}</tr></thead><tbody>{body}</tbody></table>"
        f'<p class="note">{html.escape(note)}</p>'
    )


def as_markdown(caption: str, kind: str, rows: Rows, stubs: int, note: str) -> str:
    lines = [" | ".join(_markdown(_with_interval(cell)) for cell in row) for row in rows]
    lines.insert(1, " | ".join("---" if at < stubs else "---:" for at in range(len(rows[0]))))
    table = "".join(f"| {line} |\n" for line in lines)
    return f"**{_markdown(caption)}** ({_markdown(kind)})\n\n{table}\n{_markdown(note)}\n"


def as_latex(caption: str, kind: str, rows: Rows, stubs: int, note: str) -> str:
    """It needs no package."""
    heading, *body = (
        " & ".join(_latex(_with_interval(cell)) for cell in row) + r" \\" for row in rows
    )
    lines = [
        r"\begin{table}",
        rf"\caption{{{_latex(f'{caption} ({kind}). {note}'.strip())}}}",
        rf"\begin{{tabular}}{{{'l' * stubs}{'r' * (len(rows[0]) - stubs)}}}",
        *(r"\hline", heading, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _html_cell(text: str, tag: str, is_stub: bool) -> str:
    cell = text if isinstance(text, Cell) else Cell(text)
    content = html.escape(cell)
    if all(cell.raw):
        run, job = cell.raw
        address = f"{FOLDER}/{quote(run, safe='')}/{page_of(job)}"
        content = f'<a href="{address}" title="n = {cell.samples}; its raw output">{content}</a>'
    if cell.interval:
        content += f"<small>{html.escape(cell.interval)}</small>"
    styles = f"{'stub' if is_stub else 'figure'} {cell.style}".strip()
    return f'<{tag} class="{styles}">{content}</{tag}>'


def _with_interval(cell: str) -> str:
    return f"{cell} ({cell.interval})" if isinstance(cell, Cell) and cell.interval else cell


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return "".join(LATEX_ESCAPES.get(sign, sign) for sign in " ".join(text.split()))
