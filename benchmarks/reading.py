"""Time the reader against Surprise's loader on MovieLens 1M, and on a large made-up file.

python benchmarks/reading.py [--rows 10000000]
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from common import DATASETS
from pyarrow import csv

from qviz.reading import read


def against_surprise(path: Path) -> None:
    import surprise

    reader = surprise.Reader(line_format="user item rating", sep="::")

    def load() -> surprise.Dataset:
        return surprise.Dataset.load_from_file(str(path), reader)

    runs = {
        "qviz.read": lambda: read(path),
        "Surprise, load_from_file": load,
        "Surprise, and build_full_trainset": lambda: load().build_full_trainset(),
    }
    # Taking turns gives each the same share of whatever else the machine is doing.
    rounds = [[timeit.timeit(run, "gc.enable()", number=1) for run in runs.values()] for _ in range(5)]
    best = np.min(rounds, axis=0)
    for name, seconds in zip(runs, best, strict=True):
        print(f"{name:36}{seconds:6.2f} s{seconds / best[0]:6.1f}×")


def write_ratings(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    columns = {
        "userId": rng.integers(70_000, size=rows),
        "movieId": rng.integers(10_000, size=rows),
        "rating": rng.integers(1, 11, rows) / 2,
        "timestamp": rng.integers(10**9, 17 * 10**8, rows),
    }
    csv.write_csv(pa.table(columns), path)


def measure(path: Path) -> str:
    start = time.perf_counter()
    data = read(path)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{path.stat().st_size / 1e6:.0f} MB, {data.describe()}: {seconds:.1f} s, peak {peak / 1e9:.2f} GB"


def large_file(rows: int) -> None:
    # A fresh process for each step keeps the peak memory of one out of the other's figure.
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        path = Path(folder) / "ratings.csv"
        pool.submit(write_ratings, path, rows).result()
        print(pool.submit(measure, path).result())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=0, help="also read a made-up CSV file of this many rows")
    arguments = parser.parse_args()
    if arguments.rows:
        large_file(arguments.rows)
    against_surprise(DATASETS / "ml-1m" / "ratings.dat")
