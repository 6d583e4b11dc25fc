"""Caruana's greedy selection with replacement."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .._inputs.dataset import Dataset, Scorer
from .._inputs.faults import require_rows
from .._inputs.parameters import check_choice, check_count
from .._inputs.schema import Schema
from .._scoring.blend import blend_scorer
from .._solvers.validation import in_like_units, second_moment
from .._summaries.base import Floats, add_up
from .._summaries.counted import weighted_in_rows
from .._summaries.errors import ErrorMoments
from .._summaries.losses import candidate_losses, true_class_supports
from .._summaries.moments import Moments
from .base import Fit, Method, members_without_weight

# Given the blend so far and a newcomer's share, the loss with each member as that newcomer.
CandidateLosses = Callable[[Floats, float], Floats]

SAME_LOSS = 1e-12
KEPT_SUPPORTS = 2**24  # up to this many, the true class's supports are kept between passes


@dataclass(frozen=True, eq=False)
class GreedyFit(Fit):
    weights: Floats

    SHAPES: ClassVar = {"weights": ("L", "KL")}


@dataclass(frozen=True, eq=False)
class Greedy(Method[GreedyFit]):
    """For regressors, the loss is always the squared error."""

    n_steps: int = 25
    loss: str = "log"
    per_output: bool = False

    name = "Greedy"

    def __post_init__(self) -> None:
        check_count("n_steps", self.n_steps)
        check_choice("loss", self.loss, "log", "brier")
        check_choice("per_output", self.per_output, True, False)

    def summariser(self, schema: Schema) -> ErrorMoments | None:
        return ErrorMoments() if schema.problem.is_regression or self.loss == "brier" else None

    def solve(self, summary: Moments, schema: Schema) -> GreedyFit:
        def weights_for(matrix: Floats) -> Floats:
            return select(squared_losses(matrix), schema.n_members, self.n_steps)

        if self.per_output and schema.has_output_axis:
            return GreedyFit(np.array([weights_for(x) for x in second_moment(summary.total())]))
        errors = in_like_units(summary, schema.problem).total()
        return GreedyFit(weights_for(second_moment(errors).sum(axis=0)))

    def learn(self, data: Dataset) -> GreedyFit:
        losses = log_losses(weighted_in_rows(data))
        return GreedyFit(select(losses, data.schema.n_members, self.n_steps))

    def scorer(self, fit: GreedyFit, schema: Schema) -> Scorer:
        return blend_scorer(schema.problem, fit.weights)

    def unused(self, fit: GreedyFit) -> NDArray[np.bool_] | None:
        return members_without_weight(fit.weights)


def select(candidate_losses: CandidateLosses, n_members: int, n_steps: int) -> Floats:
    """The weights of the best prefix. Copies, whose losses never differ, share their weight."""
    counts = np.zeros(n_members)
    history, prefixes = [], []
    for step in range(1, max(n_steps, 2) + 1):  # it takes two steps to tell copies from ties
        losses = candidate_losses(counts / step, 1 / step)
        counts[first_lowest(losses)] += 1
        history.append(losses)
        prefixes.append(counts / step)
    table = np.array(history)
    best = prefixes[first_lowest(table[:n_steps].min(axis=1))]

    chosen = np.flatnonzero(best)
    gaps = np.abs(table[:, chosen, None] - table[:, None])
    copies = (gaps <= SAME_LOSS * np.abs(table[:, None])).all(axis=0)
    weights: Floats = best[chosen] @ (copies / copies.sum(axis=1, keepdims=True))
    return weights


def first_lowest(losses: Floats) -> int:
    """Rounding must not decide a tie."""
    lowest = losses.min()
    return int((losses <= lowest + SAME_LOSS * abs(lowest)).argmax())


def squared_losses(second_moment: Floats) -> CandidateLosses:
    own = np.diag(second_moment)

    def losses(weights: Floats, share: float) -> Floats:
        pull = second_moment @ weights
        result: Floats = weights @ pull + share * (2 * pull + share * own)
        return result

    return losses


def log_losses(data: Dataset) -> CandidateLosses:
    source, schema, kept = data.source, data.schema, None
    is_small = source.is_local and source.count_rows() * schema.n_members <= KEPT_SUPPORTS
    if is_small and schema.problem.is_classification:
        kept = data.reduce(true_class_supports)

    def losses(weights: Floats, share: float) -> Floats:
        of_block = functools.partial(candidate_losses, weights, share)
        sums: Floats = data.reduce(of_block) if kept is None else add_up(map(of_block, kept))
        require_rows(sums[-1])
        return sums[:-1]

    return losses
