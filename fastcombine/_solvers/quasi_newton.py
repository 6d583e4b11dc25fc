"""Minimises a smooth convex function by L-BFGS, starting from a good inverse Hessian."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._summaries.base import Floats

MAX_STEPS = 200
REFRESH_STEPS = 12


class Evaluation(NamedTuple):
    value: float
    gradient: Floats
    curvatures: Floats  # whatever a new Hessian needs of this point


class Minimum(NamedTuple):
    point: Floats
    inverse: Floats  # the last inverse Hessian that was taken
    n_steps: int
    converged: bool


def minimise(
    evaluate: Callable[[Floats], Evaluation],
    point: Floats,
    inverse: Floats | None,
    invert_at: Callable[[Floats, Floats], Floats] | None,
    tolerance: float = 0.0,
    refresh_gain: float = 0.1,
    max_steps: int = MAX_STEPS,
) -> Minimum:
    """Stop once a step promises less than `tolerance`, or than rounding.

    `invert_at` takes the Hessian afresh: after many steps, or after one that gains `refresh_gain`
    of the value.
    """
    here, is_stale = evaluate(point), inverse is None
    history: list[tuple[Floats, Floats]] = []
    for n_steps in range(max_steps + 1):
        if is_stale and invert_at is not None:
            inverse, history = invert_at(point, here.curvatures), []
        assert inverse is not None
        step = -times_inverse(inverse, history, here.gradient)
        gain = float(-here.gradient @ step)
        converged = gain <= max(tolerance, 1e-9 * here.value + 1e-9)
        step /= max(1, np.abs(step).max() / 10)
        if converged or n_steps == max_steps:
            break
        for _ in range(30):
            there = evaluate(point + step)
            if there.value <= here.value * (1 + 1e-6) + 1e-4 * here.gradient @ step:  # for float32
                break
            step /= 3
        if (change := there.gradient - here.gradient) @ step > 0:
            history.append((step, change))
        is_stale = gain > refresh_gain * here.value or n_steps % REFRESH_STEPS == REFRESH_STEPS - 1
        point, here = point + step, there
    assert inverse is not None
    return Minimum(point + step if converged else point, inverse, n_steps, converged)


def times_inverse(inverse: Floats, history: list[tuple[Floats, Floats]], vector: Floats) -> Floats:
    """The two-loop recursion, over each earlier step and the change of the gradient in it."""
    shares = []
    for step, change in reversed(history):
        shares.append(step @ vector / (step @ change))
        vector = vector - shares[-1] * change
    vector = inverse @ vector
    for (step, change), share in zip(history, reversed(shares), strict=True):
        vector += (share - change @ vector / (step @ change)) * step
    return vector
