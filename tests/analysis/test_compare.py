import numpy as np
import pytest
from samples import numbers, profiles
from sklearn import model_selection as selection

import fastcombine as fc

GROUPS = np.arange(300) // 7


@pytest.mark.parametrize(
    "cv",
    [
        selection.KFold(3, shuffle=True, random_state=0),
        selection.GroupKFold(3),
        selection.TimeSeriesSplit(3),
        selection.StratifiedShuffleSplit(2, random_state=0),
    ],
    ids=lambda cv: type(cv).__name__,
)
@pytest.mark.parametrize("scoring", ["neg_log_loss", "accuracy", "roc_auc", "f1_macro"])
def test_equals_scikit_learns_cross_validation(cv, scoring):
    P, y = profiles(n_classes=2)
    models = {
        "blend": fc.MinVarianceClassifier(),
        "pool": fc.LogPoolClassifier(),
        "templates": fc.GaussianTemplateClassifier(),
        "greedy": fc.GreedyClassifier(),
    }
    groups = GROUPS if isinstance(cv, selection.GroupKFold) else None
    table = fc.compare(P, y, cv, scoring=scoring, groups=groups, combiners=models)
    for name, error in zip(table.names, table.standard_errors, strict=True):
        scores = selection.cross_val_score(
            models[name], P, y, cv=cv, scoring=scoring, groups=groups
        )
        assert table[name] == pytest.approx((scoring != "neg_log_loss") - scores.mean(), abs=1e-6)
        assert error == pytest.approx(scores.std(ddof=1) / np.sqrt(len(scores)), abs=1e-6)


@pytest.mark.parametrize(
    "scoring",
    ["neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error", "r2"],
)
def test_regression_scorings(scoring):
    P, y = numbers()
    table = fc.compare(P, y, selection.KFold(4), scoring=scoring)
    scores = selection.cross_val_score(fc.GreedyRegressor(), P, y, cv=4, scoring=scoring)
    assert table["greedy"] == pytest.approx((scoring == "r2") - scores.mean())


def test_no_score_comes_from_rows_that_were_fitted_or_tuned_on():
    rng = np.random.default_rng(0)
    P, y = rng.dirichlet([1, 1], (400, 30)), rng.integers(2, size=400)
    assert fc.BKSClassifier().fit(P, y).score(P, y) == 1
    assert fc.compare(P, y, scoring="accuracy").losses.min() > 0.42


def test_held_out_truth_cannot_change_the_fit():
    P, y = numbers()
    split = [(np.arange(200), np.arange(200, 300))]
    # The absolute error moves by exactly the shift only if the predictions stay as they were.
    low, high = (
        fc.compare(P, y + shift * (np.arange(300) >= 200), split, scoring="neg_mean_absolute_error")
        for shift in (100, 200)
    )
    assert [high[name] - low[name] for name in low] == pytest.approx([100] * len(low))


def test_the_table():
    table = fc.compare(*profiles())
    assert {"best_member", "mean", "median", "vote", "greedy", "log_pool", "bks", "ridge"} < set(
        table
    )
    assert np.isfinite(table.losses).all()
    assert (np.diff(table.losses) >= 0).all()
    assert table.to_frame().loc["mean", "loss"] == table["mean"]
    assert str(table).splitlines()[1].startswith(table.names[0])


def test_row_weights_and_missing_rows():
    P, y = numbers()
    keep = np.arange(300) % 7 > 0
    weighted = fc.compare(P, y, sample_weight=keep)
    P[~keep, 1] = np.nan
    assert fc.compare(P, y, nan_policy="omit").losses == pytest.approx(weighted.losses)
    assert np.isfinite(fc.AutoRegressor(nan_policy="omit").fit(P, y).predict(P)).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cv": 1}, "at least 2"),
        ({"cv": "five"}, "splitter"),
        ({"cv": [([0, 1], [1, 2])]}, "also trains on"),
        ({"scoring": "accuracy"}, "does not apply"),
        ({"combiners": {"vote": fc.VoteClassifier()}}, "for regression"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        fc.compare(*numbers(), **arguments)


def test_auto_matches_the_mean_where_that_is_ideal_and_removes_a_bias():
    P, y = fc.simulate.regression(3000, [0.5] * 5, coefficients=[1000], random_state=0)
    assert fc.compare(P, y).choice == "mean"
    for shift in 0, 3:
        model = fc.AutoRegressor().fit(P + shift, y, groups=np.arange(3000) % 11)
        assert np.std(y - P.mean(1)) > 15 * np.abs(model.predict(P + shift) - P.mean(1)).mean()


def test_auc_on_folds_that_lack_a_class_and_f1_on_the_true_labels():
    assert 0 < fc.compare(*profiles(60, 3, 10), scoring="roc_auc")["mean"] < 0.3
    P, y = profiles(n_classes=2)
    cv = selection.KFold(3)
    scores = selection.cross_val_score(fc.RuleClassifier(), P, y + 1, cv=cv, scoring="f1")
    assert fc.compare(P, y + 1, cv, scoring="f1")["mean"] == pytest.approx(1 - scores.mean())
    with pytest.raises(ValueError, match="own classes"):
        fc.compare(P, y, combiners={"mean": fc.RuleClassifier(classes=[1, 0])})
