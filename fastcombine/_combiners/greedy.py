"""Blends chosen by greedy selection with replacement."""

import functools
from typing import Any

from sklearn.utils.metaestimators import available_if

from .._inputs.dataset import Dataset
from .._inputs.parameters import check_choice, check_count
from .._inputs.schema import Schema
from .._solvers.greedy import CandidateLosses, select, squared_losses
from .._solvers.validation import second_moment
from .._summaries.base import Floats, add_up, require_rows
from .._summaries.errors import ErrorMoments
from .._summaries.losses import candidate_losses, true_class_supports
from .._summaries.moments import Moments
from .base import Classifier, Fitted, Regressor
from .one_pass import OnePass
from .weighted import Weighted

# Up to this many, the true class's supports are kept between passes.
KEPT_SUPPORTS = 2**24


class GreedyBase(OnePass, Weighted):
    n_steps: int

    def _check_parameters(self) -> None:
        check_count("n_steps", self.n_steps)

    def _summariser(self) -> ErrorMoments:
        return ErrorMoments()

    def _solve(self, summary: Moments, schema: Schema) -> Fitted:
        losses = squared_losses(second_moment(summary.total()).sum(axis=0))
        return {"weights_": select(losses, schema.n_members, self.n_steps)}


class GreedyRegressor(Regressor, GreedyBase):
    """Add, step by step, the member that lowers the mean's squared error most.

    This is the ensemble selection of Caruana and others (2004). The best prefix is kept.

    Parameters
    ----------
    n_steps : int
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    weights_ : ndarray of shape (L,)
    """

    def __init__(self, n_steps: int = 25, *, nan_policy: str = "raise") -> None:
        self.n_steps = n_steps
        self.nan_policy = nan_policy


class GreedyClassifier(Classifier, GreedyBase):
    """Add, step by step, the member that lowers the mean's loss most.

    Parameters
    ----------
    n_steps : int
    loss : {"log", "brier"}
        The log loss takes a pass for each step, so it has no `partial_fit` or `merge`.
    classes : array, optional
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    weights_ : ndarray of shape (L,)
    """

    def __init__(
        self,
        n_steps: int = 25,
        *,
        loss: str = "log",
        classes: Any = None,
        nan_policy: str = "raise",
    ) -> None:
        self.n_steps = n_steps
        self.loss = loss
        self.classes = classes
        self.nan_policy = nan_policy

    def _is_one_pass(self) -> bool:
        return self.loss == "brier"

    partial_fit = available_if(_is_one_pass)(OnePass.partial_fit)
    merge = available_if(_is_one_pass)(OnePass.merge)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("loss", self.loss, "log", "brier")

    def _learn(self, data: Dataset) -> Fitted:
        if self._is_one_pass():
            return super()._learn(data)
        return {"weights_": select(log_losses(data), data.schema.n_members, self.n_steps)}


def log_losses(data: Dataset) -> CandidateLosses:
    kept = None
    if data.source.is_local and data.source.count_rows() * data.schema.n_members <= KEPT_SUPPORTS:
        kept = data.reduce(true_class_supports)

    def losses(weights: Floats, share: float) -> Floats:
        of_block = functools.partial(candidate_losses, weights, share)
        sums: Floats = data.reduce(of_block) if kept is None else add_up(map(of_block, kept))
        require_rows(sums[-1])
        return sums[:-1]

    return losses
