"""What every estimator promises."""

import copy
import pickle

import numpy as np
import pytest
from samples import (
    CLASSIFIERS,
    FIXED,
    TUNED,
    assert_close,
    data_for,
    each,
    is_classifier,
    outputs,
    profiles,
)
from sklearn.base import clone
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import fastcombine as fc

model = each(FIXED + TUNED)
fixed = each(FIXED)
classifier = each(CLASSIFIERS)
one_pass = each([x for x in FIXED if hasattr(x, "partial_fit")])


def test_every_estimator_is_covered():
    public = {name for name in fc.__all__ if name.endswith(("Classifier", "Regressor"))}
    assert {type(x).__name__ for x in FIXED + TUNED} == public - {
        "OnlineRegressor"
    }  # see forecasts/


def test_outputs(model, dtype):
    P, y = data_for(model, dtype=dtype)
    P.flags.writeable = y.flags.writeable = False
    with pytest.raises(NotFittedError):
        model.predict(P)
    result = outputs(model.fit(P, y), P)
    assert result.dtype == dtype
    assert model.score(P, y) > 0.75
    assert outputs(model, P[:0]).shape == (0, *result.shape[1:])
    for rows in slice(1), slice(5, 18), slice(299, None):
        assert (outputs(model, P[rows]) == result[rows]).all()
    if is_classifier(model):
        assert 0 <= result.min() <= result.max() <= 1
        assert_close(result.sum(1), 1, dtype)
        assert_close(result[np.arange(300), model.predict(P)], result.max(1), dtype)


def test_pickling_and_saving(model, tmp_path):
    P, y = data_for(model)
    expected = outputs(model.fit(P, y), P)
    fc.save(model, tmp_path / "model.npz")
    for twin in pickle.loads(pickle.dumps(model)), fc.load(tmp_path / "model.npz"):
        assert repr(twin) == repr(model)
        assert (outputs(twin, P) == expected).all()
        with fc.config_context(backend="cython"):
            assert_close(outputs(twin, P), expected)
        if hasattr(model, "partial_fit"):
            more = data_for(model, seed=1)
            assert_close(
                outputs(twin.partial_fit(*more), P), outputs(copy.copy(model).partial_fit(*more), P)
            )


def test_grid_search(model):
    search = GridSearchCV(model, {"nan_policy": ["raise", "omit"]}, cv=2, error_score="raise")
    assert search.fit(*data_for(model)).best_score_ > 0.7


def test_as_the_final_estimator_of_stacking(model):
    if not is_classifier(model):
        X, y = make_regression(150, 4, noise=5, random_state=0)
        members = [Ridge(), Ridge(9), Ridge(30), DecisionTreeRegressor(random_state=0)]
        assert (
            StackingRegressor(list(zip("abcd", members, strict=True)), model, cv=2)
            .fit(X, y)
            .score(X, y)
            > 0.8
        )
        return
    for n_classes in 2, 3:
        X, y = make_classification(
            150, 6, n_informative=4, n_classes=n_classes, class_sep=2, random_state=0
        )
        members = [
            ("a", LogisticRegression()),
            ("b", GaussianNB()),
            ("c", DecisionTreeClassifier(random_state=0)),
        ]
        stack = StackingClassifier(members, model, cv=2).fit(X, y + 10)
        assert stack.score(X, y + 10) > 0.8
        assert stack.predict_proba(X).shape == (150, n_classes)


def test_a_row_weight_repeats_or_drops_the_row(fixed, backend):
    P, y = data_for(fixed)
    counts = np.arange(1, 301) % 4
    expected = outputs(clone(fixed).fit(P.repeat(counts, 0), y.repeat(counts)), P)
    assert_close(outputs(fixed.fit(P, y, counts), P), expected, scale=1e4)


def test_omit_skips_incomplete_rows(fixed, backend):
    P, y = data_for(fixed)
    expected = outputs(clone(fixed).fit(P[20:], y[20:]), P)
    broken, truth = P.copy(), y.astype(float)
    broken[:10, 1], broken[10:15, 0], truth[15:20] = np.nan, np.inf, np.nan
    assert_close(
        outputs(fixed.set_params(nan_policy="omit").fit(broken, truth), P), expected, scale=1e4
    )


def test_batches_and_merges_equal_one_fit(one_pass, backend):
    P, y = data_for(one_pass)
    P, y = P[y.argsort()], np.sort(y)
    if is_classifier(one_pass):
        with pytest.raises(ValueError, match="classes="):
            clone(one_pass).partial_fit(P[:50], y[:50])
        one_pass.set_params(classes=[0, 1, 2])
    streamed, merged = clone(one_pass), clone(one_pass)
    for rows in np.split(np.arange(300), [1, 2, 50, 220]):
        streamed.partial_fit(P[rows], y[rows])
        merged = (
            clone(one_pass).fit(P[rows], y[rows]).merge(merged)
            if rows[0]
            else merged.fit(P[rows], y[rows])
        )
    expected = outputs(one_pass.fit(P, y), P)
    for other in streamed, merged, clone(one_pass).merge(one_pass):
        assert_close(outputs(other, P), expected, scale=1e3)


def test_only_the_last_good_fit_counts(model):
    P, y = data_for(model)
    expected = outputs(clone(model).fit(P, y), P)
    model.fit(*data_for(model, n_members=5, seed=1)).fit(P, y)
    broken = P.copy()
    broken[-1, 2] = np.nan
    for method in model.fit, getattr(model, "partial_fit", model.fit):
        with pytest.raises(ValueError, match="row 299, member 2"):
            method(broken, y)
    assert (outputs(model, P) == expected).all()


def test_one_member_and_copies(model):
    P, y = data_for(model, n_members=2)
    assert np.isfinite(outputs(model.fit(P[:, :1], y), P[:, :1])).all()
    is_blend = hasattr(model, "weights_") and not isinstance(
        model, fc.LogPoolClassifier | fc.VoteClassifier | fc.StackRegressor
    )
    assert not is_blend or (model.weights_ == 1).all()
    doubled = P[:, [0, 0, 1, 1]]
    result = outputs(model.fit(doubled, y), doubled)
    assert np.isfinite(result).all()
    if hasattr(model, "weights_"):
        assert_close(model.weights_[..., ::2], model.weights_[..., 1::2], scale=1e4)
    if is_blend and getattr(model, "penalty", None) is None:
        assert_close(result, outputs(model.fit(P, y), P))


def test_perfect_and_constant_members(model):
    P, y = data_for(model)
    P[:, 0], P[:, 1] = np.eye(3)[y] if is_classifier(model) else y, 1 / 3
    assert np.isfinite(outputs(model.fit(P, y), P)).all()


@pytest.mark.parametrize("stored", ["float16", "float32"])
def test_rounded_probabilities_with_exact_zeros(classifier, stored):
    P, y = profiles()
    P[::3] = np.eye(3)[P[::3].argmax(2)]
    flat = P.round(4).astype(stored).reshape(300, -1)
    assert_close(classifier.fit(flat, y).predict_proba(flat).sum(1), 1, "float32")


def test_the_thread_count_changes_no_bit(fixed, backend):
    P, y = data_for(fixed, 60_000, 6, dtype="float32")
    results = []
    for n_threads in 1, 2, 5:
        with fc.config_context(n_threads=n_threads):
            results.append(outputs(fixed.fit(P, y), P).tobytes())
    assert len(set(results)) == 1


def test_unlike_estimators_do_not_merge():
    P, y = profiles()
    model = fc.MinVarianceClassifier().fit(P, y)
    with pytest.raises(ValueError, match="classes differ"):
        model.merge(clone(model).fit(P, y + 1))
    with pytest.raises(ValueError, match="other parameters"):
        model.merge(fc.MinVarianceClassifier(covariance="diagonal").fit(P, y))
    with pytest.raises(TypeError, match="Cannot merge"):
        model.merge(fc.VoteClassifier().fit(P, y))
    with pytest.raises(ValueError, match="not among the classes"):
        model.partial_fit(P, y + 1)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (fc.MinVarianceClassifier(nu=0.1), "without a penalty"),
        (fc.MinVarianceClassifier(penalty="l2"), "penalty must"),
        (fc.MinVarianceClassifier(penalty="entropy", nonnegative=False), "needs nonnegative"),
        (fc.GreedyClassifier(0), "n_steps"),
        (fc.GaussianTemplateClassifier(pooling=2), "pooling"),
        (fc.GaussianTemplateClassifier(priors=[1, 1]), "priors"),
        (fc.RidgeStackClassifier(-1), "alpha"),
        (fc.ClusterClassifier(2.5), "n_clusters"),
        (fc.AutoClassifier("nonsense"), "scoring"),
    ],
    ids=str,
)
def test_bad_parameters(bad, message):
    with pytest.raises(ValueError, match=message):
        bad.fit(*profiles())


def test_progress_goes_to_standard_error(capsys):
    P, y = profiles()
    fc.LogPoolClassifier().fit(P, y, progress=True).predict(P, progress=True)
    printed = capsys.readouterr()
    assert not printed.out
    assert "fit: 100%" in printed.err
    assert "predict: 100%" in printed.err
