"""Neither the scale of the row weights nor the order of the rows may spoil a result."""

import dask.array as da
import numpy as np
import pytest
from samples import assert_close, numbers, profiles

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize("weight", [0.01, 1e-60, 1e-300])
def test_equal_small_weights_give_the_unweighted_result(weight, dtype):
    (P, y), weights = profiles(100, dtype=dtype), np.full(100, weight)
    assert_close(fc.error_covariance(P, y, weights), fc.error_covariance(P, y))
    assert fc.ErrorCovariance().update(P, y, weights).count == pytest.approx(100 * weight, 1e-9, 0)
    pool = fc.LogPoolClassifier().fit(P, y, weights)
    assert_close(
        pool.predict_proba(P), fc.LogPoolClassifier().fit(P, y).predict_proba(P), "float32"
    )
    weighted, plain = fc.diversity(P, y, sample_weight=weights), fc.diversity(P, y)
    assert weighted.overall == pytest.approx(plain.overall, rel=1e-5)
    assert weighted.biased == plain.biased
    assert_close(
        fc.compare(P, y, sample_weight=weights).losses, fc.compare(P, y).losses, "float32", 30
    )
    weighted, plain = (
        fc.kmeans(P[:, 0], 3, random_state=0, sample_weight=x) for x in (weights, None)
    )
    assert_close(weighted.centers, plain.centers, dtype)
    assert weighted.inertia == pytest.approx(weight * plain.inertia, rel=1e-5, abs=0)


def test_small_weights_count_as_their_effective_number_of_rows_however_they_are_batched():
    P, y = numbers()
    weights = np.geomspace(1e-12, 1e-3, 300)
    expected = np.cov((y[:, None] - P).T, aweights=weights)
    assert_close(fc.error_covariance(P, y, weights), expected)
    stats = fc.ErrorCovariance()
    for rows in np.split(np.arange(300), [0, 100, 250]):
        stats.update(P[rows], y[rows], weights[rows])
    assert_close(stats.covariance(), expected)


def test_huge_weights(dtype):
    P, y = profiles(dtype=dtype)
    for model in fc.GreedyClassifier(), fc.MinVarianceClassifier():
        expected = model.fit(P, y).weights_
        assert_close(model.fit(P, y, np.full(300, 1e300)).weights_, expected)


@pytest.mark.parametrize("step", [1, -1])
def test_a_wild_row_of_tiny_weight_costs_no_digits(step):
    P, weights = np.array([[1e9], [1], [2], [3]]), np.array([1e-30, 1, 1, 1])
    assert_close(fc.error_covariance(P[::step], [0.0] * 4, weights[::step]), [[1]])
    P, y = profiles()
    P = 0.5 + 1e-9 * P
    P[:3], weights = 0, np.where(np.arange(300) < 3, 1e-40, 1)
    model = fc.GaussianTemplateClassifier("diagonal", pooling=0, shrinkage=0)
    expected = [P[3:][y[3:] == x].var(0, ddof=1).ravel() for x in range(3)]
    covariances = model.fit(P[::step], y[::step], weights[::step]).covariances_
    np.testing.assert_allclose(covariances, expected, rtol=1e-5)


@pytest.mark.parametrize(
    "order", [np.s_[:], np.s_[::-1], np.random.default_rng(0).permutation(5000)]
)
def test_weights_over_many_orders_of_magnitude(order):
    y = np.geomspace(1e12, 1, 5000)
    P = y[:, None] * np.random.default_rng(0).normal(1, 0.1, (5000, 3))
    errors = (y[:, None] - P) / y[:, None]
    stats = fc.ErrorCovariance().update(P[order], y[order], y[order] ** -2)
    assert_close(stats.second_moment(), errors.T @ errors / (y**-2).sum())


def test_a_row_of_weight_zero_does_not_exist():
    X, weights = numbers()[0], np.arange(300) % 5 > 0
    expected = fc.kmeans(X[weights], 3, random_state=0)
    X[0], X[5], X[10, 1] = np.nan, 1e300, np.inf
    result = fc.kmeans(X, 3, random_state=0, sample_weight=weights)
    assert_close(result.centers, expected.centers)
    assert_close(result.inertia, expected.inertia)
    assert (result.labels[weights] == expected.labels).all()
    assert result.labels[[0, 10]].tolist() == [-1, -1]
    lazy = fc.kmeans(da.from_array(X, 70), 3, expected.centers, sample_weight=weights)
    assert (lazy.labels.compute() == result.labels).all()


def test_nor_does_its_label():
    (P, y), weights = profiles(), np.arange(300) % 5 > 0
    for given in P, P.argmax(2), P.reshape(300, -1), da.from_array(P, 70):
        model = fc.VoteClassifier().fit(given, np.where(weights, y, 255), weights)
        assert model.classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize("seed", range(3))
def test_the_ridge_penalty_is_that_of_repeated_rows(seed):
    (P, y), counts = numbers(40, 8, seed=seed), np.random.default_rng(seed).integers(0, 5, 40)
    weighted = fc.RidgeStackRegressor().fit(P, y, counts)
    repeated = fc.RidgeStackRegressor().fit(P.repeat(counts, 0), y.repeat(counts))
    assert weighted.alpha_ == pytest.approx(repeated.alpha_)
    assert_close(weighted.coef_, repeated.coef_)


def test_a_few_heavy_rows_among_many_light_ones_set_the_temperature():
    (P, y), (noise, labels) = profiles(500), profiles(100_000, seed=1)
    expected = fc.DecisionTemplateClassifier().fit(P, y).temperature_
    weights = np.append(np.full(100_000, 1e-7), np.ones(500))
    model = fc.DecisionTemplateClassifier().fit(
        np.vstack([noise[::-1], P]), np.append(labels, y), weights
    )
    assert model.temperature_ == pytest.approx(expected, rel=0.01)
