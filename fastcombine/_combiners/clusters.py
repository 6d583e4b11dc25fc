"""Blends in which each cluster of correlated members speaks once."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.dataset import Dataset, omits, open_source
from .._inputs.parameters import as_levels, check_choice, is_cv
from .._inputs.reader import Reader
from .._inputs.schema import Schema
from .._solvers.clustering import Clustering
from .._solvers.hierarchy import Hierarchy
from .._solvers.validation import N_FOLDS, second_moment
from .._summaries.errors import ErrorMoments
from .._summaries.moments import Moments
from .base import Classifier, Fitted, Regressor
from .one_pass import OnePass
from .weighted import Weighted


class ClusterBase(OnePass, Weighted):
    n_clusters: Any
    method: str
    between: str
    hierarchy_: Hierarchy

    def _check_parameters(self) -> None:
        check_choice("method", self.method, "kmeans", "linkage")
        check_choice("between", self.between, "equal", "min_variance")
        if not is_cv(self.n_clusters):
            as_levels(self.n_clusters)

    def _summariser(self) -> ErrorMoments:
        return ErrorMoments("full", N_FOLDS if is_cv(self.n_clusters) else 1)

    def _solve(self, summary: Moments, schema: Schema) -> Fitted:
        clustering, errors = Clustering(self.method, self.between), summary.total()
        levels = as_levels(
            clustering.choose_count(summary) if is_cv(self.n_clusters) else self.n_clusters
        )
        hierarchy = clustering.build(errors, levels, tuple(schema.member_titles))
        labels, losses = hierarchy.parents[0], np.diag(second_moment(errors).sum(axis=0))
        ranked = np.argsort(losses, kind="stable")
        return {
            "hierarchy_": hierarchy,
            "weights_": hierarchy.weights()[0],
            "labels_": labels,
            "n_clusters_": int(labels.max()) + 1,
            "representatives_": ranked[np.unique(labels[ranked], return_index=True)[1]],
        }

    def cluster_outputs(self, P: Any, level: int = 1) -> Any:
        """Return each cluster's own decision at a level: (n, clusters), or (n, clusters, C)."""
        self._require_fitted()
        source, schema, omit = open_source(P), self._schema, omits(self.nan_policy)
        width = None if schema.classes is None else schema.n_classes
        outputs = [
            Dataset(source, Reader(schema, omit, weights == 0)).score(self._blend(weights), width)
            for weights in self.hierarchy_.weights(level)
        ]
        return np.stack(outputs, axis=1)

    def set_node_weights(self, level: int, node: int, weights: ArrayLike) -> Self:
        """Set how one node weighs its children. The other nodes stay as they are.

        The change lasts until the next `fit`, `partial_fit` or `merge`.
        """
        self._require_fitted()
        self.hierarchy_ = self.hierarchy_.with_weights(level, node, weights)
        self.weights_, self._cache = self.hierarchy_.weights()[0], {}
        return self


class ClusterRegressor(Regressor, ClusterBase):
    """Cluster regressors on the correlation of their errors, and blend the clusters' means.

    Parameters
    ----------
    n_clusters : "cv", int or sequence of int
        Chosen by cross-validation within the same pass, fixed, or one for each level. Copies are
        never parted, so there may be fewer.
    method : {"kmeans", "linkage"}
        k-means or average linkage, on the distance ``sqrt((1 - correlation) / 2)``.
    between : {"equal", "min_variance"}
        How clusters are weighted. Within a cluster, members count equally.
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    weights_ : ndarray of shape (L,)
    labels_ : ndarray of shape (L,)
        Each member's cluster at the first level.
    n_clusters_ : int
    hierarchy_ : Hierarchy
    representatives_ : ndarray of shape (n_clusters_,)
        The position of each cluster's best member: the pruned ensemble.
    """

    def __init__(
        self,
        n_clusters: Any = "cv",
        *,
        method: str = "kmeans",
        between: str = "equal",
        nan_policy: str = "raise",
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.between = between
        self.nan_policy = nan_policy


class ClusterClassifier(Classifier, ClusterBase):
    """`ClusterRegressor` for classifiers. The classes' error covariances are summed.

    Parameters
    ----------
    classes : array, optional
        The labels, in the order of unnamed columns.
    """

    def __init__(
        self,
        n_clusters: Any = "cv",
        *,
        method: str = "kmeans",
        between: str = "equal",
        classes: Any = None,
        nan_policy: str = "raise",
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.between = between
        self.classes = classes
        self.nan_policy = nan_policy
