"""Sorts many short lists at once, one in each lane, with a sorting network."""

from ..language import Ints2, Vecs2
from ..primitives import maximum, minimum, where

CACHED_VECTORS = 640  # most of a level 1 cache


def sort_lines(values: Vecs2, n_groups: int, network: Ints2) -> None:
    """Sort ``values[:, group]``. A few groups are the inner loop, since they are independent."""
    batch = max(CACHED_VECTORS // values.shape[0] // 4 * 4, 4)
    for first in range(0, n_groups, batch):
        last = min(first + batch, n_groups)
        for step in range(network.shape[0]):
            low, high = network[step, 0], network[step, 1]
            for group in range(first, last):
                a, b = values[low, group], values[high, group]
                values[low, group], values[high, group] = minimum(a, b), maximum(a, b)


def sort_lines_with(values: Vecs2, cargo: Vecs2, n_groups: int, network: Ints2) -> None:
    """Sort, and move `cargo` along with the values."""
    for step in range(network.shape[0]):
        low, high = network[step, 0], network[step, 1]
        for group in range(n_groups):
            a, b = values[low, group], values[high, group]
            with_a, with_b = cargo[low, group], cargo[high, group]
            values[low, group], values[high, group] = minimum(a, b), maximum(a, b)
            cargo[low, group] = where(b < a, with_b, with_a)
            cargo[high, group] = where(b < a, with_a, with_b)
