"""NumPy and the standard library on each rank, joined by mpi4py. Rank 0 prints the results."""

import concurrent.futures
import shutil
import tempfile
from pathlib import Path

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rows = np.arange(64 * 64, dtype=float).reshape(64, 64) % 7 + world.rank
total = np.empty_like(rows)
world.Allreduce(rows @ rows.T, total)

with tempfile.TemporaryDirectory() as folder:
    np.save(Path(folder, "saved.npy"), total)
    shutil.copy2(Path(folder, "saved.npy"), Path(folder, "copy.npy"))
    total = np.load(Path(folder, "copy.npy"))

with concurrent.futures.ThreadPoolExecutor(2) as pool:
    sums = list(pool.map(np.sum, np.split(total, 2)))

shared = MPI.File.Open(world, "ranks.bin", MPI.MODE_CREATE | MPI.MODE_WRONLY)
shared.Write_at_all(4 * world.rank, np.full(4, world.rank, dtype=np.uint8))
shared.Close()

reports = world.gather({"rank": world.rank, "sum": int(sum(sums))})
if world.rank == 0:
    print(reports)
    print(np.linalg.solve([[2, 0], [0, 4]], [2, 8]), np.fft.fft([1, 1]).real)
