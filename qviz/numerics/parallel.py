"""Work on blocks of rows, on every core.

A thread pool runs kernels that release the interpreter lock. Numba's own `parallel=True` is no option: its
fallback threading layer aborts the process when two threads call it at once. Blocks have a fixed size, so
results do not depend on the number of cores.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from qviz.dataset import Array
from qviz.numerics import kernels
from qviz.progress import Progress, quiet

T = TypeVar("T")
BLOCK = 512  # rows for one task: larger blocks cost less overhead, and smaller ones share out more evenly
# Only the cores that this process may use, where the system can say.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process: a forked child inherits the object but not its threads."""
    return ThreadPoolExecutor(CORES, thread_name_prefix="qviz-kernel")


def in_blocks(work: Callable[[slice], T], n: int, size: int = BLOCK, progress: Progress = quiet) -> list[T]:
    """Call `work` on consecutive slices of range(n), in parallel, and return the results in order.

    `progress` is called on the caller's thread after each block. If it raises, blocks not yet begun are dropped.
    """
    blocks = [slice(start, min(start + size, n)) for start in range(0, n, size)]
    if len(blocks) < 2 or threading.current_thread().name.startswith("qviz-kernel"):
        return [work(block) for block in blocks]
    results = []
    with single_threaded_blas():
        for result in _pool(os.getpid()).map(work, blocks):
            results.append(result)
            progress(len(results) / len(blocks), "Working")
    return results


_controller = cache(ThreadpoolController)
_limit = ExitStack()
_limit_lock = threading.Lock()
_limit_holders = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS's own threads, which spin while idle, off the cores that the pool is using.

    The setting is global, so callers are counted and the last one out restores it.
    """
    global _limit_holders
    with _limit_lock:
        if not _limit_holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _limit_holders += 1
    try:
        yield
    finally:
        with _limit_lock:
            _limit_holders -= 1
            if not _limit_holders:
                _limit.close()


def block_product(matrix: sparse.csr_array, table: Array, block: slice, *, weighted: bool = True) -> Array:
    """matrix[block] @ table in float32. Not `weighted`, every stored entry counts as 1."""
    if matrix.shape[1] != len(table):  # the kernel checks no bounds
        raise ValueError(f"Cannot multiply {matrix.shape} by {table.shape}.")
    out = np.empty((block.stop - block.start, table.shape[1]), np.float32)
    weights = matrix.data if weighted else matrix.data[:0]
    kernels.sum_rows(matrix.indptr[block.start : block.stop + 1], matrix.indices, weights, table, out)
    return out


def product(matrix: sparse.csr_array, table: Array, *, weighted: bool = True) -> Array:
    """matrix @ table in float32, on every core."""
    table = np.ascontiguousarray(table, np.float32)
    out = np.empty((matrix.shape[0], table.shape[1]), np.float32)

    def fill(block: slice) -> None:
        out[block] = block_product(matrix, table, block, weighted=weighted)

    in_blocks(fill, len(out), max(BLOCK, len(out) // 64))
    return out
