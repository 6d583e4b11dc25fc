"""`half_life` and `by`, on the covariance and the minimum-variance estimators."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import data_for, each, is_classifier, numbers, several
from sklearn.base import clone

import fastcombine as fc

model = each(
    [
        fc.MinVarianceRegressor(),
        fc.MinVarianceRegressor(center=True, nonnegative=False),
        fc.MinVarianceRegressor(covariance="diagonal", penalty="entropy", nu=0.1),
        fc.MinVarianceClassifier(center=True),
        fc.MinVarianceClassifier(per_class=False),
    ]
)


def outputs(model, P, by):
    return (model.predict_proba if is_classifier(model) else model.predict)(P, by=by)


def in_groups(model, n_rows=600):
    """In each group, another member is the best."""
    P, y = data_for(model, n_rows)
    by = np.random.default_rng(9).integers(4, size=n_rows)
    return P[np.arange(n_rows)[:, None], (np.arange(4) + by[:, None]) % 4], y, by


@pytest.mark.parametrize("half_life", [0.7, 30, 1e9])
def test_forgetting_is_that_of_pandas(backend, half_life):
    P, y = numbers(2000)
    expected = pd.DataFrame(y[:, None] - P).ewm(halflife=half_life).cov().to_numpy()[-4:]
    stats, later = (fc.ErrorCovariance(half_life=half_life) for _ in range(2))
    assert_allclose(later.update(P, y).covariance(), expected, rtol=1e-6)
    later = fc.ErrorCovariance(half_life=half_life).update(P[1990:], y[1990:])
    stats.update(P[:5], y[:5]).update(P[5:1990], y[5:1990]).merge(later)
    assert_allclose(stats.covariance(), expected, rtol=1e-6)


def test_forgetting_is_a_weight_for_each_row_that_counts(model):
    P, y, by = in_groups(model)
    weights = np.arange(600) % 3.0
    decay = 0.5 ** ((np.cumsum(weights[::-1] > 0)[::-1] - 1) / 70)
    expected = outputs(clone(model).fit(P, y, weights * decay, by=by), P, by)
    model.set_params(half_life=70)
    assert_allclose(outputs(model.fit(P, y, weights, by=by), P, by), expected, atol=1e-9)
    lazy = model.fit(da.from_array(P, 130), y, weights, by=by)
    assert_allclose(outputs(lazy, da.from_array(P, 250), by).compute(), expected, atol=1e-9)


def test_forgetting_refuses_what_does_not_fit():
    P, y = numbers(5000)
    with pytest.raises(ValueError, match="half_life must be"):
        fc.ErrorCovariance(half_life=0).update(P, y)
    with pytest.raises(ValueError, match="other parameters"):
        fc.MinVarianceRegressor(half_life=9).fit(P, y).merge(fc.MinVarianceRegressor().fit(P, y))
    P[0, 1] = np.nan
    with pytest.raises(ValueError, match="In row 0"):
        fc.MinVarianceRegressor(half_life=1).fit(P, y)


def test_a_group_is_fitted_on_its_rows_and_a_share_of_all(backend, model):
    P, y, by = in_groups(model)
    found = outputs(model.fit(P, y, by=by), P, by)
    assert 1 <= model.pooling_ < 200
    for group in range(4):
        alone = clone(model).fit(P, y, (by == group) * 600 + model.pooling_)
        assert_allclose(found[by == group], outputs(alone, P[by == group], None), atol=2e-3)
        assert_allclose(model.group_intercepts_[group], alone.intercept_, atol=2e-3)


def test_groups_that_are_alike_are_pooled():
    P, y = numbers(6000)
    assert fc.MinVarianceRegressor().fit(P, y, by=np.arange(6000) % 300).pooling_ >= 256


@pytest.mark.parametrize("container", [np.array, list, pd.Series, pd.Categorical, pl.Series])
def test_text_groups_in_any_order_and_in_batches(model, container, tmp_path):
    P, y, by = in_groups(model)
    expected, names = outputs(clone(model).fit(P, y, by=by), P, by), np.array(list("zyxw"))[by]
    first, second = np.split(np.argsort(by), [200])
    model.partial_fit(P[first], y[first], by=container(names[first].tolist()))
    fc.save(model, tmp_path / "model.npz")
    model = fc.load(tmp_path / "model.npz").partial_fit(P[second], y[second], by=names[second])
    assert model.groups_.tolist() == list("wxyz")
    assert_allclose(outputs(model, P, container(names.tolist())), expected, atol=1e-9)


def test_a_new_group_gets_the_overall_weights_with_gaps_too(backend, model):
    P, y, by = in_groups(model)
    model.set_params(nan_policy="omit", nonnegative=True).fit(P, y, by=by)
    overall = clone(model).fit(P, y)
    P[::3, :2], P[::6, 2] = np.nan, np.nan
    assert_allclose(outputs(model, P, by + 10), outputs(overall, P, None), atol=1e-12)
    assert_allclose(outputs(model, P, None), outputs(overall, P, None))
    for same in by.astype(str), by.astype(float):
        assert_allclose(outputs(model, P, same), outputs(model, P, by))


@pytest.mark.parametrize("per_output", [True, False])
def test_several_numbers_in_any_units(per_output):
    P, y = several("regression", 400)
    by, units = np.arange(400) % 2 * 10**12, np.array([1e6, 1, 1e-6])
    P[::2] = P[::2, ::-1]
    model = fc.MinVarianceRegressor(per_output=per_output, center=True, nan_policy="omit")
    expected = model.fit(P * units, y * units, by=by).predict(P * units, by=by) / units
    assert_allclose(model.fit(P, y, by=by).predict(P, by=by), expected, atol=1e-7)
    P[:, 0, 1] = np.nan
    assert_allclose(model.predict(P, by=by)[:, 0], expected[:, 0], atol=1e-7)


def test_bad_groups():
    P, y = numbers(4)
    with pytest.raises(ValueError, match="In row 2, by: the group is missing"):
        fc.MinVarianceRegressor().fit(P, y, by=["a", "b", None, "a"])
    with pytest.raises(ValueError, match="index in another order"):
        fc.MinVarianceRegressor().fit(pd.DataFrame(P), y, by=pd.Series([1, 1, 2, 2])[::-1])
    with pytest.raises(ValueError, match="knows no groups"):
        fc.MinVarianceRegressor().fit(P, y).predict(P, by=[1, 1, 2, 2])
