"""Executes jupytext notebooks, in a Jupyter kernel of this Python that no network can reach."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jupytext
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from cnw.errors import CnwError

HANG_SECONDS = 600
# %reset would also collect garbage, which after every notebook is a quarter of a short report.
# This keeps the cells' results, and names that begin with an underscore.
FORGET_NAMES = "# %%\n%reset_selective -f ."


class ReportError(CnwError):
    """A notebook failed."""


def execute(notebooks: Sequence[Path], environment: Mapping[str, str]) -> list[Any]:
    """Return the cells of all the notebooks, with their outputs.

    One kernel serves them all, since starting it and importing pandas is most of the work.
    """
    combined = jupytext.reads("", "py:percent")
    for path in notebooks:
        combined.cells += jupytext.reads(FORGET_NAMES, "py:percent").cells
        for cell in jupytext.read(path, fmt="py:percent").cells:
            cell.metadata["notebook"] = path.name
            combined.cells.append(cell)

    started: list[Any] = []
    with tempfile.TemporaryDirectory(prefix="cnw-report-") as scratch, _kernel(scratch) as kernel:
        client = NotebookClient(
            combined,
            km=kernel,
            timeout=HANG_SECONDS,
            shutdown_kernel="immediate",  # An orderly end races with itself, and prints tracebacks.
            on_cell_execute=lambda cell, cell_index: started.append(cell),
        )
        try:
            client.execute(
                env={**os.environ, **environment, "IPYTHONDIR": scratch}, cleanup_kc=True
            )
        except CellExecutionError as error:
            where = started[-1].metadata.get("notebook")
            raise ReportError(
                f"the notebook {where} failed: {error.ename}: {error.evalue}"
            ) from None
        except (CellTimeoutError, DeadKernelError):
            raise ReportError("the notebooks' kernel died or stopped answering") from None
    return list(combined.cells)


@contextmanager
def _kernel(scratch: str) -> Iterator[AsyncKernelManager]:
    """Its sockets are named through a descriptor, since the folder's path may be too long."""
    folder = os.open(scratch, os.O_RDONLY)
    try:
        yield AsyncKernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(Path(scratch, "kernel.json")),
            transport="ipc",
            ip=f"/proc/{os.getpid()}/fd/{folder}/socket",
        )
    finally:
        os.close(folder)
