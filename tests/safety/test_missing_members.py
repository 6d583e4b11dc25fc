"""Missing members, crossed with the options that a combiner has."""

import itertools

import numpy as np
import pytest
from samples import FIXED, TUNED, assert_close, data_for, each, numbers, outputs, profiles

import fastcombine as fc
from fastcombine._methods.combine import RULES

pytestmark = pytest.mark.usefixtures("backend")

model = each(FIXED + TUNED)


def test_the_intercept_removes_the_bias_of_the_members_that_are_present():
    y, errors = np.arange(4.0), np.array([1, -1, 1, -1])
    model = fc.MinVarianceRegressor(center=True, nan_policy="omit")
    model.fit(np.c_[y + 100 + errors, y - errors], y)
    assert_close(model.predict([[np.nan, 10], [110, np.nan], [111, 9]]), [10, 10, 10])


@pytest.mark.parametrize(
    ("center", "per_class", "covariance", "penalty"),
    list(
        itertools.product([True, False], [True, False], ["full", "diagonal"], ["gini", "entropy"])
    ),
)
def test_a_blend_with_gaps_is_that_of_the_members_present(center, per_class, covariance, penalty):
    P, y = profiles()
    options = {"center": center, "per_class": per_class, "covariance": covariance}
    model = fc.MinVarianceClassifier(**options, penalty=penalty, nu=0.1, nan_policy="omit").fit(
        P, y
    )
    debiased = P + center * (np.eye(3)[y][:, None] - P).mean(0)
    P[np.arange(300), np.arange(300) % 4, 0] = np.nan
    masses = np.atleast_2d(model.weights_).T * ~np.isnan(P).any(2, keepdims=True)
    blend = np.maximum((debiased * masses).sum(1) / masses.sum(1), 0)
    assert_close(model.predict_proba(P), blend / blend.sum(1, keepdims=True))


def test_where_the_weighted_member_is_missing_the_others_count_equally():
    y = np.arange(20.0)
    for model in fc.MinVarianceRegressor(nan_policy="omit"), fc.GreedyRegressor(nan_policy="omit"):
        model.fit(np.c_[y + 1, y + 2, y + 3], y)
        assert model.predict([[np.nan, 4, 6], [1, 4, 6], [np.nan, np.nan, 6]]).tolist() == [5, 1, 6]
    votes = [[None, "b"], ["a", "b"]]
    assert fc.combine(votes, "vote", weights=[1, 0], nan_policy="omit").tolist() == ["b", "a"]


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != "rank_mean"])
def test_so_it_is_under_every_rule(rule):
    P = profiles()[0]
    expected = fc.combine(P[:, :1], rule)
    expected[::2], P[::2, 0] = fc.combine(P[::2, 1:], rule), np.nan
    assert_close(fc.combine(P, rule, [1, 0, 0, 0], nan_policy="omit"), expected)


def test_a_mapping_that_lacks_a_member_is_as_if_it_were_nan(model):
    P, y = data_for(model)
    members = dict(zip("abcd", P.swapaxes(0, 1), strict=True))
    model.set_params(nan_policy="omit").fit(members, y)
    del members["b"]
    P[:, 1] = np.nan
    name, weights = type(model).__name__, getattr(model, "weights_", np.ones(1))
    if name.startswith(("Ridge", "Gaussian")) or (name.startswith("Min") and weights.min() < 0):
        with pytest.raises(ValueError, match="cannot be scored"):
            outputs(model, P)
        with pytest.raises(ValueError, match="Missing member: 'b'"):
            outputs(model, members)
    else:
        assert_close(outputs(model, members), outputs(model, P))


def test_a_cluster_whose_members_are_all_missing():
    P, y = numbers()
    model = fc.ClusterRegressor(4, nan_policy="omit").fit(P, y)
    assert_close(model.cluster_outputs([[np.nan, 1, 2, 6]]), [[3, 1, 2, 6]])


@pytest.mark.parametrize("kind", [fc.LogPoolClassifier, fc.DecisionTemplateClassifier])
def test_a_fit_on_the_few_rows_that_are_complete(kind):
    P, y = profiles(100_000)
    P[:-10, 0] = np.nan
    expected = kind(classes=range(3)).fit(P[-10:], y[-10:]).predict_proba(P[-10:])
    assert_close(kind(nan_policy="omit").fit(P, y).predict_proba(P[-10:]), expected)
