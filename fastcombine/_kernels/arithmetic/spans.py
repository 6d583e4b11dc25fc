"""Adds up the results of a job's spans."""

from ..language import Doubles, Doubles2, kernel

STRIP = 2048  # sums that stay in the level 1 cache


@kernel
def add_spans(start: int, stop: int, parts: Doubles2, sums: Doubles, clears: bool) -> int:
    """Add each row of `parts` to `sums`, in order. Here a span is a range of columns."""
    for first in range(start, stop, STRIP):
        last = min(first + STRIP, stop)
        for part in range(parts.shape[0]):
            for at in range(first, last):
                sums[at] += parts[part, at]
            if clears:
                for at in range(first, last):
                    parts[part, at] = 0.0
    return stop
