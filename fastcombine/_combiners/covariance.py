"""The covariance of the members' errors, as a streaming statistic."""

from typing import Any, Self

from .._inputs.dataset import Dataset, omits, open_source
from .._inputs.infer import infer_schema
from .._inputs.progress import track
from .._inputs.reader import Reader
from .._inputs.schema import Schema
from .._solvers.validation import second_moment
from .._summaries.base import Floats
from .._summaries.errors import ErrorMoments
from .._summaries.moments import Moments


class ErrorCovariance:
    """Mergeable moments of the errors, target minus output.

    Numbers shaped (n, L) give one L × L matrix. Profiles shaped (n, L, C) give one for each class,
    whose target is 1 on the rows of that class and 0 elsewhere.

    Parameters
    ----------
    classes : array, optional
        For profiles: the labels, in the order of unnamed columns.
    nan_policy : {"raise", "omit"}
        With "omit", incomplete rows are skipped.

    Examples
    --------
    >>> stats = ErrorCovariance().update([[1.0, 0.0], [2.0, 4.0]], [1.0, 3.0])
    >>> stats.covariance()
    array([[ 0.5, -1. ],
           [-1. ,  2. ]])
    """

    def __init__(self, *, classes: Any = None, nan_policy: str = "raise") -> None:
        self.classes = classes
        self.nan_policy = nan_policy
        self._schema: Schema | None = None
        self._summary: Moments | None = None

    def update(
        self, P: Any, y: Any = None, sample_weight: Any = None, *, progress: bool = False
    ) -> Self:
        """Add a batch of rows, and return this object."""
        source = open_source(P, y, sample_weight)
        if source.first.y is None:
            raise ValueError("Errors need the truth: pass y.")
        task = "classification" if source.first.table.has_class_axis else "regression"
        schema = self._schema or infer_schema(source, task, self.classes)
        summariser = ErrorMoments()
        summariser.check_size(schema)
        with track(progress, "covariance"):
            moments = Dataset(source, Reader(schema, omits(self.nan_policy))).reduce(summariser)
        return self._add(schema, moments[0])

    def merge(self, other: "ErrorCovariance") -> Self:
        """Add the rows that another object has seen, and return this one."""
        if not isinstance(other, ErrorCovariance):
            raise TypeError(f"Cannot merge a {type(other).__name__} into an ErrorCovariance.")
        return (
            self._add(other._schema, other._summary) if other._schema and other._summary else self
        )

    def _add(self, schema: Schema, moments: Moments) -> Self:
        if self._schema and self._summary:
            self._schema.check_same(schema)
            schema, moments = self._schema, self._summary + moments
        self._schema, self._summary = schema, moments
        return self

    def _moments(self, more_than: float = 0) -> Moments:
        if self._summary is None or self.count <= more_than:
            raise ValueError(
                f"This needs more than {more_than:g} rows, and {self.count:g} were counted."
            )
        return self._summary[0] if len(self._summary.count) == 1 else self._summary

    @property
    def count(self) -> float:
        """The total weight of the rows."""
        return 0.0 if self._summary is None else float(self._summary.count[0])

    @property
    def mean(self) -> Floats:
        """The mean error, shaped (L,) or (C, L)."""
        return self._moments().mean[..., 0].copy()

    def covariance(self, ddof: float = 1) -> Floats:
        """The centred covariance, with the divisor ``count - ddof``."""
        return self._moments(max(ddof, 0)).scatter / (self.count - ddof)

    def second_moment(self) -> Floats:
        """The mean product of the errors, not centred."""
        return second_moment(self._moments())


def error_covariance(
    P: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    classes: Any = None,
    nan_policy: str = "raise",
    progress: bool = False,
) -> Floats:
    """Return the covariance of the errors, (L, L) or (C, L, L). See `ErrorCovariance`."""
    stats = ErrorCovariance(classes=classes, nan_policy=nan_policy)
    return stats.update(P, y, sample_weight, progress=progress).covariance()
