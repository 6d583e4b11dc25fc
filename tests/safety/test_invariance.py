"""Seeded changes to the input that must leave every estimator's and rule's result as it was."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import FIXED, TUNED, assert_close, data_for, each, is_classifier, outputs, profiles

import fastcombine as fc
from fastcombine._methods.combine import RULES

pytestmark = pytest.mark.usefixtures("backend")

MEMBERS, CLASSES = np.array(list("abcd")), np.array(["ant", "bee", "cat"])
RULE_MODELS = [fc.RuleClassifier(rule) for rule in RULES if rule not in ("rank_mean", "median")]
SCORED = [fc.LogPoolClassifier(inputs="scores"), fc.MinVarianceClassifier(inputs="logits")]

model = each(FIXED + RULE_MODELS + SCORED + TUNED)
unfolded = each(FIXED + RULE_MODELS + SCORED + [fc.RidgeStackRegressor()])


def seeded(test):
    return settings(max_examples=3)(given(seed=st.integers(0, 2**16))(test))


def draw(model, seed):
    P, y = data_for(model, 150, seed=seed)
    rng = np.random.default_rng(seed)
    return P, CLASSES[y] if is_classifier(model) else y, rng.uniform(0.5, 3, 150), rng


def assert_same(actual, expected):
    assert_close(np.asarray(actual), expected, scale=1e5)


def named(P, rng, frame=pd.DataFrame):
    """The members, and each one's classes, under their names in a random order."""
    if P.ndim == 2:
        return frame({str(MEMBERS[at]): P[:, at] for at in rng.permutation(4)})
    return {
        MEMBERS[at]: frame({str(CLASSES[x]): P[:, at, x] for x in rng.permutation(3)})
        for at in rng.permutation(4)
    }


@seeded
def test_the_order_of_the_rows(unfolded, seed):
    P, y, weights, rng = draw(unfolded, seed)
    expected, order = outputs(unfolded.fit(P, y, weights), P), rng.permutation(len(y))
    assert_same(outputs(unfolded.fit(P[order], y[order], weights[order]), P), expected)


@seeded
def test_the_order_of_members_and_classes_and_their_container(model, seed):
    P, y, weights, rng = draw(model, seed)
    expected = outputs(model.fit(P, y, weights), P)
    frames = (pd.DataFrame, pd.Series), (pl.DataFrame, pl.Series), (pa.table, pa.array)
    (frame, column), (other, _), _ = rng.permutation(frames)
    model.fit(named(P, rng, frame), column(y), column(weights))
    assert_same(outputs(model, named(P, rng, other)), expected)


@seeded
def test_the_scale_of_small_weights(model, seed):
    P, y, weights, rng = draw(model, seed)
    expected = outputs(model.fit(P, y, weights / weights.sum()), P)
    assert_same(outputs(model.fit(P, y, weights * 10.0 ** rng.integers(-250, -1)), P), expected)


@pytest.mark.parametrize("nan_policy", ["raise", "omit"])
@seeded
def test_rows_that_do_not_exist(model, nan_policy, seed):
    """Rows of weight 0 may hold anything. Under "omit", so may rows that have a gap."""
    P, y, weights, rng = draw(model, seed)
    expected = outputs(model.set_params(nan_policy=nan_policy).fit(P, y, weights), P)
    places = np.append(0, rng.integers(len(y) + 1, size=39))
    junk = rng.choice([np.nan, np.inf, -7, 1e300], (40, *P.shape[1:]))
    junk_y, junk_weights = np.full(40, "zzz" if is_classifier(model) else np.nan), np.zeros(40)
    if nan_policy == "omit":
        junk[20:], junk_y[20:], junk_weights[20:] = P[:20], y[:20], 9
        junk[np.arange(20, 40), rng.integers(4, size=20)] = np.nan
    more = (
        np.insert(x, places, z, 0) for x, z in ((P, junk), (y, junk_y), (weights, junk_weights))
    )
    assert_same(outputs(model.fit(*more), P), expected)


def test_rows_that_do_not_exist_take_no_place_in_the_folds_of_chunks_or_batches():
    model = fc.MinVarianceRegressor(penalty="gini", nu="cv", nan_policy="omit")
    P, y, weights, rng = draw(model, 0)
    weights[rng.random(150) < 0.2], P[rng.random(150) < 0.2, 1] = 0, np.nan
    kept = (weights > 0) & ~np.isnan(P[:, 1])
    expected = model.fit(P[kept], y[kept], weights[kept]).path_.loss
    assert_close(model.fit(da.from_array(P, 40), y, weights).path_.loss, expected)
    model.fit(P[:70], y[:70], weights[:70]).partial_fit(P[70:], y[70:], weights[70:])
    assert_close(model.path_.loss, expected)


@pytest.mark.parametrize("rule", RULES)
@seeded
def test_a_rule_ignores_order_and_members_that_do_not_count(rule, seed):
    P, rng = profiles(60, seed=seed)[0], np.random.default_rng(seed)
    weights, order = rng.uniform(0.5, 3, 4), rng.permutation(60)
    expected, by_name = fc.combine(P, rule, weights), dict(zip(MEMBERS, weights, strict=True))
    assert_same(fc.combine(named(P[order], rng, pl.DataFrame), rule, by_name), expected[order])
    if rule != "product":  # whose weights are exponents
        assert_same(fc.combine(P, rule, weights * 1e-200), expected)
    more = np.concatenate([P, P[:, :1] * np.nan], axis=1)
    for extra, nan_policy in (0, "raise"), (0, "omit"), (2, "omit"):
        assert_same(fc.combine(more, rule, [*weights, extra], nan_policy=nan_policy), expected)
