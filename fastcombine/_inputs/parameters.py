"""Checks on the small arguments that users pass."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_cv(value: Any) -> bool:
    return isinstance(value, str) and value == "cv"


def check_choice(name: str, value: Any, *choices: Any) -> None:
    if not isinstance(value, str | bool | np.bool_ | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_number(name: str, value: Any, low: float, high: float = np.inf) -> None:
    if (
        not isinstance(value, Real)
        or not low <= float(value) <= high
        or not np.isfinite(float(value))
    ):
        raise ValueError(f"{name} must be a finite number from {low} to {high}; got {value!r}.")


def check_count(name: str, value: Any) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise ValueError(f"{name} must be a positive integer; got {value!r}.")


def as_levels(n_clusters: Any) -> tuple[int, ...]:
    """A number of clusters, or a falling sequence with one for each level."""
    levels = tuple(n_clusters) if np.ndim(n_clusters) == 1 else (n_clusters,)
    for count in levels:
        check_count("n_clusters", count)
    if not levels or list(levels) != sorted(levels, reverse=True):
        raise ValueError(f"n_clusters must fall from one level to the next; got {n_clusters!r}.")
    return tuple(map(int, levels))


def check_trim(trim: Any) -> None:
    if not isinstance(trim, Real) or not 0 <= float(trim) < 0.5:
        raise ValueError(f"trim must be at least 0 and below 0.5; got {trim!r}.")


def as_member_weights(
    weights: Any, names: tuple[str, ...] | None, n_members: int
) -> NDArray[np.float64]:
    """Weights in the members' order. Named weights are matched to named members."""
    if hasattr(weights, "keys") and (names or isinstance(weights, Mapping)):
        by_name = {str(name): weight for name, weight in weights.items()}
        titles = names or tuple(map(str, range(n_members)))
        if odd := set(by_name) ^ set(titles):
            raise ValueError(
                f"weights and P must name the same members; only one has {min(odd)!r}."
            )
        weights = [by_name[title] for title in titles]
    values = np.array(weights, np.float64)
    if values.shape != (n_members,):
        raise ValueError(f"weights must hold one number for each of the {n_members} members.")
    if not values.min() >= 0 or not 0 < values.sum() < np.inf:
        raise ValueError("weights must be finite, not negative, and not all 0.")
    return values
