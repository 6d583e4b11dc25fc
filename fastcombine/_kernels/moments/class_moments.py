"""Sums of each class's decision profiles, and of their squares or products."""

from ..arithmetic.gram import add_gram
from ..language import LANES, WIDE_LANES, Doubles2, Ints, Reals2, kernel
from ..primitives import fma_wide, load_wide, splat_wide, store_wide
from ..rows.output import store_rows
from ..rows.tile import Rows, count_groups, tile_rows
from ..rows.truth import FAR_HEAVIER, Truth, load_complete, load_training
from .covariance import Sums

MEANS, SQUARES, PRODUCTS = range(3)


@kernel
def class_moments(
    start: int,
    stop: int,
    rows: Rows,
    truth: Truth,
    kind: int,
    n_variables: int,
    profiles: Reals2,
    pending: Doubles2,
    n_pending: Ints,
    sums: Sums,
) -> int:
    """`sums` has one slot for each class, and its shift is one of the class's heaviest rows.

    For products, a profile is several observations of `n_variables`. They wait in `pending`,
    class by class, until there are enough for an efficient Gram matrix.
    """
    if kind != MEANS and truth.all_weights.shape[0] > 0:
        for row in range(start, stop):
            label, weight = class_of(truth, row), truth.all_weights[row]
            if weight > FAR_HEAVIER * sums.heaviest[label] and load_complete(rows, truth, row):
                sums.heaviest[label] = weight
                store_rows(rows.tile, 0, LANES, profiles, 0)
                shift_to_row(profiles, 0, sums.shift, label)
    for first in range(start, stop, tile_rows(rows)):
        count = load_training(rows, truth, first, min(first + tile_rows(rows), stop))
        if count < 0:
            return first
        for group in range(count_groups(count)):
            store_rows(rows.tile, group, LANES, profiles, 0)
            for lane in range(LANES):
                at = group * LANES + lane
                label, weight = int(truth.target[0, at]), truth.weight[at]
                if weight == 0:
                    continue
                if kind == MEANS:
                    add_row(profiles, lane, weight, sums.linear, label)
                else:
                    if sums.heaviest[label] == 0:
                        sums.heaviest[label] = weight
                        shift_to_row(profiles, lane, sums.shift, label)
                    add_deviations(profiles, lane, weight, kind, sums, label)
                if kind == PRODUCTS:
                    scale = truth.root_weight[at]
                    queue(rows, profiles, lane, scale, n_variables, pending, n_pending, sums, label)
                sums.mass[label] += weight
    if kind == PRODUCTS:
        for label in range(rows.n_outputs):
            flush(n_variables, pending, n_pending, sums, label)
    return stop


def class_of(truth: Truth, row: int) -> int:
    if truth.all_targets.shape[0] > 0:
        return int(truth.all_targets[row, 0])
    return int(truth.all_real_targets[row, 0])


def shift_to_row(profiles: Reals2, lane: int, shift: Doubles2, label: int) -> None:
    for cell in range(profiles.shape[1]):
        shift[label, cell] = profiles[lane, cell]


def add_row(profiles: Reals2, lane: int, weight: float, sums: Doubles2, slot: int) -> None:
    for cell in range(0, profiles.shape[1], WIDE_LANES):
        value = load_wide(profiles, (lane, cell))
        store_wide(sums, (slot, cell), fma_wide(value, weight, load_wide(sums, (slot, cell))))


def add_deviations(
    profiles: Reals2, lane: int, weight: float, kind: int, sums: Sums, label: int
) -> None:
    for cell in range(0, profiles.shape[1], WIDE_LANES):
        value = load_wide(profiles, (lane, cell)) - load_wide(sums.shift, (label, cell))
        store_wide(
            sums.linear,
            (label, cell),
            fma_wide(value, weight, load_wide(sums.linear, (label, cell))),
        )
        if kind == SQUARES:
            squares = load_wide(sums.products, (label, 0, cell))
            store_wide(sums.products, (label, 0, cell), fma_wide(value * value, weight, squares))


def queue(
    rows: Rows,
    profiles: Reals2,
    lane: int,
    scale: float,
    n_variables: int,
    pending: Doubles2,
    n_pending: Ints,
    sums: Sums,
    label: int,
) -> None:
    n_samples = rows.n_members * rows.n_outputs // n_variables
    top, filled = queue_of(pending, sums, label), n_pending[label]
    whole = n_samples // WIDE_LANES * WIDE_LANES
    for variable in range(n_variables):
        first = variable * n_samples
        for sample in range(0, whole, WIDE_LANES):
            values = load_wide(profiles, (lane, first + sample))
            deviations = values - load_wide(sums.shift, (label, first + sample))
            store_wide(pending, (top + variable, filled + sample), deviations * splat_wide(scale))
        for sample in range(whole, n_samples):
            cell = first + sample
            deviation = profiles[lane, cell] - sums.shift[label, cell]
            pending[top + variable, filled + sample] = deviation * scale
    n_pending[label] = filled + n_samples
    if filled + 2 * n_samples > pending.shape[1] - WIDE_LANES:
        flush(n_variables, pending, n_pending, sums, label)


def queue_of(pending: Doubles2, sums: Sums, label: int) -> int:
    """Its first row in `pending`, which may hold just one queue."""
    room = sums.products.shape[1]
    return label * room if pending.shape[0] > room else 0


def flush(n_variables: int, pending: Doubles2, n_pending: Ints, sums: Sums, label: int) -> None:
    top = queue_of(pending, sums, label)
    length = (n_pending[label] + WIDE_LANES - 1) // WIDE_LANES * WIDE_LANES
    for variable in range(n_variables):
        for sample in range(n_pending[label], length):
            pending[top + variable, sample] = 0.0
    if length > 0:
        add_gram(pending, top, n_variables, length, sums.products, label, 0, 0)
    n_pending[label] = 0
