"""The one table of workloads. asv tracks it, and pytest-benchmark runs it beside the peers."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import fastcombine as fc

from . import peers
from .features import FEATURES, SIMILARITIES
from .inputs import LAYOUTS, ensemble, factor_covariances

M = 1_000_000
CUBE = M, 10, 10


class Workload(NamedTuple):
    prepare: Callable  # returns fastcombine's call, then its peers'
    peer: str
    target: float  # the least acceptable peer's time over ours
    shape: tuple | None = None  # of the input, if reading it is the floor


def prepare(feature, shape, layout="C", dtype="float32"):
    P, y = ensemble(*shape, dtype=dtype)
    return FEATURES[feature](LAYOUTS[layout](P), P, y)


def on_rows(feature, shape, peer, target, layout="C"):
    sizes = " x ".join(f"{size // M}M" if size % M == 0 else str(size) for size in shape)
    name = f"{feature}, {sizes}" + f", {layout}" * (layout != "C")
    return name, Workload(partial(prepare, feature, shape, layout), peer, target, shape)


def solver(size, is_dense, nu=0):
    def calls():
        cov = factor_covariances(size, is_dense)
        if nu:
            return partial(fc.simplex_weights, cov, "entropy", nu), partial(
                peers.cvxpy_entropy, cov, nu
            )
        return partial(fc.simplex_weights, cov), partial(peers.nnls, cov), partial(peers.daqp, cov)

    name = f"{'entropy' if nu else 'simplex'}, L = {size}, {'many' if is_dense else 'few'} non-zero"
    return name, Workload(calls, "cvxpy" if nu else "nnls or daqp", 5 if nu else 2)


def many_small_problems():
    stack = factor_covariances(16, False, count=1000)
    return partial(fc.simplex_weights, stack), lambda: [peers.daqp(cov) for cov in stack]


MANY_CLASSES = 100_000, 2, 1000
SUBJECTS = {
    "covariance": [
        on_rows("covariance", (4 * M, 16), "chunked BLAS", 6),
        on_rows("covariance", (M, 100), "chunked BLAS", 2.5),
        on_rows("covariance", (100_000, 500), "chunked BLAS", 1),
        on_rows("covariance", CUBE, "chunked batched matmul", 5),
        on_rows("covariance", (2000, 12), "BLAS", 1),
        on_rows("diversity", CUBE, "argmax, Gram, covariance", 6),
    ],
    "fits": [
        on_rows("min variance fit", (2000, 12), "NumPy with daqp", 1),
        on_rows("multi output fit", (M, 10, 8), "chunked batched matmul, then daqp", 5),
        *(
            on_rows(f"{name} cv fit", shape, "our plain fit", 1 / 1.5)
            for shape in ((M, 16), CUBE)
            for name in ("gini", "entropy")
        ),
        on_rows("naive bayes fit", MANY_CLASSES, "argmax and bincount", 2),
    ],
    "blends": [
        *(
            on_rows(name, (4 * M, n_members), "BLAS", 1.2)
            for name in ("blend", "rule mean")
            for n_members in (2, 5, 8)
        ),
        on_rows("blend", CUBE, "einsum, then normalise", 5),
        on_rows("blend", (500_000, 9, 11), "einsum on a C-ordered array", 2, "polars"),
        on_rows("multi output blend", (M, 10, 8), "einsum", 4),
        on_rows("multilabel blend", (M, 10, 8), "einsum", 4),
        on_rows("blend from logits", CUBE, "SciPy's softmax, then einsum", 10),
        on_rows("mean of float16 logits", (50_000, 8, 1000), "the same, in float32 chunks", 5),
    ],
    "rules": [
        *(
            on_rows(f"rule {name}", CUBE, "NumPy", 8 if name == "median" else 4)
            for name in peers.RULES
        ),
        on_rows("rule cluster", (M, 16), "sort and cumsum", 15),
        on_rows("hard vote", CUBE, "bincount and argmax", 2),
    ],
    "solvers": [
        *(
            solver(size, dense, nu)
            for nu in (0, 0.01)
            for size in (100, 1000)
            for dense in (False, True)
        ),
        ("simplex, 1000 problems of L = 16", Workload(many_small_problems, "a loop over daqp", 5)),
    ],
    "selection": [
        on_rows("greedy fit", (M, 16), "the same method in NumPy", 50),
        on_rows("greedy fit against autogluon", (M, 16), "AutoGluon's EnsembleSelection", 50),
        on_rows("greedy fit", CUBE, "NumPy on the true class alone", 2),
        on_rows("greedy fit against autogluon", CUBE, "AutoGluon's EnsembleSelection", 100),
        on_rows("greedy fit", MANY_CLASSES, "NumPy on the true class alone", 2),
        on_rows("greedy auc fit", (200_000, 30, 2), "the same on roc_auc_score", 50),
        on_rows("log pool fit", CUBE, "LogisticRegression", 5),
        on_rows("auto fit", CUBE, "one EnsembleSelection", 5),
        on_rows("compare", (M, 16), "five folds of five methods in NumPy", 2),
        on_rows("importance", CUBE, "our AutoClassifier", 0.5),
    ],
    "templates": [
        on_rows("template fit", CUBE, "NearestCentroid", 15),
        on_rows("template fit against numpy", CUBE, "BLAS, and Newton's method", 2),
        on_rows("gaussian fit", MANY_CLASSES, "NumPy", 2),
        on_rows("euclidean predict", CUBE, "BLAS and argmax", 3),
        on_rows("euclidean predict", (100_000, 10, 100), "BLAS and argmax", 1),
        *(
            on_rows(f"{name} predict", CUBE, "chunked NumPy or cdist", 5)
            for name in SIMILARITIES[1:]
        ),
        on_rows("gaussian members predict", CUBE, "scikit-learn's QDA", 10),
        on_rows("gaussian full predict", CUBE, "scikit-learn's QDA", 4),
    ],
    "k-means": [
        on_rows("kmeans k=8", (M, 16), "scikit-learn", 3),
        on_rows("kmeans k=32", (M, 100), "scikit-learn", 2.5),
    ],
    "forecasts": [
        on_rows("mlpol", (M, 8), "the same rule as a NumPy loop", 100),
        on_rows("online default in groups", (M, 8), "that loop, MLpol alone", 5),
        on_rows("fit and predict by group", (3 * M, 8), "pandas' groupby with nnls", 20),
        on_rows("forgetting fit", (4 * M, 16), "our plain fit", 1 / 1.3),
        on_rows("linear pool", (100_000, 20), "NumPy on 1,000 samples a member", 20),
        on_rows("interval score", (M, 8), "NumPy", 2),
    ],
}
WORKLOADS = {name: workload for pairs in SUBJECTS.values() for name, workload in pairs}
