"""The combiners that weigh members: minimum variance, greedy, ridge and the log pool."""

import numpy as np
import oracles
import pytest
from samples import assert_close, numbers, profiles
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import Ridge

import fastcombine as fc
from fastcombine._methods import greedy
from fastcombine._summaries.folds import deal

pytestmark = pytest.mark.usefixtures("backend")


def five_folds(n_rows, n_classes=1):
    stops, first = deal(0, n_rows, n_classes)
    folds = np.repeat((first + np.arange(len(stops))) % 5, np.diff(stops, prepend=0))
    return [folds == fold for fold in range(5)]


def as_probabilities(scores):
    clipped = np.maximum(scores, 0)
    return clipped / clipped.sum(1, keepdims=True)


@pytest.mark.parametrize("shape", [(1, 2), (3, 3), (10, 11)])
@pytest.mark.parametrize("per_class", [True, False])
def test_min_variance_classifier(shape, per_class, dtype):
    P, y = profiles(1003, *shape, dtype)
    model = fc.MinVarianceClassifier(per_class=per_class).fit(P, y)
    moments = oracles.second_moments(P, y)
    expected = list(map(oracles.simplex, moments)) if per_class else oracles.simplex(moments.sum(0))
    assert_close(model.weights_, expected)
    blend = as_probabilities((P * np.atleast_2d(expected).T).sum(1))
    assert_close(model.predict_proba(P), blend, dtype)
    assert (model.predict(P) == blend.argmax(1)).all()


def test_centring_removes_the_bias(dtype):
    P, y = numbers(dtype=dtype)
    model = fc.MinVarianceRegressor(center=True, nonnegative=False).fit(P, y)
    solved = np.linalg.solve(np.cov(oracles.errors(P, y)[0].T), np.ones(4))
    assert_close(model.weights_, solved / solved.sum())
    assert_close(model.predict(P), P @ model.weights_ + np.mean(y - P @ model.weights_), dtype)
    P, y = profiles(dtype=dtype)
    model = fc.MinVarianceClassifier(center=True).fit(P, y)
    scores = (P * model.weights_.T).sum(1)
    assert_close(
        model.predict_proba(P), as_probabilities(scores + (np.eye(3)[y] - scores).mean(0)), dtype
    )


@pytest.mark.parametrize(
    "model",
    [
        fc.MinVarianceRegressor(),
        fc.MinVarianceRegressor(penalty="entropy", nu="cv"),
        fc.GreedyRegressor(),
        fc.ClusterRegressor(),
    ],
    ids=repr,
)
def test_weights_do_not_depend_on_units(model):
    P, y = numbers()
    weights = model.fit(P, y).weights_
    assert_close(model.fit(P * 1e-9, y * 1e-9).weights_, weights)
    assert model.fit(P + 1e9, y + 1e9).weights_ == pytest.approx(weights, abs=1e-6)


def test_missing_members_are_renormalised_or_refused():
    model = fc.MinVarianceClassifier(nan_policy="omit").fit(*profiles(300, 2, 2))
    assert_close(model.predict_proba([[[0.8, 0.2], [np.nan, np.nan]]]), [[0.8, 0.2]])
    assert model.predict_proba(np.zeros((1, 2, 2))).tolist() == [[0.5, 0.5]]
    model = fc.MinVarianceRegressor(nonnegative=False, nan_policy="omit").fit(*numbers())
    with pytest.raises(ValueError, match="negative weights"):
        model.predict([[1, 2, 3, np.nan]])


def test_a_member_without_weight_may_be_absent():
    y = np.arange(20.0)
    model = fc.MinVarianceRegressor().fit({"good": y + 1, "bad": y + 2}, y)
    assert model.weights_.tolist() == [1, 0]
    assert (model.predict({"good": y}) == y).all()
    assert (model.predict(np.c_[y, y * np.nan]) == y).all()
    with pytest.raises(ValueError, match="Missing member: 'good'"):
        model.predict({"bad": y})
    with pytest.raises(ValueError, match="every member is missing"):
        model.set_params(nan_policy="omit").predict([[np.nan, np.nan]])


@pytest.mark.parametrize("penalty", ["gini", "entropy"])
@pytest.mark.parametrize("center", [False, True])
def test_the_path_is_true_cross_validation(penalty, center):
    P, y = numbers(200, 6)
    model = fc.MinVarianceRegressor(penalty=penalty, nu="cv", center=center).fit(P, y)
    for nu, weights, loss in list(zip(*model.path_, strict=True))[::4]:
        fixed, residuals = fc.MinVarianceRegressor(penalty=penalty, nu=nu, center=center), []
        for held in five_folds(200):
            residuals += list(fixed.fit(P[~held], y[~held]).predict(P[held]) - y[held])
        assert loss == pytest.approx(np.mean(np.square(residuals)))
        assert_close(fixed.fit(P, y).weights_, weights)
    assert model.nu_ == model.path_.nu[model.path_.loss.argmin()]
    streamed = fc.MinVarianceRegressor(**model.get_params())
    for rows in np.split(np.arange(200), [1, 3, 90]):
        streamed.partial_fit(P[rows], y[rows])
    assert_close(streamed.path_.loss, model.path_.loss)


@pytest.mark.parametrize(("n_rows", "n_classes"), [(200, 2), (5000, 10), (10**6, 50)])
def test_folds_hold_up_on_sorted_rows(n_rows, n_classes):
    y = np.arange(n_rows) * n_classes // n_rows
    folds = five_folds(n_rows, n_classes)
    counts = np.array([np.bincount(y[fold], minlength=n_classes) for fold in folds])
    assert counts.sum() == n_rows
    assert (counts / counts.sum(0)).max() < 0.35
    # Time-ordered rows are held out in long stretches.
    assert np.count_nonzero(np.diff(five_folds(n_rows)[0])) < 8 * np.log2(n_rows)


def test_greedy_selection(dtype, monkeypatch):
    P, y = numbers(500, 7, dtype)
    expected = oracles.greedy(P.astype(float), lambda blend: np.mean((blend - y) ** 2))
    assert_close(fc.GreedyRegressor().fit(P, y).weights_, expected)
    P, y = profiles(500, 7, 4, dtype)
    expected = oracles.greedy(P.astype(float), lambda blend: np.mean((blend - np.eye(4)[y]) ** 2))
    assert_close(fc.GreedyClassifier(loss="brier").fit(P, y).weights_, expected)
    expected = oracles.greedy(
        P.astype(float), lambda blend: -np.log(blend[np.arange(500), y]).mean()
    )
    assert_close(fc.GreedyClassifier().fit(P, y).weights_, expected)
    monkeypatch.setattr(greedy, "KEPT_SUPPORTS", 0)
    assert_close(fc.GreedyClassifier().fit(P, y).weights_, expected)


def test_greedy_tells_copies_from_ties():
    P, y = np.array([[1.0, -1.0, 1.0], [1.0, -1.0, 1.0]]), np.zeros(2)
    assert fc.GreedyRegressor(1).fit(P, y).weights_.tolist() == [0.5, 0, 0.5]


@pytest.mark.parametrize("alpha", [0.01, 10])
def test_ridge_against_scikit_learn(alpha, dtype):
    weights = np.random.default_rng(0).uniform(0, 2, 300)
    P, y = numbers(dtype=dtype)
    peer = Ridge(alpha).fit(P.astype(float), y, weights)
    assert_close(
        fc.RidgeStackRegressor(alpha).fit(P, y, weights).predict(P), peer.predict(P), dtype
    )
    P, y = profiles(dtype=dtype)
    flat = P.reshape(300, -1).astype(float)
    model, peer = (
        fc.RidgeStackClassifier(alpha).fit(P, y, weights),
        Ridge(alpha).fit(flat, np.eye(3)[y], weights),
    )
    assert_close(model.coef_, peer.coef_, dtype)
    assert_close(model.predict_proba(P), as_probabilities(peer.predict(flat)), dtype)


def test_ridge_chooses_the_alpha_of_generalised_cross_validation():
    P, y = numbers(40, 25)
    chosen, centred = fc.RidgeStackRegressor().fit(P, y).alpha_, P - P.mean(0)

    def loss(alpha):
        hat = centred @ np.linalg.solve(centred.T @ centred + alpha * np.eye(25), centred.T)
        residuals = y - Ridge(alpha).fit(P, y).predict(P)
        return residuals @ residuals / (39 - 1.4 * hat.trace()) ** 2

    assert loss(chosen) < min(loss(chosen * 10**0.5), loss(chosen / 10**0.5))


@pytest.mark.parametrize("n_rows", [200, 9000])
def test_log_pool_against_a_general_optimiser(n_rows, dtype):
    P, y = profiles(n_rows, 3, 4, dtype)
    exact = P.astype(float)
    ones = np.broadcast_to(np.eye(4), (n_rows, 4, 4))
    inputs = np.hstack(
        [np.log(exact + 1e-4), exact, np.log(exact.mean(1, keepdims=True) + 1e-4), ones]
    )
    penalty, prior = 5 / np.repeat([1, 10, 50, 1000], [3, 3, 1, 4]), np.eye(11)[6]

    def loss(x):
        logs = log_softmax(x @ inputs, 1)
        slope = np.einsum("nic,nc->i", inputs, np.exp(logs) - np.eye(4)[y])
        return penalty @ (x - prior) ** 2 - logs[
            np.arange(n_rows), y
        ].sum(), slope + 2 * penalty * (x - prior)

    best = minimize(loss, prior, jac=True, tol=1e-10).x
    model = fc.LogPoolClassifier(5, per_class=False).fit(P, y)
    assert model.weights_ == pytest.approx(best[:3], abs=1e-3)
    assert model.predict_proba(P) == pytest.approx(softmax(best @ inputs, 1), abs=2e-4)

    filled = P.copy()
    P[:, 0], filled[:, 0] = np.nan, P[:, 1:].mean(1)
    assert_close(
        model.set_params(nan_policy="omit").predict_proba(P), model.predict_proba(filled), dtype
    )


def test_a_class_whose_members_are_missing_borrows_weights():
    P, y = profiles(n_members=2)
    P[:, 0, 0] = y == 0
    model = fc.MinVarianceClassifier(nan_policy="omit").fit(P, y)
    assert model.weights_[0].tolist() == [1, 0]
    assert_close(model.predict_proba([[[np.nan] * 3, [0.98, 0.01, 0.01]]]), [[0.98, 0.01, 0.01]])


@pytest.mark.parametrize("shape", [(33, 17), (7, 3, 8), (9, 2, 5), (50, 3, 11), (301, 4, 19)])
def test_long_rows_are_blended_in_place(shape, dtype):
    P, y = (numbers if len(shape) == 2 else profiles)(*shape, dtype=dtype)
    if P.ndim == 2:
        model = fc.RidgeStackRegressor(1).fit(P, y)
        assert_close(model.predict(P), P @ model.coef_ + model.intercept_, dtype)
    else:
        model = fc.MinVarianceClassifier(center=True, classes=range(shape[2])).fit(P, y)
        expected = as_probabilities((P * model.weights_.T).sum(1) + model.intercept_)
        assert_close(model.predict_proba(P), expected, dtype)
        assert_close(
            model.set_params(center=False).fit(P, y).predict_proba(0 * P), 1 / shape[2], dtype
        )
    assert_close(fc.combine(P), P.mean(1), dtype)
    P[-1, -1] = np.nan
    assert_close(fc.combine(P, nan_policy="omit"), np.nanmean(P, 1), dtype)
    with pytest.raises(ValueError, match=f"row {shape[0] - 1}, member {shape[1] - 1}"):
        fc.combine(P)


def test_log_pool_converges_where_its_sample_has_a_row_or_two_of_each_class():
    P, y = profiles(6000, 2, 600, "float32")
    assert fc.LogPoolClassifier().fit(P, y).n_iter_ < 40
