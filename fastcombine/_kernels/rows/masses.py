"""How much each member counts in each row: its weight, or 0 where it is missing.

Where all the members that have a weight are missing, those that are present count equally.
"""

from ..language import Reals, Vecs2
from ..primitives import absolute, splat, where
from .tile import COMPLETE, GAPS, REFUSED, Rows, count_groups, load_scoring


def load_weighted(
    rows: Rows, start: int, count: int, weights: Reals, masses: Vecs2, previous: int
) -> int:
    """Load a tile and fill ``masses[member, group]``. A row without any member is refused.

    `previous` is the last tile's state, and GAPS for a span's first.
    """
    state = load_scoring(rows, start, count)
    if state == REFUSED:
        return REFUSED
    if state == GAPS or previous != COMPLETE:
        weigh_members(rows, count_groups(count), state, weights, masses)
    return state


def weigh_members(rows: Rows, n_groups: int, state: int, weights: Reals, masses: Vecs2) -> None:
    zero = splat(0)
    for group in range(n_groups):
        row_mass = zero
        for member in range(rows.n_members):
            mass = splat(weights[member])
            if state == GAPS:
                mass *= rows.present[group, member]
            masses[member, group] = mass
            row_mass += absolute(mass)
        if state == GAPS:
            for member in range(rows.n_members):
                present = rows.present[group, member]
                masses[member, group] = where(row_mass > zero, masses[member, group], present)
