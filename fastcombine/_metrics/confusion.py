"""The metrics of a confusion matrix, as scikit-learn defines them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.problem import Problem
from .._summaries.base import Floats
from .._summaries.moments import divide

# From each class's hits, true count and chosen count.
RATES: dict[str, Any] = {
    "f1": lambda hits, true, chosen: divide(2 * hits, true + chosen),
    "jaccard": lambda hits, true, chosen: divide(hits, true + chosen - hits),
    "precision": lambda hits, true, chosen: divide(hits, chosen),
    "recall": lambda hits, true, chosen: divide(hits, true),
}
NAMES = {
    "balanced_accuracy",
    "cohen_kappa",
    "matthews_corrcoef",
    "quadratic_kappa",
    *(rate + average for rate in RATES for average in ("", "_macro", "_micro", "_weighted")),
}


def positive_class(problem: Problem) -> int:
    """Of two classes, the label 1 as in scikit-learn, and else the second."""
    return 0 if problem.is_multilabel or problem.outputs[0] == 1 else 1


def count(chosen: NDArray[Any], target: Floats, weight: Floats, problem: Problem) -> Floats:
    """(true class, chosen class); for several labels, the hits, true and chosen of each."""
    if problem.is_multilabel:
        return np.stack([weight @ (chosen * target), weight @ target, weight @ chosen])
    size = problem.n_outputs
    pairs = target[:, 0].astype(np.intp) * size + chosen
    return np.bincount(pairs, weight, size * size).reshape(size, size).astype(float)


def count_shares(chosen: NDArray[Any], shares: Floats, weight: Floats, problem: Problem) -> Floats:
    """The same, where each row's truth is a probability for each output."""
    if problem.is_multilabel:
        return count(chosen, shares, weight, problem)
    return np.array([np.bincount(chosen, x * weight, problem.n_outputs) for x in shares.T], float)


def score(name: str, counts: Floats, problem: Problem, ranks: NDArray[np.intp]) -> float:
    if problem.is_multilabel:
        hits, true, chosen = counts
    else:
        hits, true, chosen = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    rate, _, average = name.partition("_")
    if rate in RATES:
        if average == "micro":
            return float(RATES[rate](hits.sum(), true.sum(), chosen.sum()))
        rates = RATES[rate](hits, true, chosen)
        if average == "weighted":
            return float(divide(rates @ true, true.sum()))
        if average == "macro":
            return float(rates.mean() if problem.is_multilabel else rates[true + chosen > 0].mean())
        return float(rates[positive_class(problem)])
    if name == "balanced_accuracy":
        return float((hits[true > 0] / true[true > 0]).mean())

    total = true.sum()
    if name == "matthews_corrcoef":
        spread = max((total**2 - true @ true) * (total**2 - chosen @ chosen), 0)
        return float(divide(hits.sum() * total - true @ chosen, np.sqrt(spread)))
    gaps = ranks[:, None] - ranks
    costs = gaps**2 if name == "quadratic_kappa" else gaps != 0
    by_chance = true @ costs @ chosen / total
    return float(1 - (costs * counts).sum() / by_chance) if by_chance else float("nan")
