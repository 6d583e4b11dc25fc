"""Each public kernel inside a user's `njit` function, beside the same work through the wrappers.

``python -m benchmarks.kernels`` prints the ratios. The target is at most 1.3.
"""

from functools import partial

import numba
import numpy as np

import fastcombine as fc
from fastcombine import kernels
from fastcombine._inputs.dataset import Dataset, open_source
from fastcombine._inputs.infer import infer_schema
from fastcombine._inputs.reader import Reader
from fastcombine._kmeans.lloyd import Step

from .inputs import ensemble, factor_covariances
from .timing import best_time


def from_user_code(kernel, *arguments):
    return partial(numba.njit(lambda first, second: kernel(first, second)), *arguments)


def moments(*shape):
    P, y = ensemble(*shape)
    return from_user_code(kernels.error_moments, P, y), partial(fc.error_covariance, P, y)


def descent(size, nu):
    cov = factor_covariances(size, True)
    wrapper = partial(fc.simplex_weights, cov, "entropy", nu)
    return from_user_code(kernels.simplex_descent, cov, nu), wrapper


def distances(*shape):
    P, y = ensemble(*shape)
    model = fc.DecisionTemplateClassifier().fit(P, y)
    ours = from_user_code(kernels.template_distances, P, model.templates_)
    return ours, partial(model.supports, P)


def lloyd(n_rows, n_features, n_clusters):
    """`kmeans` takes several passes at the least, so this is the wrapper of a single one."""
    X = ensemble(n_rows, n_features)[0]
    centers, source = X[:n_clusters].astype(float), open_source(X)
    data, origin = Dataset(source, Reader(infer_schema(source, "regression"))), centers.mean(axis=0)
    step = Step(origin, centers - origin)
    return from_user_code(kernels.lloyd_step, X, centers), partial(data.reduce, step)


CASES = {
    "error_moments, 4M x 16": partial(moments, 4_000_000, 16),
    "error_moments, 300000 x 100": partial(moments, 300_000, 100),
    "simplex_descent, L = 100": partial(descent, 100, 0.01),
    "simplex_descent, L = 1000, nu = 0": partial(descent, 1000, 0.0),
    "template_distances, 1M x 10 x 10": partial(distances, 1_000_000, 10, 10),
    "template_distances, 50000 x 10 x 100": partial(distances, 50_000, 10, 100),
    "lloyd_step, 1M x 16, k = 8": partial(lloyd, 1_000_000, 16, 8),
    "lloyd_step, 300000 x 100, k = 32": partial(lloyd, 300_000, 100, 32),
}


def time_over_the_wrapper(case):
    calls = CASES[case]()
    for call in calls:
        call()
    kernel_seconds, wrapper_seconds = np.min([list(map(best_time, calls)) for _ in range(3)], 0)
    return kernel_seconds / wrapper_seconds


if __name__ == "__main__":
    for case in CASES:
        print(f"{case:40} {time_over_the_wrapper(case):.2f}", flush=True)
