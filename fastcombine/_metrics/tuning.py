"""Tunes a decision rule for a metric of labels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._summaries.base import Floats
from . import confusion
from .decision import Decision
from .metric import Metric

MAX_SEARCHED = 32  # beyond this many outputs, each has too few rows for a value of its own


class Family(NamedTuple):
    """Rules of one kind, as a function of some numbers."""

    make: Callable[[Floats], Decision]
    starts: list[Floats]  # a few rules that differ in one overall strength, the plainest first
    steps: tuple[float, ...]


def tune(
    metric: Metric, outputs: NDArray[Any], rows: Block, is_calibrated: bool
) -> Decision | None:
    """The best of a few rules, refined one value at a time.

    A rule that is tuned on the labels alone follows their noise. So calibrated probabilities take
    their place, which gives the expected metric; without them, the refinement is half believed.
    """
    if not metric.takes_decisions:
        return None
    problem = metric.problem
    truth = rows.target if problem.is_multilabel else rows.target == np.arange(problem.n_outputs)
    is_smoothed = is_calibrated and metric.is_of_confusion
    shares = np.asfortranarray(outputs, np.float64) if is_smoothed else None

    def loss_of(decision: Decision) -> float:
        if shares is None:
            loss = metric.loss_of(outputs, rows, decision)
        else:
            counts = confusion.count_shares(decision.choose(outputs), shares, rows.weight, problem)
            loss = metric.loss_of_confusion(counts)
        return loss if np.isfinite(loss) else np.inf

    priors = (rows.weight @ truth + 0.5) / (rows.weight.sum() + 1)
    rules = [search(x, loss_of, 1.0 if is_smoothed else 0.5) for x in families(metric, priors)]
    return min(rules, key=loss_of)


def families(metric: Metric, priors: Floats) -> list[Family]:
    strengths, steps = np.linspace(0, 1, 5), (1.0, 0.5, 0.25, 0.1)
    if metric.problem.is_multilabel:
        starts = [strength * np.log(priors / (1 - priors)) for strength in strengths]
        return [Family(lambda x: Decision("thresholds", 1 / (1 + np.exp(-x))), starts, steps)]

    def by_priors(logs: Floats) -> Decision:
        return Decision("priors", np.exp(logs) / np.exp(logs).sum())

    by_class = Family(by_priors, [strength * np.log(priors) for strength in strengths], steps)
    # The expected rank varies less than the true one, so the cuts close in on its mean.
    mean, halves = priors @ metric.ranks, np.arange(len(priors) - 1) + 0.5
    starts = [mean + (halves - mean) * (1 - strength * 0.6) for strength in strengths]
    by_rank = Family(lambda x: Decision("cuts", np.sort(x), metric.ranks), starts, (0.2, 0.1, 0.04))
    if metric.foreign and len(priors) > 2:
        return [by_class, by_rank]
    return [by_rank if metric.name == "quadratic_kappa" else by_class]


def search(family: Family, loss_of: Callable[[Decision], float], belief: float) -> Decision:
    start = best = min(family.starts, key=lambda values: loss_of(family.make(values)))
    least = loss_of(family.make(best))
    if len(start) > MAX_SEARCHED:
        return family.make(start)
    for step in family.steps:
        for move in np.kron(np.eye(len(start)), [[step], [-step]]):
            if (loss := loss_of(family.make(best + move))) < least - 1e-12:
                best, least = best + move, loss
    return family.make(start + belief * (best - start))
