"""Pools each group's moments toward the overall ones, by as many rows as serve best."""

from collections.abc import Callable

import numpy as np

from .._summaries.base import Floats
from .._summaries.moments import Moments, divide
from .simplex import quadratic_form

AMOUNTS = np.append(2.0 ** np.arange(13), np.inf)  # in rows
MAX_TRIED_GROUPS, MAX_TRIED_VALUES = 512, 2**20


def pooled(groups: Moments, overall: Moments, amount: float) -> Moments:
    """Each group's moments, with `amount` more rows that are like the average one."""
    if amount == np.inf:
        return overall[None][np.zeros(len(groups.count), np.intp)]
    count, gap = groups.count + amount, overall.mean - groups.mean
    share = (amount / count)[..., None, None]
    scatter = groups.scatter + overall.scatter * (amount / overall.count)[..., None, None]
    weighted = gap * (share * groups.count[..., None, None])
    is_diagonal = scatter.shape[-2] == 1
    scatter += (weighted.swapaxes(-1, -2) if is_diagonal else weighted) * gap.swapaxes(-1, -2)
    return Moments(count, groups.mean + share * gap, scatter)


def choose_amount(
    groups: Moments, overall: Moments, weights_for: Callable[[Moments], Floats], center: bool
) -> float:
    """By generalised cross-validation, which estimates the leave-one-out loss from the moments.

    It deals no rows to folds, so the choice does not depend on their order.
    """
    n_tried = min(MAX_TRIED_GROUPS, max(MAX_TRIED_VALUES // overall.scatter.size, 16))
    if len(groups.count) > n_tried:
        groups = groups[np.linspace(0, len(groups.count) - 1, n_tried).astype(np.intp)]
    losses = []
    for amount in AMOUNTS:
        moments = pooled(groups, overall, amount)
        weights = weights_for(moments)
        bias = (weights * (groups.mean - center * moments.mean)[..., 0]).sum(axis=-1)
        fitted = quadratic_form(weights, groups.scatter) + groups.count * bias**2
        leverage = mean_leverage(n_free(weights, groups) + center, groups.count, amount)
        losses.append((fitted / (1 - leverage) ** 2).sum(axis=0))
    # Each output has one say, whatever its units. Of equal losses, the most pooling wins.
    relative = divide(np.array(losses), losses[-1]).sum(axis=1)
    return float(AMOUNTS[relative <= relative.min() * (1 + 1e-9)][-1])


def n_free(weights: Floats, groups: Moments) -> Floats:
    """How many parameters the weights amount to, for each output."""
    if groups.scatter.shape[-2] == 1:  # each variance is estimated on its own
        free = 2 * (1 - (weights**2).sum(axis=-1))
    else:
        free = np.count_nonzero(weights, axis=-1) - 1
    return np.asarray(free * weights.shape[1] / groups.count.shape[1])


def mean_leverage(n_parameters: Floats, n_rows: Floats, amount: float) -> Floats:
    """That of a ridge regression whose penalty is worth `amount` rows.

    Its degrees of freedom d solve ``d = p (n - d) / (n - d + amount)``.
    """
    total = n_rows + amount + n_parameters
    return np.asarray(2 * n_parameters / (total + np.sqrt(total**2 - 4 * n_parameters * n_rows)))
