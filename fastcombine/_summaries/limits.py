"""Refuses, before any row is read, a job that would take too much memory or time."""

from typing import NamedTuple

MAX_BYTES = 4 * 2**30
MAX_OPERATIONS = 5e12  # a few minutes on two cores

# Spans' sums, their merges and a solver's factors are all of the summary's size, and overlap.
COPIES = 8
TILE_ROWS = 512  # over two workers


class TooLargeError(ValueError):
    """A job would not fit in memory, or its solve would not end soon."""


class Size(NamedTuple):
    n_values: float  # in the summary
    cheaper: str  # what to use instead
    tile_cells: int = 0  # in a row of the kernel's tile


def refuse_oversized(size: Size, n_operations: float = 0, n_kept: int = 0, n_held: int = 0) -> None:
    """`n_kept` more summaries of this size, and `n_held` other bytes, stay in memory meanwhile."""
    n_bytes = 8 * ((COPIES + n_kept) * size.n_values + TILE_ROWS * size.tile_cells) + n_held
    if n_bytes > MAX_BYTES:
        raise TooLargeError(
            f"This job would take about {n_bytes / 2**30:,.1f} GiB at its peak, and the limit is "
            f"4 GiB. Use {size.cheaper}."
        )
    if n_operations > MAX_OPERATIONS:
        raise TooLargeError(
            f"Solving this job would take about {n_operations:.0e} operations, and the limit is "
            f"{MAX_OPERATIONS:.0e}. Use {size.cheaper}."
        )
