"""The richer log pool, the stacks, fewer members, and what each member adds."""

import numpy as np
import pytest
from samples import assert_close, data_for, numbers, outputs, profiles, several
from scipy import stats
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score

import fastcombine as fc
from benchmarks import blends
from fastcombine._analysis.comparison import student_quantile
from fastcombine._summaries import folded


def test_the_pool_with_its_own_terms_is_at_its_optimum(backend):
    P, y = profiles()
    pool, logs, mean = fc.LogPoolClassifier(5).fit(P, y), np.log(P + 1e-4), P.mean(axis=1)
    scores = np.einsum("nlc,cl->nc", logs, pool.weights_ + pool.class_weights_)
    scores += pool.linear_weights_ @ P + pool.consensus_weight_ * np.log(mean + 1e-4)
    scores += np.log(mean + 1e-4) @ pool.log_mixing_.T + mean @ pool.linear_mixing_.T
    shares = softmax(scores + pool.intercept_, axis=1)
    assert_close(pool.predict_proba(P), shares)
    pull = np.eye(3)[y] - shares
    assert np.allclose(np.einsum("nc,nlc->cl", pull, logs), 160 * pool.class_weights_, atol=2e-3)
    assert np.allclose(pull.T @ np.log(mean + 1e-4), 10 * pool.log_mixing_, atol=2e-3)
    assert np.allclose(pull.T @ mean, 0.2 * pool.linear_mixing_, atol=2e-3)


def test_the_penalty_follows_the_evidence():
    rng = np.random.default_rng(0)
    P, y = profiles(400, 2)
    noise = rng.dirichlet([1] * 3, (400, 60))
    assert fc.LogPoolClassifier("cv").fit(np.hstack([P] * 30 + [noise]), y).alpha_ > 16
    assert fc.LogPoolClassifier("cv").fit(P**0.05 / 3, y).alpha_ < 16


@pytest.mark.parametrize("scoring", [None, "mae", "rmsle"])
@pytest.mark.parametrize("n_members", [3, 40])
def test_the_regression_stack_scores_by_its_formula(backend, scoring, n_members):
    P, y = numbers(2000, n_members)
    y = np.abs(y + np.abs(P[:, 0] - P[:, 1]))
    model = fc.StackRegressor(scoring).fit(P, y)
    parts = {name: values[0] for name, values in model.corrections_.items()}
    values = np.log1p(np.maximum(3 * P, 0)) if scoring == "rmsle" else 3 * P
    blend = values @ model.weights_
    gaps = np.clip(values - blend[:, None], *parts["bounds"])
    lines = np.c_[gaps, np.ones(2000)] @ parts["lines"].T
    expected = (
        blend + np.abs(gaps) @ parts["bends"] + parts["slopes"][0] * (blend - parts["slopes"][1])
    )
    expected += [np.interp(x, parts["knots"], row) for x, row in zip(blend, lines, strict=True)]
    assert parts["lines"].any()
    assert_close(
        model.predict(3 * P), np.maximum(np.expm1(expected), 0) if scoring == "rmsle" else expected
    )


def test_the_regression_stack_is_safe():
    assert blends.over_the_better_simple_blend(blends.many_members, 3) < 1.01
    assert blends.over_the_better_simple_blend(blends.drifting_biases, 6) < 1
    P, y = numbers(30)
    copies = np.hstack([P, P + 1e-9])
    assert np.abs(fc.StackRegressor().fit(copies, y).predict(copies + np.arange(8)) - y).max() < 12


@pytest.mark.parametrize("kind", [fc.StackClassifier, fc.StackRegressor])
def test_a_stack_tunes_on_a_sample_and_fits_on_all_rows(kind, monkeypatch):
    P, y = data_for(kind(), 20_000)
    y = y if kind is fc.StackClassifier else y + 0.5 * P[:, 0]
    expected = outputs(kind().fit(P, y), P)
    monkeypatch.setattr(folded, "MAX_ROWS", 1000)
    monkeypatch.setattr(folded, "WIDE_ROWS", 1000)
    from_sample = np.abs(outputs(kind().fit(P[:1000], y[:1000]), P) - expected).mean()
    assert np.abs(outputs(kind().fit(P, y), P) - expected).mean() < 0.6 * from_sample


@pytest.mark.parametrize("family", ["Auto", "Greedy"])
@pytest.mark.parametrize("task", ["Classifier", "Regressor", "several", "scores"])
def test_max_members(family, task):
    kind = getattr(fc, family + ("Regressor" if task in ("Regressor", "several") else "Classifier"))
    model = kind(max_members=2, **{"inputs": "scores"} if task == "scores" else {})
    P, y = several("regression", 300, 5) if task == "several" else data_for(model, 300, 5)
    members = {name: P[:, at] for at, name in enumerate("abcde")} | {"copy": P[:, 0]}
    expected, needed = outputs(model.fit(members, y), members), {}
    for name in members:
        try:
            assert_close(outputs(model, {x: members[x] for x in members if x != name}), expected)
        except ValueError:
            needed[name] = members[name]
    assert len(needed) == 2
    assert_close(outputs(model, needed), expected)


def test_auto_leaves_the_stack_only_on_evidence():
    rng, (P, y) = np.random.default_rng(0), numbers(2000, 7)
    assert fc.AutoRegressor().fit(P, y).comparison_.choice == "stack"
    wild = P + 1000 * (rng.random(P.shape) < 0.02) * rng.normal(size=P.shape)
    assert fc.AutoRegressor().fit(wild, y).comparison_.choice == "median"
    assert fc.AutoRegressor().fit(np.c_[P, y], y).best_.weights_[-1] == pytest.approx(1)


@pytest.mark.parametrize("make", [profiles, numbers])
def test_members_gain_and_baselines(make):
    (P, y), cv = make(), KFold(4)
    if make is profiles:
        baseline, member, scoring = LogisticRegression(), fc.GreedyClassifier(1), "neg_log_loss"
        own = -np.log(P[np.arange(300), :, y]).mean(axis=0)
    else:
        baseline, member, scoring = Ridge(), fc.GreedyRegressor(1), "neg_mean_squared_error"
        own = np.square(P - y[:, None]).mean(axis=0)
    table = fc.compare(P, y, cv, combiners={"peer": baseline})
    theirs = cross_val_score(baseline, P.reshape(300, -1), y, cv=cv, scoring=scoring)
    gains = theirs - cross_val_score(member, P, y, cv=cv, scoring=scoring)
    margin = stats.t.ppf(0.975, 3) * gains.std(ddof=1) * np.sqrt(1 / 4 + 1 / 3)
    assert (list(table), table["peer"]) == (["peer"], pytest.approx(-theirs.mean()))
    assert table.members == pytest.approx(dict(zip("0123", own, strict=True)))
    assert table.gain == pytest.approx(
        gains.mean() + np.array([0, -1, 1]) * margin, abs=0.01 * margin
    )


def test_the_quantile_of_the_interval():
    for freedom in 1, 2, 3, 4, 9, 99:
        assert student_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.003)


def test_importance_is_the_rise_when_the_pool_is_refitted():
    (P, y), cv = profiles(600), KFold(3)
    table = fc.importance(P, y, cv)

    def loss(members, moves):
        pool = fc.LogPoolClassifier(16 * 2.5**moves)
        return -cross_val_score(pool, members, y, cv=cv, scoring="neg_log_loss").mean()

    moves = min(range(-2, 3), key=lambda moves: 600 * loss(P, moves) + moves**2)
    rises = [loss(np.delete(P, member, axis=1), moves) - loss(P, moves) for member in range(4)]
    assert [table[member] for member in range(4)] == pytest.approx(rises, abs=1e-3)
    assert table.to_frame().loc["0", "importance"] == table["0"]


@pytest.mark.parametrize("n_useless", [1, 40])
def test_importance_is_not_a_members_own_quality(n_useless):
    rng = np.random.default_rng(0)
    y, errors = 100 * rng.normal(size=3000), rng.normal(size=(2 + n_useless, 3000))
    members = {"good": y + errors[0], "copy": y + errors[0], "different": y + 1.5 * errors[1]}
    members |= {f"useless {at}": y + 30 * errors[2 + at] for at in range(n_useless)}
    table = fc.importance(members, y)
    assert table.names[0] == "different"
    assert table["different"] == pytest.approx(1 - 2.25 / 3.25, abs=0.05)
    assert abs(table["good"]) < 0.02


@pytest.mark.parametrize("kind", [fc.StackClassifier, fc.StackRegressor])
def test_a_row_without_the_kept_members_takes_the_others(kind):
    model = kind(max_members=2, nan_policy="omit")
    P, y = data_for(model)
    expected, kept = outputs(model.fit(P, y), P), model.members_
    expected[7] = P[7, ~kept].mean(axis=0)
    P[7, kept] = np.nan
    assert_close(outputs(model, P), expected)
    P[9] = np.nan
    with pytest.raises(ValueError, match=r"row 9.*every member"):
        model.predict(P)


def test_one_wild_member_does_not_spoil_the_stack():
    P, y = numbers(4000)
    expected = np.std(fc.AutoRegressor().fit(P[:2000], y[:2000]).predict(P[2000:]) - y[2000:])
    P = np.c_[P, np.where(np.arange(4000) % 97, P[:, 0], 2e30)]
    predictions = fc.AutoRegressor().fit(P[:2000], y[:2000]).predict(P[2000:])
    assert np.std(predictions - y[2000:]) < 1.02 * expected


def test_a_challenger_is_fitted_on_the_sample(monkeypatch):
    monkeypatch.setattr(folded, "MAX_ROWS", 100)
    monkeypatch.setattr(folded, "WIDE_ROWS", 100)
    P, y = profiles(1000)
    P[:, 2] = np.eye(3)[y]
    assert fc.AutoClassifier().fit(P, y).best_.weights_.tolist() == [0, 0, 1, 0]
