"""The stacks that `Auto…` starts from, and what estimators that cross-validate have in common."""

from typing import Any, Self

from .._inputs.progress import track
from .._methods.model import fit_model
from .._methods.stack import Stack
from .._summaries.splits import with_groups
from .base import Classifier, Combiner, Regressor, method_of


class CrossValidated(Combiner):
    def fit(
        self,
        P: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        progress: bool = False,
    ) -> Self:
        """Tune by cross-validation, and fit on all rows. `groups` is for `cv`."""
        with track(progress, "fit"):
            data = with_groups(self._open(P, y, sample_weight), groups)
            return self._adopt(fit_model(method_of(self), data))


class TunedRegressor(Regressor, CrossValidated):
    def __init__(
        self,
        scoring: Any = None,
        cv: Any = 5,
        *,
        max_members: int | None = None,
        nan_policy: str = "raise",
    ) -> None:
        self.scoring = scoring
        self.cv = cv
        self.max_members = max_members
        self.nan_policy = nan_policy


class TunedClassifier(Classifier, CrossValidated):
    def __init__(
        self,
        scoring: Any = None,
        cv: Any = 5,
        *,
        max_members: int | None = None,
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.scoring = scoring
        self.cv = cv
        self.max_members = max_members
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy


class StackRegressor(TunedRegressor):
    """Minimum-variance weights, and a ridge correction that is kept only as far as it holds up.

    The correction is a function of how far each member lies from the blend. The parameters are
    those of `AutoRegressor`.

    Attributes
    ----------
    weights_ : ndarray of shape (L,), or (K, L) for several outputs
        Of the blend that is corrected.
    corrections_ : dict of arrays
    members_ : ndarray of shape (L,)
        Whether each member is used.
    in_logs_ : bool
        Whether it works on ``log(1 + max(p, 0))``, as it does for RMSLE.
    """

    _method_type = Stack


class StackClassifier(TunedClassifier):
    """A log pool, averaged with a greedy blend, and a decision rule if the metric judges labels.

    The parameters are those of `AutoClassifier`.

    Attributes
    ----------
    pool_ : object
        The attributes of a `LogPoolClassifier`, without their underscore, for the members in use.
    blend_weights_ : ndarray of shape (L,)
    blend_share_ : float
    members_ : ndarray of shape (L,)
        Whether each member is used.
    decision_ : object
        With `kind` and `values`. It exists only for a metric of labels.
    """

    _method_type = Stack
