"""Estimators that choose a combiner by cross-validation."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._combiners.base import Classifier, Combiner, Fitted, Regressor
from .._inputs.dataset import Dataset, Scorer
from .._inputs.progress import track
from .candidates import default_candidates
from .compare import cross_validate

INTOLERANT_OF_GAPS = ("best_member", "ridge", "gaussian_templates")


class AutoBase(Combiner):
    scoring: str | None
    cv: Any
    best_: Combiner

    def fit(
        self,
        P: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        progress: bool = False,
    ) -> Self:
        """Compare the combiners, and fit the chosen one on all rows. `groups` is for `cv`."""
        with track(progress, "fit"):
            data = self._open(P, y, sample_weight, getattr(self, "classes", None))
            return self._adopt(data.schema, self._learn(data, groups))

    def _learn(self, data: Dataset, groups: Any = None) -> Fitted:
        candidates = default_candidates(data.schema)
        for name in INTOLERANT_OF_GAPS if data.reader.omit else ():
            candidates.pop(name, None)
        comparison = cross_validate(data, candidates, self.cv, self.scoring, groups)
        shared = {
            name: getattr(self, name) for name in ("classes", "nan_policy") if hasattr(self, name)
        }
        best = candidates[comparison.choice].set_params(**shared)._fit(data)
        return {"best_": best, "comparison_": comparison}

    def _scorer(self, probabilities: bool) -> Scorer:
        return self.best_._scorer(probabilities)

    def _unused(self) -> NDArray[np.bool_] | None:
        return self.best_._unused()

    def _why_no_gaps(self) -> str | None:
        return self.best_._why_no_gaps()


class AutoRegressor(Regressor, AutoBase):
    """Run `compare`, take the simplest combiner within noise of the best, and refit it.

    Parameters
    ----------
    scoring : str, optional
        A scikit-learn scoring name; by default the squared error.
    cv : int, splitter or pairs of index arrays
    nan_policy : {"raise", "omit"}
        With "omit", the best member, the ridge stack and Gaussian templates are not tried.

    Attributes
    ----------
    best_ : estimator
    comparison_ : Comparison
    """

    def __init__(
        self, scoring: str | None = None, cv: Any = 5, *, nan_policy: str = "raise"
    ) -> None:
        self.scoring = scoring
        self.cv = cv
        self.nan_policy = nan_policy


class AutoClassifier(Classifier, AutoBase):
    """`AutoRegressor` for classifiers. The default scoring is the log loss.

    Parameters
    ----------
    classes : array, optional
        The labels, in the order of unnamed columns.
    """

    def __init__(
        self,
        scoring: str | None = None,
        cv: Any = 5,
        *,
        classes: Any = None,
        nan_policy: str = "raise",
    ) -> None:
        self.scoring = scoring
        self.cv = cv
        self.classes = classes
        self.nan_policy = nan_policy
