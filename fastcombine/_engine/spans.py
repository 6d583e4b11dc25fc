"""Cuts a job into spans of rows, from its shape alone.

Results are merged in the order of the spans, so the number of threads never changes a bit of them.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

# Costs are in units of about 0.2 ns, the time to load one value.
MIN_SPAN_COST = 2**20  # repays waking a thread
MAX_SPAN_COST = 2**26  # keeps a wave short enough for Ctrl-C to answer
SUMMED_COST = 96  # the work that repays adding one value of a span to the job's sums
KEPT_COST = 1024  # the same for a value that NumPy merges
WAVE_SPANS = 64
WAVE_BYTES = 2**25


class Job(NamedTuple):
    precision: str
    n_rows: int
    row_cost: float
    granule: int = 1  # a span is a whole number of so many rows


def count_spans(n_granules: int, cost: float, merge_cost: float) -> int:
    """`merge_cost` is the least work for which a span's results are worth merging."""
    if cost <= MIN_SPAN_COST:
        return min(1, n_granules)
    span_cost = min(max(cost / WAVE_SPANS, MIN_SPAN_COST), MAX_SPAN_COST)
    span_cost = max(span_cost, merge_cost)
    # An even number keeps two threads busy to the end.
    return min(2 * math.ceil(cost / span_cost / 2), n_granules)


def waves_of(job: Job, n_summed: int = 0, n_kept: int = 0) -> Iterator[list[int]]:
    """The rows that bound each wave's spans, given the number of values in a span's results."""
    n_granules = -(-job.n_rows // job.granule)
    merge_cost = n_summed * SUMMED_COST + n_kept * KEPT_COST
    n_spans = count_spans(n_granules, job.n_rows * job.row_cost, merge_cost)
    wave_spans = 2 * max(1, min(WAVE_SPANS, WAVE_BYTES // (8 * n_kept + 1)) // 2)
    for first in range(0, n_spans, wave_spans):
        spans = range(first, min(first + wave_spans, n_spans) + 1)
        yield [min(span * n_granules // n_spans * job.granule, job.n_rows) for span in spans]
