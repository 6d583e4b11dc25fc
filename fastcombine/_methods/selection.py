"""Caruana's greedy selection with replacement, for any metric."""

import functools
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.threads import for_each
from .._inputs.block import Block
from .._inputs.faults import require_rows
from .._kernels.blends.greedy import ABSOLUTE_ERROR, LOG_LOSS, SQUARED_LOG_ERROR
from .._metrics import ranking
from .._metrics.metric import Metric
from .._metrics.tuning import tune
from .._solvers.validation import second_moment
from .._summaries.base import Floats
from .._summaries.errors import ErrorMoments
from .._summaries.losses import candidate_losses, true_class_supports

# Given the blend so far and a newcomer's share, the loss with each member as that newcomer.
CandidateLosses = Callable[[Floats, float], Floats]
# Adds up what a function gives for each block.
Reducer = Callable[[Callable[[Block], Floats]], Floats]

N_STEPS = 25
SAME_LOSS = 1e-12


class UndefinedError(ValueError):
    """No member can be scored."""


def select(
    losses_of: CandidateLosses, n_members: int, n_steps: int, max_members: int | None = None
) -> Floats:
    """The weights of the best prefix. Copies, whose losses never differ, share their weight."""
    counts, limit = np.zeros(n_members), max_members or n_members
    history, prefixes, reached = [], [], []
    for step in range(1, max(n_steps, 2) + 1):  # it takes two steps to tell copies from ties
        losses = losses_of(counts / step, 1 / step)
        is_open = np.isfinite(losses) & (np.count_nonzero(counts) < limit or counts > 0)
        if not is_open.any():
            raise UndefinedError("The metric is undefined on these rows, for every member.")
        added = first_lowest(np.where(is_open, losses, np.inf))
        counts[added] += 1
        history.append(losses)
        prefixes.append(counts / step)
        reached.append(losses[added])
    table, best = np.array(history), prefixes[first_lowest(np.array(reached[:n_steps]))]

    chosen = np.flatnonzero(best)
    with np.errstate(invalid="ignore"):
        gaps = np.abs(table[:, chosen, None] - table[:, None])
    is_same = (gaps <= SAME_LOSS * np.abs(table[:, None])) & np.isfinite(gaps)
    copies = np.asarray(is_same.all(axis=0))
    copies[np.arange(len(chosen)), chosen] = True
    weights: Floats = best[chosen] @ (copies / copies.sum(axis=1, keepdims=True))
    return weights if np.count_nonzero(weights) <= limit else best


def choose_members(losses_of: CandidateLosses, n_members: int, count: int) -> NDArray[np.bool_]:
    """Those that greedy selection takes first, and then those that it would miss least."""
    weights = select(losses_of, n_members, max(N_STEPS, 2 * count), count)
    losses = np.where(weights > 0, -np.inf, losses_of(0.9 * weights, 0.1))
    return np.isin(np.arange(n_members), np.argsort(losses, kind="stable")[:count])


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


def kernel_for(metric: Metric) -> int | None:
    """The kind of loss, if a kernel sums it for every candidate in one pass."""
    if metric.is_absolute or metric.is_in_logs:
        return ABSOLUTE_ERROR if metric.is_absolute else SQUARED_LOG_ERROR
    return LOG_LOSS if metric.name == "neg_log_loss" and not metric.foreign else None


def summed_losses(kind: int, reduce: Reducer) -> CandidateLosses:
    def losses(weights: Floats, share: float) -> Floats:
        sums = reduce(functools.partial(candidate_losses, kind, weights, share))
        require_rows(sums[-1])
        return sums[:-1]

    return losses


def losses_on(rows: Block, metric: Metric) -> CandidateLosses:
    """For plain rows in memory."""
    if metric.is_squared or metric.name == "neg_brier_score":
        moments = second_moment(ErrorMoments()(rows).total())
        return squared_losses((moments / np.reshape(metric.units, (-1, 1, 1))).sum(axis=0))
    if (kind := kernel_for(metric)) is not None:
        if metric.problem.is_classification:
            (rows,) = true_class_supports(rows)
        return summed_losses(kind, lambda of_block: of_block(rows))
    if not rows.weight.all():
        rows = rows.take(np.flatnonzero(rows.weight))
    return ranking_losses(rows, metric) if metric.is_ranking else any_losses(rows, metric)


def any_losses(rows: Block, metric: Metric) -> CandidateLosses:
    members = np.ascontiguousarray(rows.arrays[0].swapaxes(0, 1))
    # Members are judged under a rule that suits their mean, since the blend will get one too.
    decision = tune(metric, members.mean(axis=0), rows, is_calibrated=False)

    def losses(weights: Floats, share: float) -> Floats:
        blend = blend_of(members, weights)
        return np.array([metric.loss_of(blend + share * x, rows, decision) for x in members])

    return losses


def ranking_losses(rows: Block, metric: Metric) -> CandidateLosses:
    """Most of the time goes into sorting, so the candidates are judged side by side."""
    sides = ranking.ranked_outputs(metric.name, metric.problem, rows.target)
    columns = {x: np.ascontiguousarray(rows.arrays[0][:, :, x].T) for x in sides}
    row_weights = None if (rows.weight == rows.weight[0]).all() else rows.weight
    n_members = rows.schema.n_members
    n_parts = n_members if rows.n_rows > 10_000 else 1

    def losses(weights: Floats, share: float) -> Floats:
        blends = {output: blend_of(members, weights) for output, members in columns.items()}
        areas = np.zeros(n_members)

        def judge_members(part: int) -> None:
            for member, (output, side) in product(range(part, n_members, n_parts), sides.items()):
                shares = share * columns[output][member]
                shares += blends[output]
                areas[member] += ranking.area(metric.name, shares, side, row_weights)

        for_each(judge_members, n_parts)
        return 1 - areas / len(sides) if sides else np.full(n_members, np.nan)

    return losses


def blend_of(members: NDArray[Any], weights: Floats) -> NDArray[Any]:
    """Member by member, so that rows with equal values get equal blends, as BLAS's need not."""
    blend: NDArray[Any] = np.zeros_like(members[0])
    for member in np.flatnonzero(weights):
        blend += float(weights[member]) * members[member]
    return blend
