"""Blends in which each cluster of correlated members speaks once."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._methods.clusters import Cluster
from .base import Classifier, OnePass, Regressor, model_of


class ClusterBase(OnePass):
    _method_type = Cluster

    def cluster_outputs(self, P: Any, level: int = 1) -> Any:
        """Return each cluster's own decision at a level: (n, clusters), or (n, clusters, K)."""
        model = model_of(self)
        clusters = (model.with_field("weights", x) for x in self.hierarchy_.weights(level))
        return np.stack([cluster.values(P) for cluster in clusters], axis=1)

    def set_node_weights(self, level: int, node: int, weights: ArrayLike) -> Self:
        """Set how one node weighs its children. The other nodes stay as they are.

        The change lasts until the next `fit`, `partial_fit` or `merge`.
        """
        model, hierarchy = model_of(self), self.hierarchy_.with_weights(level, node, weights)
        fields: dict[str, Any] = {"hierarchy": hierarchy, "weights": hierarchy.weights()[0]}
        return self._adopt(replace(model, fit=replace(model.fit, **fields)))


class ClusterRegressor(Regressor, ClusterBase):
    """Cluster regressors on the correlation of their errors, and blend the clusters' means.

    Several outputs share the clusters, and each counts in units of its median member's error.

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
    inputs : {"probabilities", "logits", "scores"}
    """

    def __init__(
        self,
        n_clusters: Any = "cv",
        *,
        method: str = "kmeans",
        between: str = "equal",
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.between = between
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy
