"""How much each member counts in each row: its weight, or 0 where it is missing."""

from .language import Reals, Vecs2, minimum, splat, total, where
from .tile import GAPS, REFUSED, Rows, count_groups, load_tile


def load_weighted(rows: Rows, start: int, count: int, weights: Reals, masses: Vecs2) -> int:
    """Load a tile and fill ``masses[member, group]``. A row without any mass is refused."""
    state = load_tile(rows, start, count)
    zero = splat(0)
    lightest = splat(1)
    for group in range(count_groups(count)):
        row_mass = zero
        for member in range(rows.n_members):
            mass = splat(weights[member])
            if state == GAPS:
                mass *= rows.present[group, member]
            masses[member, group] = mass
            row_mass += mass
        lightest = minimum(lightest, row_mass)
    return REFUSED if total(where(lightest > zero, zero, splat(1))) > 0 else state
