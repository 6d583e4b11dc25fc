"""What all summaries have in common.

A summary is immutable and has a `total_weight`. Adding two gives the summary of the first one's
rows followed by the second's.
"""

import functools
import operator
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.schema import Schema

Floats = NDArray[np.float64]

MAX_SUMMARY_BYTES = 4 * 2**30


class Summariser(Protocol):
    """A hashable description of a summary, which makes one from a block."""

    def check_size(self, schema: Schema) -> None: ...
    def __call__(self, block: Block) -> Any: ...


class TooLargeError(ValueError):
    """A summary would not fit in memory."""


class NoRowsError(ValueError):
    """No row counted."""


def refuse_oversized(n_values: int, cheaper: str) -> None:
    if 8 * n_values > MAX_SUMMARY_BYTES:
        raise TooLargeError(
            f"This job's summary would take {8 * n_values / 2**30:,.1f} GiB, and the limit is "
            f"4 GiB. Use {cheaper}."
        )


def require_rows(total_weight: float) -> None:
    if not total_weight > 0:
        raise NoRowsError(
            "There is nothing to fit: no row is complete and has a weight above zero."
        )


def add_up(parts: Iterable[Any]) -> Any:
    return functools.reduce(operator.add, parts)


def sum_spans(waves: Iterable[list[Floats]]) -> list[Floats]:
    """Add up a kernel's partial results, in row order."""
    totals = ([partial.sum(axis=0) for partial in wave] for wave in waves)
    return functools.reduce(lambda a, b: list(map(operator.iadd, a, b)), totals)


def padded(size: int, multiple: int = 4) -> int:
    return -(-size // multiple) * multiple
