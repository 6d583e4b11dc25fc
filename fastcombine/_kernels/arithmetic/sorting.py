"""Sorts: many short lists at once, one in each lane; one list; and rows by their group."""

from ..language import Doubles, Ints, Ints2, Vecs2, kernel
from ..primitives import maximum, minimum, where

CACHED_VECTORS = 640  # most of a level 1 cache
FEW_VALUES = 32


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


@kernel
def order_by_code(start: int, stop: int, codes: Ints, starts: Ints, order: Ints) -> int:
    """A stable counting sort, which must run as one span.

    `starts` is zeros, two more than there are codes. It ends as each code's first place in `order`.
    """
    for row in range(start, stop):
        starts[codes[row] + 2] += 1
    for code in range(2, starts.shape[0]):
        starts[code] += starts[code - 1]
    for row in range(start, stop):
        order[starts[codes[row] + 1]] = row
        starts[codes[row] + 1] += 1
    return stop


def sort_values(values: Doubles, count: int) -> None:
    """Sort the first `count`: a few without a branch, and more by Shell's method."""
    if count <= FEW_VALUES:
        for place in range(1, count):
            value = values[place]
            for at in range(place, 0, -1):
                values[at], value = max(values[at - 1], value), min(values[at - 1], value)
            values[0] = value
        return
    gap = count
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for place in range(gap, count):
            value, at = values[place], place
            while at >= gap and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value
