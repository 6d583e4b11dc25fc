"""Cuts a job into spans of rows, and runs a kernel over them in waves.

Spans and waves depend on the job's shape alone, and partial results come back in row order, so
the number of threads never changes a bit of the result.
"""

import ctypes
import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.language import Kernel
from . import threads
from .config import get_backend, get_n_threads, load_backend
from .frame import Frame, Partial, flatten
from .signature import DONE

# Costs are in units of about 0.2 ns, the time to load one value.
MIN_SPAN_COST = 2**20  # repays waking a thread
MAX_SPAN_COST = 2**26  # keeps a wave short enough for Ctrl-C to answer
PARTIAL_COST = 1024  # work that repays clearing and merging one partial sum
WAVE_SPANS = 64
WAVE_BYTES = 2**25

ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)


class StoppedError(Exception):
    """A kernel met a row that it could not accept, at or shortly after `row`."""

    def __init__(self, row: int) -> None:
        super().__init__(f"A kernel stopped at row {row}.")
        self.row = row


@cache
def entry_point(backend: str, kernel: Kernel, precision: str) -> tuple[int, Any]:
    with threads.COMPILE_LOCK:
        address = load_backend(backend).address_of(kernel, precision)
    return address, ENTRY(address)


def launch(
    kernel: Kernel, precision: str, n_rows: int, row_cost: float, *arguments: Any, granule: int = 1
) -> Iterator[list[NDArray[np.float64]]]:
    """Run a kernel, and yield each wave's `Partial` arguments with the span as a first axis.

    A span is a whole number of `granule` rows.
    """
    flat, cost = flatten(arguments), n_rows * row_cost
    span_rows = wave_rows = n_rows or 1
    if cost > MIN_SPAN_COST:
        partial_size = sum(value.size for value in flat if type(value) is Partial)
        span_cost = min(max(cost / WAVE_SPANS, MIN_SPAN_COST), MAX_SPAN_COST)
        span_cost = max(span_cost, min(partial_size * PARTIAL_COST, cost / 2))
        # An even number of equal spans keeps two threads busy to the end.
        span_rows = math.ceil(n_rows / (2 * math.ceil(cost / span_cost / 2)) / granule) * granule
        wave_rows = (
            span_rows * 2 * max(1, min(WAVE_SPANS, WAVE_BYTES // (8 * partial_size + 1)) // 2)
        )

    backend = get_backend()
    address, entry = entry_point(backend, kernel, precision)
    for first in range(0, n_rows or 1, wave_rows):
        spans = range(first, min(first + wave_rows, n_rows), span_rows)
        n_workers = 1 if len(spans) <= 1 else min(len(spans), get_n_threads())
        frame = Frame(kernel, precision, flat, spans, n_workers)
        if n_workers == 1:
            status = entry(frame.address, 0)
        else:
            status = run_parallel(backend, address, entry, frame, n_workers)
        if status != DONE:
            raise StoppedError(status)
        yield frame.partials


def run(
    kernel: Kernel, precision: str, n_rows: int, row_cost: float, *arguments: Any, granule: int = 1
) -> None:
    """Run a kernel that has no partial results."""
    for _ in launch(kernel, precision, n_rows, row_cost, *arguments, granule=granule):
        pass


def run_parallel(backend: str, address: int, entry: Any, frame: Frame, n_workers: int) -> int:
    """Return the earliest row at which any worker stopped."""
    if backend == "numba" and threads.may_start_prange():
        numba_backend = load_backend(backend)
        with threads.COMPILE_LOCK:
            layer, layer_threads = numba_backend.threading_layer()
        if n_workers <= layer_threads and threads.may_use_layer(layer):
            statuses = np.empty(n_workers, np.int64)
            numba_backend.compile_spread()(address, frame.address, statuses)
            return int(statuses.min())
    stops = threads.run_pooled(
        lambda worker: entry(frame.address, worker), n_workers, frame.abandon
    )
    return int(min(stops))
