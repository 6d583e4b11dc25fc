"""A trained product of the members' probabilities."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from .._inputs.dataset import Dataset, Scorer
from .._inputs.parameters import check_choice, check_number, is_cv
from .._inputs.problem import CLASSIFICATION, MULTILABEL
from .._inputs.schema import Schema
from .._scoring.alone import gaps_by_output
from .._scoring.log_pool import Terms
from .._solvers.quasi_newton import Minimum
from .._solvers.validation import N_FOLDS
from .._summaries.base import Floats
from .._summaries.folded import fold
from .base import Fit, Method
from .pool_path import PoolPath, refuse_oversized_pool


@dataclass(frozen=True, eq=False)
class LogPoolFit(Fit):
    weights: Floats
    linear_weights: Floats
    consensus_weight: float
    intercept: Floats
    n_iter: int
    class_weights: Floats | None = None
    log_mixing: Floats | None = None
    linear_mixing: Floats | None = None
    alpha: float | None = None

    SHAPES: ClassVar = {
        "weights": ("L",),
        "linear_weights": ("L",),
        "consensus_weight": ("",),
        "intercept": ("K",),
        "class_weights": ("KL",),
        "log_mixing": ("KK",),
        "linear_mixing": ("KK",),
    }

    @classmethod
    def of(cls, terms: Terms, minimum: Minimum, alpha: float) -> "LogPoolFit":
        logs, linear, consensus, intercept, own, mixing = (minimum.point[x] for x in terms.parts)
        fit = cls(logs, linear, consensus[0], intercept, minimum.n_steps, alpha=alpha)
        if terms.has_deviations:
            fit = replace(fit, class_weights=own.reshape(terms.n_outputs, -1))
        if terms.has_mixing:
            of_logs, of_means = np.hsplit(mixing.reshape(terms.n_outputs, -1), 2)
            fit = replace(fit, log_mixing=of_logs, linear_mixing=of_means)
        return fit

    def check(self, schema: Schema) -> None:
        super().check(schema)
        n_mixings = (self.log_mixing is not None) + (self.linear_mixing is not None)
        if n_mixings not in ((0, 2) if schema.problem.is_classification else (0,)):
            raise ValueError(
                "Only classes have log_mixing_ and linear_mixing_, and both or neither."
            )

    def scorer_of(self, outputs: slice) -> Scorer:
        intercept, own = self.intercept[outputs], []
        if self.class_weights is not None:
            own.append(self.class_weights[outputs].ravel())
        if self.log_mixing is not None and self.linear_mixing is not None:
            own.append(np.hstack([self.log_mixing, self.linear_mixing]).ravel())
        has_own = self.class_weights is not None, self.log_mixing is not None
        parts = [
            self.weights,
            self.linear_weights,
            np.ravel(self.consensus_weight),
            intercept,
            *own,
        ]
        return partial(
            Terms(len(self.weights), len(intercept), *has_own).score, np.concatenate(parts)
        )


@dataclass(frozen=True, eq=False)
class LogPool(Method[LogPoolFit]):
    alpha: float | str = 20.0
    per_output: bool = True

    name = "LogPool"
    tasks = (CLASSIFICATION, MULTILABEL)

    def __post_init__(self) -> None:
        if not is_cv(self.alpha):
            check_number("alpha, unless it is 'cv',", self.alpha, 0)
        check_choice("per_class", self.per_output, True, False)

    def learn(self, data: Dataset) -> LogPoolFit:
        refuse_oversized_pool(data.schema)
        path = PoolPath(fold(data, N_FOLDS if is_cv(self.alpha) else []), self.per_output)
        if not is_cv(self.alpha):
            return LogPoolFit.of(path.terms, path.fit_all(float(self.alpha)), float(self.alpha))
        best = path.best(path.trials())
        return LogPoolFit.of(path.terms, path.fit_all(best.alpha, best.whole), best.alpha)

    def scorer(self, fit: LogPoolFit, schema: Schema) -> Scorer:
        together = fit.scorer_of(slice(None))
        return gaps_by_output(schema.problem, together, lambda at: fit.scorer_of(slice(at, at + 1)))
