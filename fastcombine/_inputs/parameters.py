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


def as_cluster_counts(n_clusters: Any) -> tuple[int, ...]:
    """A number of clusters, or a falling sequence with one for each level."""
    levels = tuple(n_clusters) if np.ndim(n_clusters) == 1 else (n_clusters,)
    for count in levels:
        check_count("n_clusters", count)
    if not levels or list(levels) != sorted(levels, reverse=True):
        raise ValueError(f"n_clusters must fall from one level to the next; got {n_clusters!r}.")
    return tuple(map(int, levels))


def as_quantile_levels(levels: Any) -> tuple[float, ...]:
    values = np.asarray(levels)
    is_list = values.ndim == 1 and values.size and values.dtype.kind == "f"
    if not is_list or not 0 < values.min() <= values.max() < 1:
        raise ValueError(f"levels must be a list of numbers between 0 and 1; got {levels!r}.")
    for at in np.flatnonzero(np.diff(values) <= 0)[:1]:
        raise ValueError(f"levels must rise, but {values[at + 1]:g} follows {values[at]:g}.")
    return tuple(values.tolist())


def check_half_life(half_life: Any) -> None:
    if half_life is not None and not (isinstance(half_life, Real) and float(half_life) > 0):
        raise ValueError(
            f"half_life must be a positive number of rows, or None; got {half_life!r}."
        )


def check_trim(trim: Any) -> None:
    if not isinstance(trim, Real) or not 0 <= float(trim) < 0.5:
        raise ValueError(f"trim must be at least 0 and below 0.5; got {trim!r}.")


def in_order(values: Any, titles: list[Any], are_names: bool, subject: str) -> Any:
    """Values in the order of `titles`, if they carry names of their own that can be matched.

    Where the titles are mere positions, a series whose index is anything else goes by position.
    """
    if not hasattr(values, "keys"):
        return values
    by_name, texts = {str(name): value for name, value in values.items()}, list(map(str, titles))
    odd = set(by_name) ^ set(texts)
    is_counted = list(by_name) == list(map(str, range(len(texts))))
    if odd and not isinstance(values, Mapping) and (is_counted or not are_names):
        return values
    if odd or len(values.keys()) != len(texts):
        at_fault = f"only one has {min(odd)!r}" if odd else "a name is repeated"
        raise ValueError(f"{subject}; {at_fault}.")
    return [by_name[text] for text in texts]


def as_member_weights(weights: Any, titles: list[str], are_names: bool) -> NDArray[np.float64]:
    """Weights in the members' order. Named weights are matched to named members."""
    weights = in_order(weights, titles, are_names, "weights and P must name the same members")
    values = np.array(weights, np.float64)
    if isinstance(weights, np.ma.MaskedArray) and weights.mask.any():
        raise ValueError("weights must not be masked: give a member weight 0 to leave it out.")
    if values.shape != (len(titles),):
        raise ValueError(f"weights must hold one number for each of the {len(titles)} members.")
    if not values.min() >= 0 or not 0 < values.sum() < np.inf:
        raise ValueError("weights must be finite and not negative, with a finite sum above 0.")
    return values
