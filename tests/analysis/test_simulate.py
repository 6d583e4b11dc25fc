import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import fastcombine as fc
from fastcombine import simulate


def test_simulated_variances_match_the_formulas():
    correlation = simulate.group_correlation([6, 1], 0.9)
    P, y = simulate.regression(200_000, correlation, random_state=0)
    assert fc.error_covariance(P, y) == pytest.approx(correlation, abs=0.015)
    assert np.var(y - fc.combine(P)) == pytest.approx(34 / 49, rel=0.01)
    predicted = simulate.two_group_variance(0.5, np.sqrt(0.9 + 0.1 / 6), 1, 0)
    assert predicted == pytest.approx(0.479, abs=5e-4)
    assert np.var(y - fc.ClusterRegressor(2).fit(P, y).predict(P)) == pytest.approx(
        predicted, rel=0.01
    )


def test_a_list_of_correlations():
    rho, std = np.array([0.9, 0.5, -0.3]), np.array([1, 2, 0.5])
    expected = (np.outer(rho, rho) + np.diag(1 - rho**2)) * np.outer(std, std)
    assert fc.error_covariance(
        *simulate.regression(200_000, rho, std=std, random_state=0)
    ) == pytest.approx(expected, abs=0.03)


def test_correlated_profiles():
    P, y = simulate.classification(5000, simulate.group_correlation([2, 1], 1.0), 4, random_state=0)
    assert P.sum(2) == pytest.approx(1)
    assert fc.diversity(P, y).pairwise["error_correlation"][0] == pytest.approx(
        [1, 1, 0.6], abs=0.15
    )


def test_best_mix():
    assert simulate.best_mix([2, 0, 1], [2, 1, 1], [0.3, 0.3, 1]).tolist() == [0.5, 1, 0.5]
    searched = minimize_scalar(simulate.two_group_variance, args=(1, 2, 0.9)).x
    assert simulate.best_mix(1, 2, 0.9) == pytest.approx(searched) == pytest.approx(11 / 7)


@pytest.mark.parametrize(
    ("correlation", "message"),
    [
        ([1.2], "between -1 and 1"),
        (np.eye(2) / 2, "ones on"),
        (simulate.group_correlation([3], -0.9), "indefinite"),
    ],
)
def test_bad_correlations(correlation, message):
    with pytest.raises(ValueError, match=message):
        simulate.regression(5, correlation)
