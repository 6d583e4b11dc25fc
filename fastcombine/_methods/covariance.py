"""The covariance of the members' errors, as a streaming statistic."""

from dataclasses import dataclass, field
from typing import Any, Self

from .._inputs.dataset import open_source, open_training
from .._inputs.parameters import check_half_life
from .._inputs.problem import CLASSIFICATION, REGRESSION
from .._inputs.progress import track
from .._inputs.schema import Schema
from .._solvers.validation import second_moment
from .._summaries.base import Floats
from .._summaries.counted import Counted, count
from .._summaries.errors import ErrorMoments
from .._summaries.limits import refuse_oversized
from .._summaries.moments import Moments


@dataclass(eq=False, repr=False, kw_only=True)
class ErrorCovariance:
    """Mergeable moments of the errors, target minus output.

    Numbers shaped (n, L) give one L × L matrix. Profiles shaped (n, L, C) give one for each class,
    whose target is 1 on the rows of that class and 0 elsewhere. With `y` shaped (n, K), there is
    one for each number or label.

    Parameters
    ----------
    half_life : float, optional
        A row's weight halves for every so many rows that follow it. `merge` takes the other's rows
        as the later ones.
    classes : array, optional
        For profiles: the labels, in the order of unnamed columns.
    task : {"regression", "classification", "multilabel"}, optional
        By default, classification for profiles with one label a row, and else regression.
    nan_policy : {"raise", "omit"}
        With "omit", incomplete rows are skipped.

    Examples
    --------
    >>> stats = ErrorCovariance().update([[1.0, 0.0], [2.0, 4.0]], [1.0, 3.0])
    >>> stats.covariance()
    array([[ 0.5, -1. ],
           [-1. ,  2. ]])
    """

    half_life: float | None = None
    classes: Any = None
    task: str | None = None
    nan_policy: str = "raise"
    _schema: Schema | None = field(default=None, init=False)
    _summary: Counted[Moments] | None = field(default=None, init=False)

    def update(
        self, P: Any, y: Any = None, sample_weight: Any = None, *, progress: bool = False
    ) -> Self:
        """Add a batch of rows, and return this object."""
        check_half_life(self.half_life)
        source = open_source(P, y, sample_weight)
        table, truth = source.first.table, source.first.y
        if truth is None:
            raise ValueError("Errors need the truth: pass y.")
        has_classes = table.has_output_axis and not truth.has_output_axis
        task = self.task or (CLASSIFICATION if has_classes else REGRESSION)
        data = open_training(source, self.nan_policy, task, self.classes, schema=self._schema)
        refuse_oversized(ErrorMoments().size(data.schema))
        with track(progress, "covariance"):
            return self._add(data.schema, count(data, ErrorMoments(), self.half_life))

    def merge(self, other: "ErrorCovariance") -> Self:
        """Add the rows that another object has seen, and return this one."""
        if not isinstance(other, ErrorCovariance):
            raise TypeError(f"Cannot merge a {type(other).__name__} into an ErrorCovariance.")
        if self.half_life != other.half_life:
            raise ValueError("Cannot merge: give both the same half_life.")
        if other._schema and other._summary:
            self._add(other._schema, other._summary)
        return self

    def _add(self, schema: Schema, counted: Counted[Moments]) -> Self:
        if self._schema and self._summary:
            self._schema.check_same(schema)
            schema, counted = self._schema, self._summary + counted
        self._schema, self._summary = schema, counted
        return self

    def _moments(self, more_than: float = 0) -> Moments:
        moments = self._summary.in_rows() if self._summary else None
        n_rows = moments.total_weight if moments else 0
        if moments is None or self._schema is None or n_rows <= more_than:
            raise ValueError(
                f"This needs more than {more_than:g} rows, and {n_rows:g} were counted."
            )
        return moments[0] if self._schema.has_output_axis else moments[0, 0]

    @property
    def count(self) -> float:
        """The total weight of the rows."""
        return 0.0 if self._summary is None else self._summary.total_weight

    @property
    def mean(self) -> Floats:
        """The mean error, shaped (L,) or (outputs, L)."""
        return self._moments().mean[..., 0].copy()

    def covariance(self, ddof: float = 1) -> Floats:
        """The centred covariance, whose divisor is the number of rows less `ddof`."""
        moments = self._moments(max(ddof, 0))
        covariance: Floats = moments.scatter / (moments.count.flat[0] - ddof)
        return covariance

    def second_moment(self) -> Floats:
        """The mean product of the errors, not centred."""
        return second_moment(self._moments())


def error_covariance(
    P: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    classes: Any = None,
    task: str | None = None,
    nan_policy: str = "raise",
    progress: bool = False,
) -> Floats:
    """Return the covariance of the errors, (L, L) or (outputs, L, L). See `ErrorCovariance`."""
    stats = ErrorCovariance(classes=classes, task=task, nan_policy=nan_policy)
    return stats.update(P, y, sample_weight, progress=progress).covariance()
