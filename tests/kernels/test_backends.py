"""Every kernel, on every backend: the same bits where they fuse, and else the same to rounding."""

import math

import numpy as np
import pytest
from samples import FIXED, assert_close, data_for, numbers, outputs, profiles, several
from sklearn.base import clone

import fastcombine as fc
from fastcombine._engine import backends, cython_backend, launch
from fastcombine._engine.config import entry_point
from fastcombine._engine.sources import all_kernels

RULES = "mean", "median", "trimmed_mean", "min", "max", "product", "geometric_mean", "cluster"


def with_gaps(P):
    P = P.copy()
    P[::3, 1] = np.nan
    return P


def results(n_rows, dtype):
    """Named arrays from jobs that between them run every kernel."""
    weights = np.arange(n_rows) % 4 / 2
    for model in map(clone, FIXED):
        P, y = data_for(model, n_rows, dtype=dtype)
        yield repr(model), outputs(model.fit(P, y, sample_weight=weights), P)

    P, y = profiles(n_rows, dtype=dtype)
    for rule in *RULES, "vote", "borda", "rank_mean":
        yield rule, fc.combine(with_gaps(P), rule, weights=[1, 2, 3, 4], nan_policy="omit")
    for similarity in "cosine", "manhattan", "jaccard", "symmetric_difference":
        yield similarity, fc.DecisionTemplateClassifier(similarity).fit(P, y).predict_proba(P)
    yield "logits", fc.combine(9 * P - 4, inputs="logits")
    yield "narrow", fc.combine(P.astype("float16"), "median")
    yield "disagreement", fc.diversity(P, y).pairwise["disagreement"]
    yield "AUC", fc.GreedyClassifier(2, scoring="auc").fit(P, y).weights_
    yield "long votes", fc.combine(profiles(n_rows, 2, 195, dtype)[0], "vote")
    for n_classes in 10, 27:
        many = profiles(n_rows, 2, n_classes, dtype)[0]
        yield f"mean of {n_classes}", fc.combine(many)
        yield f"borda of {n_classes}", fc.combine(many, "borda")

    for task in "regression", "multilabel":
        yield task, fc.combine(several(task, n_rows, 3, 9, dtype)[0], task=task)
    P, y = several("multilabel", n_rows, dtype=dtype)
    yield "labels", fc.LogPoolClassifier().fit(P, y).predict_proba(P)

    P, y = numbers(n_rows, 17, dtype)
    for n_members in 2, 3, 17:
        yield f"mean of {n_members} numbers", fc.combine(P[:, :n_members].copy())
    for integers in "int8", "uint16", "int64":
        yield integers, fc.combine(np.abs(P * 9).astype(integers))
    few, size = with_gaps(P[:, :3]), np.abs(y)
    yield "stack", fc.StackRegressor("rmsle", nan_policy="omit").fit(few, size).predict(few)
    yield "clusters", fc.combine(P[:, :6], "cluster", n_clusters=3)
    yield "k-means", fc.kmeans(P, 3, max_iter=3, random_state=0).centers
    by, time = np.arange(n_rows) % 3, np.arange(n_rows) // 6
    grouped = fc.MinVarianceRegressor(center=True, half_life=20, nan_policy="omit")
    yield "groups", grouped.fit(few, y, by=by).predict(few, by=by)
    quantiles, levels = few[..., None] + np.arange(5, dtype=dtype) // 2, np.arange(1, 6) / 6
    yield "pool", fc.combine(quantiles, "linear_pool", levels=levels, nan_policy="omit")
    yield "interval score", fc.weighted_interval_score(quantiles[:, 0], y, levels)
    for method in "auto", "boa":
        yield method, fc.OnlineRegressor(method).backtest(few, y, time, time + 1, by)
    yield "online quantiles", fc.OnlineRegressor(levels=levels).backtest(quantiles, y, time)
    cov = fc.error_covariance(P[:, :6], y)
    for penalty, nu in ("entropy", 0.1), ("entropy", -0.1), ("gini", -0.1):
        yield f"{penalty} {nu}", fc.simplex_weights(cov, penalty, nu).weights


def results_on(backend, n_rows, dtype):
    with fc.config_context(backend=backend):
        return dict(results(n_rows, dtype))


def assert_all_close(actual, expected, dtype):
    for name, values in expected.items():
        try:
            assert_close(actual[name], values, min(dtype, values.dtype.name), scale=100)
        except AssertionError as error:
            error.add_note(name)
            raise


needs_fusing = pytest.mark.skipif(not cython_backend.fuses(), reason="this processor has no FMA")


@needs_fusing
@pytest.mark.every_kernel
def test_numba_gives_the_bits_of_the_prebuilt_code(dtype, monkeypatch):
    entered = set()

    def noting(kernel, precision):
        entered.add(kernel)
        return entry_point(kernel, precision)

    monkeypatch.setattr(launch, "entry_point", noting)
    P, y = numbers(200_000, 9, dtype)
    for n_rows in 61, 2003:
        ours, theirs = results_on("numba", n_rows, dtype), results_on("cython", n_rows, dtype)
        assert [name for name in ours if ours[name].tobytes() != theirs[name].tobytes()] == []
    with fc.config_context(backend="numba"):
        in_spans = fc.error_covariance(P, y)
    with fc.config_context(backend="cython"):
        assert np.array_equal(fc.error_covariance(P, y), in_spans)
    assert entered == set(all_kernels())


def test_plain_python_agrees(dtype):
    assert_all_close(results_on("python", 37, dtype), results_on("cython", 37, dtype), dtype)


def test_the_portable_build_agrees(dtype, monkeypatch):
    expected = results_on("cython", 203, dtype)
    monkeypatch.setattr(cython_backend, "MODULES", cython_backend.load_build("portable"))
    monkeypatch.setattr(launch, "entry_point", cython_backend.entry_of)
    assert_all_close(dict(results(203, dtype)), expected, dtype)


@needs_fusing
def test_a_move_to_numba_midway_changes_no_bit(monkeypatch):
    P = numbers(100_000, 8)[0]
    with fc.config_context(backend="cython"):
        expected = fc.kmeans(P, 5, max_iter=8, random_state=0)

    entries, handovers = [], {}

    def moving_at_the_fourth_step(kernel, precision):
        handover = handovers.setdefault(kernel, backends.Handover(kernel, precision))
        if kernel.__name__ == "lloyd_step":
            handover.seconds = math.inf if len(entries) >= 3 else 0
            entries.append(handover.entry())
        return handover.entry()

    monkeypatch.setattr(launch, "entry_point", moving_at_the_fourth_step)
    monkeypatch.setattr(backends, "ON_NUMBA", set())
    assert all(map(np.array_equal, fc.kmeans(P, 5, max_iter=8, random_state=0), expected))
    (moved,) = backends.ON_NUMBA
    assert entries[2] != entries[3] == entries[-1] == backends.entry_on("numba", *moved)
    assert backends.in_use() == "numba"
