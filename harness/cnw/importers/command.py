"""`cnw import`: benchmarks' output, from anywhere, as one tidy table."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from cnw.errors import UsageError, reported
from cnw.importers import read, rows
from cnw.results.catalogue import NETPIPE_DIRECTIONS
from cnw.results.schema import ResultsError, Row
from cnw.results.sheets import to_csv
from cnw.wording import escaped

LARGEST_MB = 64
STANDARD_INPUT = "-"
INCOMPLETE_STATUS = 3
MOST_PROBLEMS_SHOWN = 20


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    try:
        labels = rows.parse_labels(options.label)
        _refuse_repeats(options.files, options.output)
    except UsageError as error:
        parser.error(str(error))
    with reported():
        table: list[Row] = []
        faulty = 0
        for file in options.files:
            found, problems = _import(file, labels, options.netpipe)
            _show(file, problems)
            table += found
            faulty += bool(problems)
        count = f"{faulty} of {len(options.files)} files had problems"
        if not table or (faulty and options.strict):
            raise ResultsError(f"{count}; nothing was written")
        columns = rows.columns(labels)
        text = to_csv(columns, ([row.get(column) for column in columns] for row in table))
        if options.output:
            _write(options.output, text.encode(), options.overwrite)
        else:
            sys.stdout.buffer.write(text.encode())
            sys.stdout.flush()
        written = f"wrote {len(table)} rows to {options.output or 'standard output'}"
        _tell(f"{count}; {written}, without the figures in doubt" if faulty else written)
    return INCOMPLETE_STATUS if faulty else 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cnw import",
        description="Read the output of OSU, IMB-MPI1, HPCC, IOR, NetPIPE or CNW's benchmarks,"
        " from any machine, into one CSV table with a figure in each row.",
        epilog=f"The exit status is {INCOMPLETE_STATUS} if the table was written, but a file had"
        " problems, and 1 if nothing was written.",
        allow_abbrev=False,
    )
    parser.add_argument("files", nargs="+", metavar="FILE", help="one run; - is standard input")
    parser.add_argument(
        "--label",
        action="append",
        default=[],
        metavar="NAME=TEXT",
        help="fill or add a column, such as os=linux; may be repeated",
    )
    parser.add_argument(
        "--output", type=Path, metavar="FILE.csv", help="the table (default: standard output)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an existing table")
    parser.add_argument("--strict", action="store_true", help="write nothing after any problem")
    parser.add_argument(
        "--netpipe",
        choices=NETPIPE_DIRECTIONS,
        help="the pattern that made an np.out, which does not say (default: pingpong)",
    )
    return parser


def _refuse_repeats(files: list[str], output: Path | None) -> None:
    seen = set()
    for file in files:
        if (path := os.path.realpath(file)) in seen:
            raise UsageError(f"{file} is named twice")
        seen.add(path)
    if output and os.path.realpath(output) in seen:
        raise UsageError(f"the table cannot replace {output}, which is one of the files to read")


def _import(file: str, labels: Row, pattern: str | None) -> tuple[list[Row], list[str]]:
    try:
        reading = read(_content(file), pattern)
    except ResultsError as error:
        return [], [str(error)]
    except OSError as error:
        return [], [str(error.strerror)]
    return rows.of_reading(reading, _printable(file), labels), reading.problems


def _content(file: str) -> bytes:
    most = LARGEST_MB * 2**20
    with sys.stdin.buffer if file == STANDARD_INPUT else Path(file).open("rb") as stream:
        if len(data := stream.read(most + 1)) > most:
            raise ResultsError(f"a file may have at most {LARGEST_MB} MB")
    return data


def _write(output: Path, data: bytes, overwrite: bool) -> None:
    """A file gets the whole table, or stays as it was."""
    try:
        if output.exists() and not output.is_file():
            output.write_bytes(data)
            return
        size = output.stat().st_size if output.exists() else 0
        if size and not overwrite and (size != len(data) or output.read_bytes() != data):
            raise UsageError(f"{output} exists; name another file, or add --overwrite")
        target = Path(os.path.realpath(output))
        draft = target.with_name(f".cnw-import-{os.urandom(8).hex()}")
        try:
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ResultsError(f"cannot write {output}: {error.strerror}") from None


def _show(file: str, problems: list[str]) -> None:
    for problem in problems[:MOST_PROBLEMS_SHOWN]:
        _tell(f"{_printable(file)}: {problem}")
    if hidden := problems[MOST_PROBLEMS_SHOWN:]:
        _tell(f"{_printable(file)}: and {len(hidden)} more problems")


def _printable(file: str) -> str:
    return "standard input" if file == STANDARD_INPUT else escaped(file)


def _tell(message: str) -> None:
    print(f"cnw: {message}", file=sys.stderr)
