"""The formulas of the diversity measures, from counts and moments."""

import numpy as np

from .._inputs.problem import Problem
from .._methods.clusters import correlation_of
from .._solvers.validation import in_like_units, second_moment
from .._summaries.agreement import Agreement
from .._summaries.base import Floats
from .._summaries.moments import Moments


def ratio(numerator: Floats | float, denominator: Floats | float) -> Floats:
    """NaN where the denominator is 0."""
    return np.divide(numerator, np.where(denominator == 0, np.nan, denominator))


def pairwise_measures(agreement: Agreement) -> dict[str, Floats]:
    count, both = agreement.histogram.sum(), agreement.both_right
    right = np.diag(both)
    counts = both, right[:, None] - both, right - both, count - right[:, None] - right + both
    # Fractional row weights leave rounding where a count should be exactly 0.
    noise = 0 if all((part == part.round()).all() for part in counts) else 1e-7 * count
    a, b, c, d = (np.where(part > noise, part / count, 0) for part in counts)
    association = a * d - b * c
    return {
        "q": ratio(association, a * d + b * c),
        "correlation": ratio(association, np.sqrt((a + b) * (c + d) * (a + c) * (b + d))),
        "disagreement": b + c,
        "double_fault": d,
        "kappa": ratio(2 * association, (a + b) * (b + d) + (a + c) * (c + d)),
    }


def ensemble_measures(agreement: Agreement) -> dict[str, float]:
    shares = agreement.histogram / agreement.histogram.sum()
    size = len(shares) - 1
    right = np.arange(size + 1)
    wrong = size - right
    accuracy, failing = shares @ right / size, shares[:-1].sum()
    kohavi_wolpert = shares @ (right * wrong) / size**2
    measures = {
        "kohavi_wolpert": kohavi_wolpert,
        "interrater_kappa": 1
        - ratio(size * kohavi_wolpert, (size - 1) * accuracy * (shares @ wrong / size)),
        "entropy": ratio(shares @ np.minimum(right, wrong), size // 2),
        "difficulty": shares @ (right / size - accuracy) ** 2,
        "generalized_diversity": 1
        - ratio(shares @ (wrong * (wrong - 1)), (size - 1) * (shares @ wrong)),
        "coincident_failure": ratio(shares[:-1] @ right[:-1], (size - 1) * failing)
        if failing
        else 0,
    }
    return {name: float(value) for name, value in measures.items()}


def error_correlation(errors: Moments, problem: Problem) -> Floats:
    return correlation_of(in_like_units(errors[None], problem).scatter[0].sum(axis=0))


def loss_measures(errors: Moments) -> dict[str, float]:
    products, scatter = second_moment(errors).sum(axis=0), errors.scatter.sum(axis=0)
    # Taken from the centred parts, the ambiguity is untouched by an offset that all members share.
    spread = (np.diag(scatter).mean() - scatter.mean()) / errors.count[0]
    return {
        "member_loss": float(np.diag(products).mean()),
        "ambiguity": float(max(spread, 0) + errors.mean[..., 0].var(axis=1).sum()),
        "ensemble_loss": float(products.mean()),
    }


def bias_p_values(errors: Moments) -> Floats:
    """Two-sided t-tests of each member's mean error, Bonferroni-corrected over the classes."""
    from scipy.special import stdtr

    count, bias = errors.count[0], np.abs(errors.mean[..., 0])
    if count <= 1:
        return np.ones(bias.shape[1])
    variances = np.maximum(errors.scatter.diagonal(0, 1, 2), 1e-300) / (count - 1) / count
    p_values = 2 * stdtr(count - 1, -bias / np.sqrt(np.maximum(variances, 1e-300)))
    corrected: Floats = np.minimum(p_values.min(axis=0) * len(bias), 1)
    return corrected


def mean_over_pairs(matrix: Floats) -> float:
    pairs = matrix[np.tri(len(matrix), k=-1, dtype=bool)]
    defined = pairs[~np.isnan(pairs)]
    return float(defined.mean()) if defined.size else float("nan")
