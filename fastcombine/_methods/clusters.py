"""Blends in which each cluster of members, by the correlation of their errors, speaks once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .._inputs.dataset import Scorer
from .._inputs.parameters import as_cluster_counts, check_choice, is_cv
from .._inputs.schema import Schema
from .._scoring.blend import blend_scorer
from .._solvers.hierarchy import Hierarchy
from .._solvers.simplex import solve
from .._solvers.validation import N_FOLDS, in_like_units, second_moment, splits, squared_loss
from .._summaries.base import Floats
from .._summaries.errors import ErrorMoments
from .._summaries.moments import Moments, divide
from .base import Fit, Method, members_without_weight

Labels = NDArray[np.int64]

SAME_MEMBER = 1e-6  # rounding leaves exact copies up to about 1e-8 apart
MAX_CANDIDATES = 40


def correlation_of(scatter: Floats) -> Floats:
    """Pearson's ρ; NaN for a member whose error never varies."""
    roots = np.sqrt(np.where(np.diag(scatter) > 0, np.diag(scatter), np.nan))
    correlation: Floats = np.clip(scatter / roots / roots[:, None], -1, 1)
    return correlation


def squared_distances(correlation: Floats) -> Floats:
    """(1 - ρ) / 2. Members whose errors never vary are alike, and unrelated to the rest."""
    steady = np.isnan(np.diag(correlation))
    squares = (1 - np.where(np.isnan(correlation), np.outer(steady, steady), correlation)) / 2
    return np.where(squares < SAME_MEMBER**2, 0, squares)


def tree_of(squares: Floats, method: str) -> Floats:
    from scipy.cluster.hierarchy import linkage

    tree: Floats = linkage(np.sqrt(squares[np.triu_indices(len(squares), 1)]), method)
    return tree


def in_order_of_appearance(labels: Labels) -> Labels:
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[inverse]


def membership(labels: Labels) -> Floats:
    """(cluster, member): equal weights within each cluster."""
    inside = labels == np.arange(labels.max() + 1)[:, None]
    shares: Floats = inside / inside.sum(axis=1, keepdims=True)
    return shares


class Grouper:
    """Cuts one set of members into any number of clusters. Copies are never parted."""

    def __init__(self, scatter: Floats, method: str) -> None:
        self.squares, self.method = squared_distances(correlation_of(scatter)), method
        if len(scatter) > 1:
            # Ward's tree is the greedy solution of k-means, so it needs no random start.
            self.tree = tree_of(self.squares, "ward" if method == "kmeans" else "average")
            self.n_distinct = 1 + int(np.count_nonzero(self.tree[:, 2]))

    def __call__(self, n_clusters: int) -> Labels:
        if len(self.squares) == 1:
            return np.zeros(1, np.int64)
        labels = self.cut(len(self.squares) - min(n_clusters, self.n_distinct))
        return self.refine(labels) if self.method == "kmeans" else labels

    def cut(self, n_merges: int) -> Labels:
        """SciPy's `fcluster` takes far longer to check the tree than this takes to cut it."""
        n_members = len(self.squares)
        tops = np.arange(n_members + n_merges)
        tops[self.tree[:n_merges, :2].astype(np.intp)] = n_members + np.arange(n_merges)[:, None]
        for _ in range(int(n_merges).bit_length()):
            tops = tops[tops]
        return in_order_of_appearance(tops[:n_members])

    def refine(self, labels: Labels) -> Labels:
        """Lloyd's iterations, which need only the distances between members."""
        for _ in range(100):
            shares = membership(labels)
            to_members = shares @ self.squares
            to_centres = to_members - (to_members * shares).sum(axis=1, keepdims=True) / 2
            gains = to_centres[labels, np.arange(len(labels))] - to_centres.min(axis=0)
            moved = np.where(gains > SAME_MEMBER**2, to_centres.argmin(axis=0), labels)
            if (moved == labels).all() or len(set(moved.tolist())) < len(shares):
                break
            labels = moved
        return in_order_of_appearance(labels)


@dataclass(frozen=True, eq=False)
class ClusterFit(Fit):
    weights: Floats
    hierarchy: Hierarchy
    representatives: Labels

    SHAPES: ClassVar = {"weights": ("L",)}

    @property
    def labels(self) -> Labels:
        return self.hierarchy.parents[0]

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1


@dataclass(frozen=True, eq=False)
class Cluster(Method[ClusterFit]):
    n_clusters: Any = "cv"
    method: str = "kmeans"
    between: str = "equal"

    name = "Cluster"

    def __post_init__(self) -> None:
        check_choice("method", self.method, "kmeans", "linkage")
        check_choice("between", self.between, "equal", "min_variance")
        if not is_cv(self.n_clusters):
            as_cluster_counts(self.n_clusters)

    def summariser(self, schema: Schema) -> ErrorMoments:
        return ErrorMoments("full", N_FOLDS if is_cv(self.n_clusters) else 1)

    def solve_cost(self, schema: Schema) -> float:
        return (200 if is_cv(self.n_clusters) else 5) * schema.n_members**3

    def solve(self, summary: Moments, schema: Schema) -> ClusterFit:
        folds = in_like_units(summary, schema.problem)
        levels = as_cluster_counts(
            self.choose_count(folds) if is_cv(self.n_clusters) else self.n_clusters
        )
        errors = folds.total()
        hierarchy = self.build(errors, levels, tuple(schema.member_titles))
        ranked = np.argsort(np.diag(second_moment(errors).sum(axis=0)), kind="stable")
        best = ranked[np.unique(hierarchy.parents[0][ranked], return_index=True)[1]]
        return ClusterFit(hierarchy.weights()[0], hierarchy, best)

    def scorer(self, fit: ClusterFit, schema: Schema) -> Scorer:
        return blend_scorer(schema.problem, fit.weights)

    def unused(self, fit: ClusterFit) -> NDArray[np.bool_] | None:
        return members_without_weight(fit.weights)

    def shares(self, parents: Labels, loss: Floats) -> Floats:
        """Each cluster's weight within its parent, given their errors' second moments."""
        shares: Floats = 1 / np.bincount(parents)[parents]
        for parent in range(parents.max() + 1) if self.between == "min_variance" else ():
            children = np.flatnonzero(parents == parent)
            shares[children] = solve(loss[np.ix_(children, children)]).weights
        return shares

    def build(self, errors: Moments, levels: Sequence[int], members: tuple[str, ...]) -> Hierarchy:
        scatter, loss = errors.scatter.sum(axis=0), second_moment(errors).sum(axis=0)
        parents: list[Labels] = []
        shares: list[Floats] = []
        for n_clusters in *levels, 1:
            labels = Grouper(scatter, self.method)(n_clusters)
            shares.append(self.shares(labels, loss) if parents else membership(labels).sum(axis=0))
            parents.append(labels)
            mix = (membership(labels) > 0) * shares[-1]
            scatter, loss = mix @ scatter @ mix.T, mix @ loss @ mix.T
        return Hierarchy(tuple(parents), tuple(shares), members)

    def choose_count(self, folds: Moments) -> int:
        """The number of clusters with the least held-out squared loss.

        Each fold's losses are taken relative to the plain mean's, so that a few wild rows in one
        fold do not decide.
        """
        n_members = folds.mean.shape[-2]
        counts = np.arange(1, n_members + 1)
        if n_members > MAX_CANDIDATES:
            counts = np.unique(np.geomspace(1, n_members, MAX_CANDIDATES).round().astype(int))
        losses = np.zeros(len(counts))
        for train, test in splits(folds):
            group = Grouper(train.scatter.sum(axis=0), self.method)
            loss = second_moment(train).sum(axis=0)
            weights = []
            for count in counts:
                mix = membership(group(count))
                weights.append(self.shares(np.zeros(len(mix), np.int64), mix @ loss @ mix.T) @ mix)
            held_out = squared_loss(test, np.array(weights)[:, None])
            losses += divide(held_out, held_out[0])
        return int(counts[np.argmax(losses <= losses.min() * (1 + 1e-9))])
