"""The public k-means call."""

from typing import Any, NamedTuple

import numpy as np

from .._inputs.dataset import Dataset, open_source
from .._inputs.faults import require_rows
from .._inputs.matching import places_of
from .._inputs.parameters import check_count, check_number
from .._inputs.problem import REGRESSION, Problem
from .._inputs.progress import track
from .._inputs.reader import Reader
from .._inputs.schema import Schema
from .._inputs.table import as_table
from .._summaries.base import Floats
from .._summaries.counted import count, weighted_in_rows
from .._summaries.errors import ErrorMoments
from .._summaries.limits import Size, refuse_oversized
from .lloyd import iterate
from .seeding import plus_plus, within_reach


class KMeansResult(NamedTuple):
    """The result of `kmeans`."""

    centers: Floats
    """Shaped (n_clusters, features), in float64."""
    labels: Any
    """Each row's nearest centre; -1 for one of weight 0 that has gaps. Lazy for Dask input."""
    inertia: float
    """The weighted sum of the squared distances to those centres."""
    n_iter: int


def kmeans(
    X: Any,
    n_clusters: int,
    init: Any = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    random_state: Any = None,
    *,
    sample_weight: Any = None,
    progress: bool = False,
) -> KMeansResult:
    """Cluster rows by Lloyd's algorithm.

    Parameters
    ----------
    X : array or data frame of shape (n, features)
    n_clusters : int
    init : "k-means++" or array of shape (n_clusters, features)
    n_init : int
        How many k-means++ starts to try. The least inertia wins.
    max_iter : int
    tol : float
        Stop when the centres' squared moves sum to no more than this times the mean variance of
        the features, as in scikit-learn.
    random_state : int, Generator or RandomState, optional
    sample_weight : array of shape (n,), optional
    progress : bool

    Examples
    --------
    >>> kmeans([[0.0], [1.0], [10.0], [11.0]], 2, init=[[0.0], [5.0]]).centers
    array([[ 0.5],
           [10.5]])
    """
    for name, value in {"n_clusters": n_clusters, "n_init": n_init, "max_iter": max_iter}.items():
        check_count(name, value)
    check_number("tol", tol, 0)
    source = open_source(X, None, sample_weight)
    table = source.first.table
    if table.has_output_axis:
        raise ValueError(f"X has {table.describe()}; reshape it to (rows, features).")
    shape = n_clusters, len(table.widths)
    if source.count_rows() < n_clusters:
        raise ValueError(f"X has {source.count_rows()} rows, fewer than n_clusters={n_clusters}.")
    refuse_oversized(Size(shape[0] * shape[1], "fewer clusters", shape[1] + n_clusters))
    given = given_centres(init, shape, table.names)
    schema = Schema(Problem(REGRESSION), "numbers", shape[1], table.names)
    data = Dataset(source, Reader(schema, missing_advice="k-means needs every value."))

    with track(progress, "kmeans"):
        # Without a target, the errors are the negated rows.
        counted = count(data, ErrorMoments("diagonal"))
        require_rows(counted.n_rows)
        spread, data = counted.summary[0, 0], weighted_in_rows(data, counted)
        # Rows that count are now known to be complete, and those of weight 0 need not be.
        data.reader.omit = data.is_weighted
        # The origin is subtracted in the rows' own precision, so it must be exact there.
        origin = (-spread.mean[:, 0]).astype(data.precision).astype(np.float64)
        variance = float(spread.scatter.mean() / spread.count)
        check_range(variance * shape[1], data.precision)
        if given is None:
            rng, pool = np.random.default_rng(random_state), within_reach(data)
            starts = [plus_plus(pool, n_clusters, rng) for _ in range(n_init)]
        else:
            starts = [given]
        runs = (iterate(data, origin, start - origin, max_iter, tol * variance) for start in starts)
        step, inertia, n_iter = min(runs, key=lambda run: run[1])
        if step.labels is None:
            labels = data.choices(step.label, np.append(np.arange(n_clusters), -1).astype(np.int32))
        else:
            labels = step.labels.astype(np.int32)
    inertia *= counted.unit / counted.rows_per_unit
    return KMeansResult(step.positions + origin, labels, inertia, n_iter)


def given_centres(
    init: Any, shape: tuple[int, int], names: tuple[str, ...] | None
) -> Floats | None:
    if isinstance(init, str) and init == "k-means++":
        return None
    centres = np.empty(0) if isinstance(init, str) else np.asarray(init, np.float64)
    if centres.shape != shape or not np.isfinite(centres).all():
        raise ValueError(f"init must be 'k-means++' or finite centres shaped {shape}.")
    if names and hasattr(init, "columns") and (own := as_table(init).names):
        return centres[:, places_of(names, own, None)]
    return centres


def check_range(squared_distance: float, precision: str) -> None:
    limits = np.finfo(precision)
    low, high = 1e6 * float(limits.tiny), 1e-8 * float(limits.max)
    if squared_distance and not low < squared_distance < high:
        raise ValueError(
            f"The squared distances in X are beyond the range of {precision}: rescale it."
        )
