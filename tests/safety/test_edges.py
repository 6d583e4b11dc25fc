"""Inputs at the edge of what a number, an index or a split can say."""

import numpy as np
import pandas as pd
import pytest
from samples import assert_close, numbers, profiles
from sklearn.model_selection import KFold, TimeSeriesSplit

import fastcombine as fc

R, TRUTH = numbers()
P, Y = profiles(300, 3, 2)


@pytest.mark.parametrize("rule", ["product", "geometric_mean"])
def test_a_confident_logit_is_no_veto(rule, backend):
    logits = np.array([[18, -25], [-18, 25]], np.float32)
    found = fc.RuleClassifier(rule, inputs="logits").fit(logits, [0, 1]).predict_proba(logits)
    total = logits.sum(1) if rule == "product" else logits.mean(1)
    assert np.allclose(found[:, 1], 1 / (1 + np.exp(-total)), 1e-4)


@pytest.mark.parametrize("shape", [(3, 2), (3, 2, 1)])
def test_confident_logits_keep_their_ranks(shape):
    logits = np.arange(18, 24, dtype=np.float32).reshape(shape)
    assert fc.combine(logits, "rank_mean", inputs="logits").ravel().tolist() == [0, 0.5, 1]


@pytest.mark.parametrize("constant", [0.1, 0.5, 1e9 / 3])
def test_a_constant_target_has_no_say(constant):
    y = np.column_stack([np.full(300, constant), TRUTH])
    both = np.stack([constant + R / 100, R], axis=-1)
    assert_close(fc.compare(both, y)["mean"], fc.compare(R, TRUTH)["mean"] / TRUTH.var() / 2)


def test_classes_give_the_order_of_numbered_columns():
    members = {name: pd.DataFrame([[0.9, 0.1], [0.2, 0.8]]) for name in "ab"}
    model = fc.RuleClassifier(classes=[1, 0]).fit(members, [1, 0])
    assert_close(model.predict_proba(members), [[0.1, 0.9], [0.8, 0.2]])


@pytest.mark.parametrize("splitter", [KFold(3), TimeSeriesSplit(3)])
def test_rows_without_weight_take_no_place_in_a_splitter(splitter):
    counts = np.arange(300) >= 120
    weighted = fc.compare(R, TRUTH, cv=splitter, sample_weight=counts * 1.0)
    assert_close(weighted["mean"], fc.compare(R[counts], TRUTH[counts], cv=splitter)["mean"])


def test_the_levels_of_an_index_are_matched_by_name():
    series = pd.Series(TRUTH, pd.MultiIndex.from_product([range(30), range(10)], names=["t", "s"]))
    assert_close(fc.combine({"a": series, "b": series.swaplevel()}), TRUTH)
    with pytest.raises(ValueError, match="another order"):
        fc.combine({"a": series, "b": series.swaplevel().sort_index()})


def test_groups_may_lack_a_name():
    groups = np.array([None, "a", "b"] * 100)
    expected = fc.compare(R, TRUTH, cv=3, groups=np.arange(300) % 3)
    assert_close(fc.compare(R, TRUTH, cv=3, groups=groups)["mean"], expected["mean"])


def scored(**parameters):
    return fc.MinVarianceClassifier(inputs="scores", **parameters)


LONE = {"a": pd.DataFrame({"cat": [0.9], "dog": [0.1]}), "b": pd.DataFrame({"dog": [0.8]})}
IDS = pd.Index(np.arange(300) + 5)
REFUSED = {
    "both columns": lambda: fc.combine(LONE, classes=["cat", "dog"]),
    "one member's classes": lambda: fc.RuleClassifier(inputs="logits").fit(
        np.log(P).reshape(300, -1), Y
    ),
    "fair sample": lambda: scored(classes=[0, 1]).partial_fit(P[Y == 0, :, 1], Y[Y == 0]),
    "rescale": lambda: scored().fit(P[..., 1] * 1e-100, Y),
    "on a scale": lambda: scored().fit(P[..., 1] * 1e100, Y),
    "classes must stay": lambda: scored().fit(P, Y).set_params(classes=[1, 0]).partial_fit(P, Y),
    "a row twice": lambda: fc.compare(R, TRUTH, cv=[(np.arange(200), [250, 250, 251])]),
    "masked": lambda: fc.combine(R, weights=np.ma.masked_equal([1, 1, 2, 1], 2)),
    "no row weights": lambda: fc.compare(R, TRUTH, scoring="neg_max_error", sample_weight=TRUTH**2),
    "matrix of 0 and 1": lambda: fc.RuleClassifier().fit(P[:3], [[0, 1], [1], []]),
    "too long": lambda: fc.combine(np.zeros((4, 4800)), "cluster", n_clusters=100),
    "another index": lambda: fc.RuleRegressor().fit(
        pd.DataFrame(R, IDS), pd.Series(TRUTH, IDS.astype(str))
    ),
    "missing for output 1": lambda: fc.combine(
        [[[1, np.nan]] * 2], task="regression", nan_policy="omit"
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(message):
    with pytest.raises(ValueError, match=message):
        REFUSED[message]()


@pytest.mark.parametrize("model", [fc.AutoRegressor(), fc.RidgeStackRegressor()])
def test_weights_that_would_do_nothing_cannot_be_assigned(model):
    with pytest.raises(AttributeError, match="no weights_"):
        model.fit(R, TRUTH).weights_ = np.ones(4)
