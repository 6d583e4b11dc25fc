"""Turns values of any type into floats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import is_missing
from .block import NOTHING, READABLE


def as_floats(
    values: NDArray[Any],
    readable: tuple[np.dtype[Any], ...],
    name: str,
    weight: NDArray[np.float64] = NOTHING,
) -> NDArray[Any]:
    """As they are if `readable`, and else as its first type. Rows of weight 0 may hold anything."""
    if values.dtype in readable:
        return values
    if values.dtype.kind not in "fiubO":
        raise ValueError(f"{name} must hold real numbers, not {values.dtype}.")
    try:
        return values.astype(readable[0])
    except (TypeError, ValueError):
        values = np.where(np.frompyfunc(is_missing, 1, 1)(values).astype(bool), np.nan, values)
        if weight.size:
            values[weight == 0] = np.nan
    try:
        return values.astype(readable[0])
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold real numbers: {error}") from None


def as_doubles(values: NDArray[Any], name: str) -> NDArray[np.float64]:
    return as_floats(values, READABLE["float64"][:1], name)
