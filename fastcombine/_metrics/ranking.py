"""AUC and average precision."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.launch import run
from .._engine.spans import Job
from .._inputs.problem import Problem
from .._kernels.moments.areas import AVERAGE_PRECISION, ROC_AUC, sum_areas
from .._summaries.base import Floats
from .confusion import positive_class

NAMES = {"roc_auc": ROC_AUC, "roc_auc_ovr": ROC_AUC, "average_precision": AVERAGE_PRECISION}
NO_WEIGHTS = np.empty((0, 0))


def ranked_outputs(name: str, problem: Problem, target: Floats) -> dict[int, NDArray[np.bool_]]:
    """Each output that is judged, with its positives. One that lacks either side is not."""
    if problem.is_multilabel:
        sides = dict(enumerate(target.T == 1))
    elif problem.n_outputs == 2:
        positive = positive_class(problem) if name == "average_precision" else 1
        sides = {positive: target[:, 0] == positive}
    else:
        sides = {label: target[:, 0] == label for label in range(problem.n_outputs)}
    return {output: side for output, side in sides.items() if side.any() and not side.all()}


def mean_area(
    name: str, problem: Problem, outputs: NDArray[Any], target: Floats, weight: Floats
) -> float:
    """Each output against the rest; NaN if none can be judged."""
    weights = None if (weight == weight[0]).all() else weight
    areas = [
        area(name, np.array(outputs[:, output]), side, weights)
        for output, side in ranked_outputs(name, problem, target).items()
    ]
    return float(np.mean(areas)) if areas else float("nan")


def area(name: str, shares: NDArray[Any], is_positive: Any, weights: Floats | None) -> float:
    """`shares` are probabilities, and are overwritten."""
    if shares.dtype == np.float32 and weights is None:
        # The bits of a probability sort as it does, and leave room for its label.
        keys = np.abs(shares, out=shares).view(np.int32)
        keys <<= 1
        keys |= is_positive
        keys.sort()
    else:
        order = np.argsort(shares)
        ranks = np.cumsum(np.diff(shares[order], prepend=0) > 0, dtype=np.int32)
        keys, weights = 2 * ranks + is_positive[order], None if weights is None else weights[order]
    areas = np.empty((1, 2))
    run(
        sum_areas,
        Job("float64", 1, row_cost=0),
        keys=keys[None],
        weights=NO_WEIGHTS if weights is None else weights[None],
        areas=areas,
    )
    return float(areas[0, NAMES[name]])
