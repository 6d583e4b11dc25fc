"""Formulas that were wrong, and results that rounding or overflow decided."""

import numpy as np
import pytest
from samples import assert_close, numbers, profiles

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")


def test_members_that_are_under_half_right_still_vote_for_their_class():
    rng = np.random.default_rng(0)
    y = rng.integers(10, size=20_000)[:, None]
    is_right = rng.random((20_000, 7)) < np.linspace(0.2, 0.45, 7)
    votes, y = np.where(is_right, y, (y + rng.integers(1, 10, is_right.shape)) % 10), y[:, 0]
    plain, weighted = (
        fc.VoteClassifier(x).fit(votes, y).score(votes, y) for x in ("equal", "log_odds")
    )
    assert weighted > plain > 0.5
    at_chance = np.c_[np.arange(100) // 10, np.arange(100) % 10]
    assert fc.VoteClassifier("log_odds").fit(at_chance, at_chance[:, 1]).weights_[0] == 0


def test_the_best_member_is_best_by_the_users_scoring():
    P, y = profiles(n_classes=2)
    members = np.c_[P[:, 0, 1], 0.49 + 0.02 * y]
    assert fc.compare(members, y, scoring="roc_auc", task="classification")["best_member"] == 0
    y = np.arange(300.0)
    members = np.c_[y + 1, y + 30 * (y % 50 == 0)]
    assert fc.compare(members, y, scoring="neg_mean_absolute_error")["best_member"] < 0.9
    model = fc.AutoRegressor("neg_median_absolute_error").fit(np.c_[members, y - 9, y + 5], y)
    assert model.best_.weights_.tolist() == [0, 1, 0, 0]


def test_the_ridge_stack_keeps_its_digits():
    P = np.random.default_rng(0).standard_normal((1000, 2))
    for alpha in 0, "cv":
        assert fc.RidgeStackRegressor(alpha).fit(P, 1e7 * P @ [1, 2]).coef_ == pytest.approx(
            [1e7, 2e7]
        )
    P, y = numbers(2000)
    wild = np.c_[P, 1e6 * np.random.default_rng(1).standard_normal(2000)]
    for given in wild, wild[:, ::-1], wild * [1, 1, 1, 1, 1e4]:
        loss, plain = (1 - fc.RidgeStackRegressor().fit(x, y).score(x, y) for x in (given, P))
        assert loss == pytest.approx(plain, rel=0.005)


@pytest.mark.parametrize("weights", [(0.3, 0.1, 0.2), (0.8, 0.1, 0.7), (0.9, 0.3, 0.6)])
def test_ties_under_fractional_weights_go_to_the_first_class(weights, dtype):
    for votes in [0, 1, 1], [1, 0, 0]:
        assert fc.combine([votes], "vote", weights).tolist() == [0]
        for rule in "vote", "borda":
            assert fc.combine(np.eye(2, dtype=dtype)[None, votes], rule, weights).tolist() == [
                [0.5, 0.5]
            ]
        model = fc.BKSClassifier().fit([[0]] * 3, votes, weights)
        assert model.predict([[0]]).tolist() == [0]
        model = fc.GreedyClassifier().fit([[0, 0, 0], [1, 1, 1]], [0, 1])
        model.weights_ = np.divide(weights, sum(weights))
        assert model.predict([votes]).tolist() == [0]


def test_overflow_is_never_a_finite_number_and_never_needless(dtype):
    huge = np.finfo(dtype).max
    assert fc.combine(np.full((1, 3), huge**0.5, dtype), "product") == np.inf
    for n_members in 2, 20:
        P = np.tile(np.array([0.9, -0.9], dtype) * huge, (9, n_members // 2))
        for rule in "mean", "median", "trimmed_mean", "cluster":
            assert np.abs(fc.combine(P, rule)).max() < 1e-6 * huge
            assert_close(fc.combine(np.abs(P), rule) / huge, 0.9, dtype)


@pytest.mark.parametrize(
    "call",
    [fc.error_covariance, fc.diversity, fc.GreedyRegressor().fit, fc.RidgeStackRegressor().fit],
)
def test_errors_too_large_to_square_are_refused(call):
    P, y = numbers()
    with pytest.raises(ValueError, match="too large to square"):
        call(P * 1e160, y)


def test_a_candidate_that_cannot_be_scored_is_skipped_with_its_reason():
    P, y = numbers()
    P, y = np.abs(P), np.abs(y)
    P[:, 3] = -2
    table = fc.compare(P, y, scoring="neg_mean_poisson_deviance")
    assert "strictly positive" in table.skipped["min"]
    assert {"median", "best_member", "greedy"} < set(table)
    assert "min: skipped" in str(table)
    P[:, 3] = 1e160
    table = fc.compare(P, y)
    assert "not finite" in table.skipped["max"]
    assert "too large" in table.skipped["min_variance"]
    assert table.choice in ("median", "min")
