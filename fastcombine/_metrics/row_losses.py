"""The losses that are means over the rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.problem import CLASSIFICATION, MULTILABEL, REGRESSION
from .._kernels.blends.greedy import LOWEST_PROBABILITY
from .._summaries.base import Floats

# From results (row, output) and the truth (row, column), the losses (row, output or 1).
RowLosses = Callable[[NDArray[Any], Floats], Any]

SCALED_ERROR = "neg_scaled_mean_squared_error"


def own_support(outputs: NDArray[Any], target: Floats) -> Any:
    return outputs[np.arange(len(target)), target[:, 0].astype(np.intp), None].astype(np.float64)


def log_losses(outputs: NDArray[Any], target: Floats) -> Any:
    return -np.log(np.maximum(own_support(outputs, target), LOWEST_PROBABILITY))


def brier_scores(outputs: NDArray[Any], target: Floats) -> Any:
    """Halved for two classes, as scikit-learn does."""
    scores = np.einsum("nc,nc->n", outputs, outputs)[:, None] - 2 * own_support(outputs, target) + 1
    return scores / 2 if outputs.shape[1] == 2 else scores


def mistakes(outputs: NDArray[Any], target: Floats) -> Any:
    return outputs.argmax(axis=1, keepdims=True) != target


def label_log_losses(outputs: NDArray[Any], target: Floats) -> Any:
    return -np.log(np.maximum(np.abs(outputs - (1 - target)), LOWEST_PROBABILITY))


def label_mistakes(outputs: NDArray[Any], target: Floats) -> Any:
    """A row is right only if all its labels are, as scikit-learn has it."""
    return ((outputs > 0.5) != target).any(axis=1, keepdims=True)


def squared_errors(outputs: NDArray[Any], target: Floats) -> Any:
    return np.square(outputs - target)


def absolute_errors(outputs: NDArray[Any], target: Floats) -> Any:
    return np.abs(outputs - target)


def squared_log_errors(outputs: NDArray[Any], target: Floats) -> Any:
    return np.square(in_logs(outputs) - np.log1p(target))


def in_logs(values: NDArray[Any]) -> Any:
    """A prediction below 0 counts as 0."""
    return np.log1p(np.maximum(values, 0))


# Means over rows, which need no memory for the predictions. Each task's first is its default.
ROW_LOSSES: dict[str, dict[str, RowLosses]] = {
    CLASSIFICATION: {
        "neg_log_loss": log_losses,
        "neg_brier_score": brier_scores,
        "accuracy": mistakes,
    },
    MULTILABEL: {
        "neg_log_loss": label_log_losses,
        "neg_brier_score": squared_errors,
        "accuracy": label_mistakes,
    },
    REGRESSION: {
        "neg_mean_squared_error": squared_errors,
        "neg_root_mean_squared_error": squared_errors,
        "neg_mean_absolute_error": absolute_errors,
        "neg_mean_squared_log_error": squared_log_errors,
        "neg_root_mean_squared_log_error": squared_log_errors,
        SCALED_ERROR: squared_errors,
    },
}
