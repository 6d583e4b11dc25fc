"""Runs a kernel over a job's spans, in waves."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Concatenate, ParamSpec

import numpy as np

from .._kernels.arithmetic.spans import add_spans
from .._kernels.language import Kernel
from . import threads
from .arguments import Kept, Summed
from .config import entry_point, get_n_threads
from .frame import Frame, Results, in_frame_order
from .signature import DONE
from .spans import MIN_SPAN_COST, WAVE_BYTES, Job, waves_of

Parameters = ParamSpec("Parameters")

MAX_OPEN_BYTES = 2**30  # of the sums of spans that run side by side


class StoppedError(Exception):
    """A kernel met a row that it could not accept, at or shortly after `row`."""

    def __init__(self, row: int) -> None:
        super().__init__(f"A kernel stopped at row {row}.")
        self.row = row


def launch(
    kernel: Callable[Concatenate[int, int, Parameters], int],
    job: Job,
    /,
    *_: Parameters.args,
    **arguments: Parameters.kwargs,
) -> Iterable[Results]:
    """Run a kernel with arguments by name, and give each wave's `Summed` and `Kept` ones."""
    leaves = in_frame_order(kernel, arguments)
    return [run_span(kernel, job, leaves)] if is_one_span(job) else run_waves(kernel, job, leaves)


def run(
    kernel: Callable[Concatenate[int, int, Parameters], int],
    job: Job,
    /,
    *_: Parameters.args,
    **arguments: Parameters.kwargs,
) -> Results:
    """Run a kernel with arguments by name, and return its `Summed` ones."""
    leaves = in_frame_order(kernel, arguments)
    if is_one_span(job):
        return run_span(kernel, job, leaves)
    return functools.reduce(add_results, run_waves(kernel, job, leaves))


def add_results(first: Results, second: Results) -> Results:
    return {name: sums + second[name] for name, sums in first.items()}


def is_one_span(job: Job) -> bool:
    return job.n_rows <= job.granule or job.n_rows * job.row_cost <= MIN_SPAN_COST


def run_span(kernel: Kernel, job: Job, leaves: list[Any]) -> Results:
    """A small call is mostly Python, so this goes the shortest way."""
    frame = Frame(kernel, job.precision, leaves, [0, job.n_rows], 1, 1 if job.n_rows else 0)
    enter(kernel, job.precision, frame, 1)
    return frame.results()


def run_waves(kernel: Kernel, job: Job, leaves: list[Any]) -> Iterator[Results]:
    n_summed, n_kept = (sum(x.size for x in leaves if type(x) is role) for role in (Summed, Kept))
    for bounds in waves_of(job, n_summed, n_kept):
        yield run_wave(kernel, job.precision, leaves, bounds, n_summed)


def run_wave(
    kernel: Kernel, precision: str, leaves: list[Any], bounds: list[int], n_summed: int
) -> Results:
    n_spans, n_threads = len(bounds) - 1, get_n_threads()
    n_open = count_open(n_spans, n_threads, 8 * n_summed)
    n_workers = min(n_threads, n_open)
    frame = Frame(kernel, precision, leaves, bounds, n_workers, n_open)
    if not n_summed:
        enter(kernel, precision, frame, n_workers)
        return frame.results()

    # The spans are added in order, so it changes nothing how many are open at once.
    sums = np.zeros(n_summed)
    for first in range(0, n_spans, n_open):
        count = min(n_open, n_spans - first)
        frame.open(first, first + count)
        enter(kernel, precision, frame, n_workers)
        job, has_more = Job("float64", n_summed, 4 * count), first + count < n_spans
        run(add_spans, job, parts=frame.sums[:count], sums=sums, clears=has_more)
    return frame.results(sums)


def count_open(n_spans: int, n_threads: int, span_bytes: int) -> int:
    """Large sums have room for a few spans at a time: one or more for each thread, if it fits."""
    if n_spans * span_bytes <= WAVE_BYTES:
        return n_spans
    wanted = n_threads * max(1, WAVE_BYTES // (n_threads * span_bytes))
    return min(n_spans, wanted, max(2, MAX_OPEN_BYTES // span_bytes))


def enter(kernel: Kernel, precision: str, frame: Frame, n_workers: int) -> None:
    entry = entry_point(kernel, precision)
    if n_workers == 1:
        status = entry(frame.address, 0)
    else:
        stops = threads.run_pooled(
            lambda worker: entry(frame.address, worker), n_workers, frame.abandon
        )
        status = min(stops)
    if status != DONE:
        raise StoppedError(status)
