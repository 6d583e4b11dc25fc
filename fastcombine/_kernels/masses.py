"""How much each member counts in each row: its weight, or 0 where it is missing."""

from .language import Reals, Vecs2, splat, total, where
from .tile import COMPLETE, GAPS, REFUSED, Rows, count_groups, load_tile


def load_weighted(
    rows: Rows, start: int, count: int, weights: Reals, masses: Vecs2, previous: int
) -> int:
    """Load a tile and fill ``masses[member, group]``. A row without any mass is refused.

    `previous` is the last tile's state, and GAPS for a span's first.
    """
    state = load_tile(rows, start, count)
    if state == REFUSED or (state == COMPLETE and previous == COMPLETE):
        return state
    zero = splat(0)
    n_empty = zero
    for group in range(count_groups(count)):
        row_mass = zero
        for member in range(rows.n_members):
            mass = splat(weights[member])
            if state == GAPS:
                mass *= rows.present[group, member]
            masses[member, group] = mass
            row_mass += mass
        n_empty += where(row_mass > zero, zero, splat(1))
    return REFUSED if total(n_empty) > 0 else state
