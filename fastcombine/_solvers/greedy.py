"""Caruana's greedy selection with replacement."""

from collections.abc import Callable

import numpy as np

from .._summaries.base import Floats

# Given the blend so far and a newcomer's share, the loss with each member as that newcomer.
CandidateLosses = Callable[[Floats, float], Floats]

SAME_LOSS = 1e-12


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
