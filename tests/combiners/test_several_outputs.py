"""Several numbers or labels a row. The oracle is each output on its own."""

import dask.array as da
import numpy as np
import oracles
import pandas as pd
import pytest
from samples import assert_close, each, is_classifier, outputs, run_python, several
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")

NUMBER_RULES = ["mean", "median", "trimmed_mean", "min", "max", "cluster"]
LABEL_RULES = [*NUMBER_RULES, "product", "geometric_mean", "vote", "borda"]
SEPARATE = [
    fc.MinVarianceRegressor(),
    fc.MinVarianceRegressor(center=True, nonnegative=False),
    fc.MinVarianceRegressor(covariance="diagonal", penalty="entropy", nu=0.5, center=True),
    fc.MinVarianceRegressor(penalty="gini", nu="cv"),
    fc.GreedyRegressor(per_output=True),
    fc.RidgeStackRegressor(),
    fc.MinVarianceClassifier(),
    fc.MinVarianceClassifier(center=True, penalty="entropy", nu="cv"),
    fc.RidgeStackClassifier(3.0),
    fc.RidgeStackClassifier(),
    *(fc.RuleRegressor(rule, trim=0.25) for rule in NUMBER_RULES),
    *(fc.RuleClassifier(rule, trim=0.25) for rule in LABEL_RULES),
]
SHARED = [
    fc.MinVarianceRegressor(per_output=False, center=True),
    fc.MinVarianceRegressor(per_output=False, penalty="gini", nu="cv"),
    fc.GreedyRegressor(),
    fc.ClusterRegressor(),
    fc.MinVarianceClassifier(per_class=False),
    fc.GreedyClassifier(),
    fc.GreedyClassifier(loss="brier"),
    fc.ClusterClassifier(),
    fc.LogPoolClassifier(per_class=False),
]
separate = each(SEPARATE)
tolerant = each([x for x in SEPARATE if "Ridge" not in repr(x) and "nonnegative" not in repr(x)])
model = each(
    SEPARATE[:10] + SHARED + [fc.AutoRegressor(), fc.AutoClassifier(), fc.RuleClassifier("min")]
)
in_units = each([*SHARED[:4], fc.AutoRegressor()])


def data_for(model, *shape, **options):
    return several("multilabel" if is_classifier(model) else "regression", *shape, **options)


def alone(model, P, y, given):
    result = outputs(clone(model).fit(P, y), given)
    return result[:, 1] if is_classifier(model) else result


@pytest.mark.parametrize("n_outputs", [3, 9])
def test_each_output_is_as_it_would_be_alone(separate, n_outputs, dtype):
    P, y = data_for(separate, 203, 4, n_outputs, dtype=dtype)
    expected = [alone(separate, P[..., x], y[:, x], P[..., x]) for x in range(n_outputs)]
    result = outputs(separate.fit(P, y), P)
    assert result.dtype == dtype
    assert_close(result, np.transpose(expected), dtype, scale=30)


def test_so_it_is_where_a_member_lacks_one_output(tolerant):
    P, y = data_for(tolerant.set_params(nan_policy="omit"))
    gappy = P.copy()
    gappy[np.arange(300), np.arange(300) % 4, np.arange(300) % 3] = np.nan
    expected = [alone(tolerant, P[..., x], y[:, x], gappy[..., x]) for x in range(3)]
    assert_close(outputs(tolerant.fit(P, y), gappy), np.transpose(expected))
    gappy[7, :, 2] = np.nan
    with pytest.raises(ValueError, match="row 7, P: every member is missing"):
        outputs(tolerant, gappy)


@pytest.mark.parametrize("one", SEPARATE[:9] + SHARED, ids=repr)
def test_one_output_is_todays_problem(one):
    P, y = data_for(one, 300, 4, 1)
    expected = alone(one, P[..., 0], y[:, 0], P[..., 0])
    assert_close(outputs(clone(one).fit(P, y), P), expected[:, None], scale=1e4)


def test_batches_merges_chunks_names_and_files(model, tmp_path):
    P, y = data_for(model)
    expected = outputs(clone(model).fit(P, y), P)
    assert expected.shape == y.shape
    if hasattr(model, "partial_fit"):
        assert_close(
            outputs(clone(model).fit(P[:99], y[:99]).partial_fit(P[99:], y[99:]), P), expected
        )
        if "cv" not in model.get_params().values():
            merged = clone(model).fit(P[99:], y[99:]).merge(clone(model).fit(P[:99], y[:99]))
            assert_close(outputs(merged, P), expected)
    if "Auto" not in repr(model):
        lazy = da.from_array(P, (70, 2, 2))
        result = outputs(clone(model).fit(lazy, da.from_array(y, 100)), lazy)
        assert_close(result.compute(), expected, scale=1e4)

    named = {
        at: pd.DataFrame(P[:, at], columns=list("uvw")).iloc[:, :: (-1) ** at] for at in range(4)
    }
    truth = pd.DataFrame(y, columns=list("uvw"))
    fc.save(model.fit(named, truth[["w", "u", "v"]]), tmp_path / "model.npz")
    loaded = fc.load(tmp_path / "model.npz")
    assert loaded.output_names_ == ("w", "u", "v")
    assert_close(outputs(loaded, named), expected[:, [2, 0, 1]], scale=1e4)
    assert loaded.score(named, truth) > 0.6


def test_no_output_drowns_the_others(in_units):
    P, y = several("regression")
    P[..., 1], units = P[:, ::-1, 1], np.array([1e6, 1, 1e-4])
    expected = in_units.fit(P, y).predict(P)
    assert_close(in_units.fit(P * units, y * units).predict(P * units) / units, expected, scale=100)


def test_error_covariance_and_diversity():
    for task in "regression", "multilabel":
        P, y = several(task)
        expected = [np.cov((y[:, None] - P)[..., x].T) for x in range(3)]
        assert_close(fc.error_covariance(P, y), expected)
    report = fc.diversity(P, y)
    right = ((P > 0.5) == y[:, None]).swapaxes(1, 2).reshape(-1, 4)
    for name, value in oracles.pair_measures(right[:, 0], right[:, 1]).items():
        assert report.pairwise[name][0, 1] == pytest.approx(value)
    assert report.count == 300
    P, y = several("regression")
    rescaled = fc.diversity(P * [1e6, 1, 1], y * [1e6, 1, 1])
    assert_close(*(x.pairwise["error_correlation"] for x in (rescaled, fc.diversity(P, y))))


def test_labels_are_never_normalised_and_are_decided_one_by_one():
    P, y = several("multilabel")
    model = fc.RuleClassifier().fit(P, y.astype(bool))
    assert_close(model.predict_proba(P), P.mean(1))
    assert (model.predict(P) == (P.mean(1) > 0.5)).all()
    assert model.classes_.tolist() == [0, 1, 2]


def test_greedy_selection_and_the_log_pool_for_labels():
    P, y = several("multilabel", 5000, 3, 2)
    expected = oracles.greedy(P, lambda blend: -np.log(np.abs(blend - (1 - y))).mean())
    assert_close(fc.GreedyClassifier().fit(P, y).weights_, expected)

    def odds(p):
        return np.log((p + 1e-4) / (1 - p + 1e-4))

    ones = np.broadcast_to(np.eye(2), (5000, 2, 2))
    inputs = np.hstack([odds(P), 2 * P - 1, odds(P.mean(1, keepdims=True)), ones])
    penalty, prior = 5 / np.repeat([1, 10, 50, 2000], [3, 3, 1, 2]), np.eye(9)[6]

    def loss(x):
        logits = x @ inputs
        slope = np.einsum("nik,nk->i", inputs, expit(logits) - y) + 2 * penalty * (x - prior)
        return (np.logaddexp(0, logits) - y * logits).sum() + penalty @ (x - prior) ** 2, slope

    best, pool = (
        minimize(loss, prior, jac=True, tol=1e-10).x,
        fc.LogPoolClassifier(5, per_class=False).fit(P, y),
    )
    assert pool.predict_proba(P) == pytest.approx(expit(best @ inputs), abs=2e-4)
    filled = P.copy()
    P[:, 0, 1], filled[:, 0, 1] = np.nan, P[:, 1:, 1].mean(1)
    assert_close(pool.set_params(nan_policy="omit").predict_proba(P), pool.predict_proba(filled))


@pytest.mark.parametrize(
    "scoring",
    ["accuracy", "f1_macro", "roc_auc", "average_precision", "r2", "neg_root_mean_squared_error"],
)
def test_compare_equals_scikit_learns_cross_validation(scoring):
    is_numbers = scoring.startswith(("r2", "neg"))
    model = fc.MinVarianceRegressor() if is_numbers else fc.MinVarianceClassifier()
    P, y = data_for(model)
    scores = cross_val_score(model, P, y, cv=KFold(3), scoring=scoring, error_score="raise")
    loss = fc.compare(P, y, KFold(3), scoring=scoring)["min_variance"]
    assert loss == pytest.approx((not scoring.startswith("neg")) - scores.mean())


def test_the_default_losses():
    P, y = several("regression")
    expected = np.mean((P.mean(1) - y) ** 2 / y.var(0))
    assert fc.compare(P, y, KFold(3))["mean"] == pytest.approx(expected)
    P, y = several("multilabel")
    expected = -np.log(np.abs(P.mean(1) - (1 - y))).mean()
    assert fc.compare(P, y, KFold(3))["mean"] == pytest.approx(expected)


@pytest.mark.parametrize("task", ["regression", "multilabel"])
@pytest.mark.parametrize("rule", [*NUMBER_RULES, "product", "geometric_mean", "rank_mean"])
def test_combine_treats_each_output_on_its_own(rule, task):
    P = several("multilabel", 50, 4, 9)[0]
    for nan_policy in "raise", "omit":
        options = {"weights": [1, 2, 3, 0.5], "trim": 0.25, "nan_policy": nan_policy}
        expected = np.transpose([fc.combine(P[..., x], rule, **options) for x in range(9)])
        assert_close(fc.combine(P, rule, task=task, **options), expected)
        volumes = {at: P[:, at].reshape(50, 3, 3) for at in range(4)}
        assert_close(fc.combine(volumes, rule, task=task, **options), expected.reshape(50, 3, 3))
        P[np.arange(50), np.arange(50) % 4, np.arange(50) % 9] = np.nan


def test_labels_vote_and_an_error_gives_the_place_in_a_volume():
    P = several("multilabel")[0]
    assert_close(fc.combine(P, "vote", task="multilabel"), (P > 0.5).mean(1))
    volumes = {"a": np.zeros((4, 5, 6)), "b": np.zeros((4, 5, 6))}
    volumes["b"][1, 2, 3] = 7
    with pytest.raises(ValueError, match=r"At \(1, 2, 3\), member 'b': 7 is not a probability"):
        fc.combine(volumes, task="multilabel")


P3, Y3 = several("multilabel")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fc.MinVarianceRegressor().fit(P3, Y3[:, :2]), r"\(300, 4, 3\).*\(rows, outputs\)"),
        (lambda: fc.MinVarianceRegressor().fit(P3, Y3[:, 0]), r"\(rows, members, outputs\)"),
        (lambda: fc.MinVarianceRegressor().fit(P3[..., 0], Y3), r"\(rows, members, outputs\)"),
        (lambda: fc.GreedyRegressor().fit(P3, Y3).predict(P3[..., :2]), r"\(rows, 4, 3\)"),
        (lambda: fc.GreedyRegressor().fit(P3, Y3).predict(P3[..., 0]), r"\(rows, 4, 3\)"),
        (lambda: fc.GreedyRegressor().fit(P3, Y3).partial_fit(P3, Y3[:, 0]), r"\(rows, 3\)"),
        (lambda: fc.VoteClassifier().fit(P3, Y3), "no meaning.*MinVarianceClassifier"),
        (lambda: fc.DecisionTemplateClassifier().fit(P3, Y3), "no meaning"),
        (lambda: fc.compare(P3, Y3, task="classification"), "multilabel"),
        (lambda: fc.combine(P3, "borda", task="multilabel"), "rank_mean"),
        (lambda: fc.combine(P3, "vote", task="regression"), "median"),
        (lambda: fc.combine({"a": P3, "b": P3[:9]}, task="regression"), r"\(9, 4, 3\)"),
        (lambda: fc.combine(P3 * 2, task="multilabel"), "not a probability"),
    ],
)
def test_refusals_show_what_is_expected(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_methods_need_no_scikit_learn():
    script = """
        import sys
        import fastcombine as fc
        from fastcombine._saving import archive
        fc.compare(*fc.simulate.classification(200, [0.5, 0.5], random_state=0))
        print("sklearn" in sys.modules)
    """
    assert run_python(script, FASTCOMBINE_BACKEND=fc.get_backend()) == "False"
