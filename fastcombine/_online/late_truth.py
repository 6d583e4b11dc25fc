"""Matches truths that came late to the forecasts that await them."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.context import Context
from .._inputs.groups import find_groups
from .._inputs.times import check_comparable
from .._summaries.base import Floats
from .state import State


def with_truth(state: State, truth: Floats, context: Context) -> State:
    """Without any `context`, there is one value for each row that awaits its truth."""
    rows = np.flatnonzero(np.isnan(state.waiting.truth))
    if context:
        truth = matched_truth(state, rows, truth, context)
    elif len(truth) != len(rows):
        raise ValueError(
            f"{len(rows)} rows await their truth, and y has {len(truth)}. Give a value or NaN for "
            "each, or say which they are with known_at= or time=, and by=."
        )
    filled = state.waiting.truth.copy()
    filled[rows] = np.where(np.isfinite(truth), truth, np.nan)
    return replace(state, waiting=replace(state.waiting, truth=filled))


def matched_truth(state: State, rows: NDArray[np.intp], truth: Floats, context: Context) -> Floats:
    waiting, columns = state.waiting[rows], []
    for name, given in context.items():
        if name == "by":
            own, given = waiting.groups, find_groups(state.groups, given.labels)[given.codes]
        else:
            own = getattr(waiting, name)
            check_comparable(own, given, f"The earlier values of {name} and these")
        columns.append(np.append(own, given))
    keys = key_of(columns)
    wanted, offered, found = keys[: len(rows)], keys[len(rows) :], np.full(len(keys), np.nan)
    is_useful = ~np.isnan(truth) & np.isin(offered, wanted)
    offered, truth = offered[is_useful], truth[is_useful]
    found[offered] = truth
    # Forecasts that were made at different times may share a truth, but not two of one time.
    is_served = ~np.isnan(found[wanted])
    apart = key_of([wanted[is_served], waiting.time[is_served]])
    if (found[offered] != truth).any() or len(np.unique(apart)) < len(apart):
        raise ValueError(
            f"{' and '.join(context)} cannot tell which truth belongs to which row. Give time= "
            "and known_at= as well, or only y, with a value for each row of awaiting_."
        )
    return found[wanted]


def key_of(columns: list[NDArray[Any]]) -> NDArray[np.intp]:
    """A number for each distinct row of the columns."""
    keys = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        places = np.unique(column, return_inverse=True)[1]
        keys = np.unique(keys * len(keys) + places, return_inverse=True)[1]
    return keys
