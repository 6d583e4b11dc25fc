"""Metrics against scikit-learn's, and fitting for them."""

import pickle

import numpy as np
import pytest
from samples import assert_close, numbers, profiles, several
from sklearn import metrics
from sklearn.model_selection import KFold, cross_val_score

import fastcombine as fc

QWK = metrics.make_scorer(metrics.cohen_kappa_score, weights="quadratic")
ORACLES = {"qwk": QWK, "kappa": metrics.make_scorer(metrics.cohen_kappa_score)}


def loss_of_the_mean(P, y, scoring, weight, model=None):
    split = [(np.arange(20), np.arange(20, len(y)))]
    combiners = {"mean": model or fc.RuleClassifier()}
    return fc.compare(P, y, split, scoring=scoring, sample_weight=weight, combiners=combiners)[
        "mean"
    ]


def assert_as_scikit_learn(P, y, name, weight=None):
    scorer = ORACLES.get(name) or metrics.get_scorer(name)
    model = fc.RuleClassifier().fit(P, y)
    expected = scorer(model, P[20:], y[20:], sample_weight=None if weight is None else weight[20:])
    assert 1 - loss_of_the_mean(P, y, name, weight) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("weight", [None, np.arange(300) % 4 + 0.5])
@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_areas_with_ties(backend, dtype, name, weight):
    P, y = profiles(n_members=2, n_classes=2)
    second = (P[..., 1] * 8).round() / 8
    assert_as_scikit_learn(np.stack([1 - second, second], axis=2).astype(dtype), y, name, weight)


@pytest.mark.parametrize(
    ("n_classes", "names"),
    [
        (2, "f1 precision recall jaccard matthews_corrcoef"),
        (4, "f1_macro f1_micro jaccard_weighted balanced_accuracy matthews_corrcoef kappa qwk"),
        (4, "roc_auc_ovr"),
    ],
)
def test_metrics_of_classes(n_classes, names):
    for name in names.split():
        assert_as_scikit_learn(*profiles(n_classes=n_classes), name, np.arange(300) % 3 + 1.0)


@pytest.mark.parametrize("name", ["f1_macro", "recall_micro", "precision_weighted"])
def test_metrics_of_labels(name):
    assert_as_scikit_learn(*several("multilabel"), name)


@pytest.mark.parametrize(
    ("scoring", "oracle"),
    [
        ("mae", metrics.mean_absolute_error),
        ("rmsle", lambda y, x: metrics.root_mean_squared_log_error(y, np.maximum(x, 0))),
        (metrics.median_absolute_error, metrics.median_absolute_error),
        ("auc", lambda y, x: -metrics.roc_auc_score(y, x[:, 1])),
        (lambda y, x: np.abs(x[:, 1] - y).mean(), lambda y, x: np.abs(x[:, 1] - y).mean()),
    ],
)
def test_greedy_selection_on_a_metric(backend, scoring, oracle):
    is_classifier = scoring == "auc" or getattr(scoring, "__name__", "") == "<lambda>"
    P, y = profiles(n_classes=2) if is_classifier else numbers()
    y = y if is_classifier else np.abs(y)
    counts, prefixes = np.zeros(4), []
    for step in range(1, 7):
        losses = [oracle(y, np.tensordot(P, (counts + x) / step, (1, 0))) for x in np.eye(4)]
        counts[np.argmin(losses)] += 1
        prefixes.append((min(losses), step, counts / step))
    model = (fc.GreedyClassifier if is_classifier else fc.GreedyRegressor)(6, scoring=scoring)
    assert_close(model.fit(P, y).weights_, min(prefixes)[2])


def rare_and_ordered(n_rows=6000):
    """Members that know the true probabilities of three grades, the last of which is rare."""
    rng = np.random.default_rng(0)
    above = 1 / (1 + np.exp(np.array([0.5, 3]) - rng.normal(size=(n_rows, 1))))
    shares = -np.diff(above, prepend=1, append=0)
    y = (rng.random((n_rows, 1)) < above).sum(axis=1)
    return np.stack([shares, 0.7 * shares + 0.1], axis=1), y


@pytest.mark.parametrize("kind", [fc.AutoClassifier, fc.GreedyClassifier])
@pytest.mark.parametrize("scoring", ["balanced_accuracy", "f1_macro", "qwk", QWK])
def test_a_decision_rule_helps_is_saved_and_leaves_the_probabilities(kind, scoring, tmp_path):
    P, y = rare_and_ordered()
    fitted = kind(scoring=scoring) if kind is fc.AutoClassifier else kind(3, scoring=scoring)
    fitted.fit(P[:2000], y[:2000])
    scorer, shares = ORACLES.get(scoring) or metrics.get_scorer(scoring), fitted.predict_proba(P)
    likeliest = fc.RuleClassifier().fit(shares[:, None], y)
    assert (
        scorer(fitted, P[2000:], y[2000:]) > scorer(likeliest, shares[2000:, None], y[2000:]) + 0.02
    )
    if kind is fc.AutoClassifier:
        assert_close(shares, fc.StackClassifier().fit(P[:2000], y[:2000]).predict_proba(P))
    fc.save(fitted, tmp_path / "model.npz")
    for copy in fc.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(fitted)):
        assert np.array_equal(copy.predict(P), fitted.predict(P))


def test_text_labels_give_the_results_of_numbers():
    (P, y), grades = rare_and_ordered(1000), np.array(["low", "mid", "high"])
    expected = grades[fc.StackClassifier("qwk").fit(P, y).predict(P)]
    model = fc.StackClassifier("qwk", classes=grades).fit(P, grades[y])
    assert (model.predict(P) == expected).mean() > 0.99
    P, y = profiles(n_classes=2)
    for name in "f1", "average_precision":
        named = np.array(["no", "yes"])[y]
        assert loss_of_the_mean(P, named, name, None) == loss_of_the_mean(P, y, name, None)


def test_thresholds_for_several_labels():
    P, y = rare_and_ordered()
    P, labels = P[:, :, 1:], y[:, None] == [1, 2]
    tuned, plain = (fc.StackClassifier(x).fit(P, labels).predict(P) for x in ("f1_macro", None))
    assert metrics.f1_score(labels, tuned, average="macro") > 0.1 + metrics.f1_score(
        labels, plain, average="macro"
    )


def test_regressors_aim_at_their_metric():
    rng = np.random.default_rng(0)
    signal = rng.uniform(5, 50, 4000)
    P, y = signal[:, None] + rng.normal(size=(4000, 3)), signal * rng.lognormal(0, 0.7, 4000)

    def pinball(y, prediction):
        return metrics.mean_pinball_loss(y, prediction, alpha=0.9)

    plain = fc.AutoRegressor().fit(P[:2000], y[:2000]).predict(P[2000:])
    oracles = {"mae": metrics.mean_absolute_error, "rmsle": metrics.root_mean_squared_log_error}
    for scoring, loss in (oracles | {pinball: pinball}).items():
        aimed = fc.AutoRegressor(scoring).fit(P[:2000], y[:2000]).predict(P[2000:])
        assert loss(y[2000:], aimed) < 0.98 * loss(y[2000:], plain)


def test_a_comparison_applies_each_models_own_rule():
    (P, y), model = rare_and_ordered(900), fc.GreedyClassifier(2, scoring="balanced_accuracy")
    table = fc.compare(P, y, KFold(3), scoring="balanced_accuracy", combiners={"greedy": model})
    scores = cross_val_score(model, P, y, cv=KFold(3), scoring="balanced_accuracy")
    assert table["greedy"] == pytest.approx(1 - scores.mean())


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        (metrics.f1_score, "make_scorer"),
        (lambda y, labels: metrics.f1_score(y, labels), "what predict_proba returns"),
        (lambda model, X, y: 0, "other arguments"),
        (3, "a metric's name"),
        ("rocauc", "a short one: ap, auc"),
        (metrics.make_scorer(metrics.zero_one_loss), "wrong way round"),
        ("rmsle", "does not apply"),
    ],
)
def test_a_wrong_scoring_is_explained(scoring, message):
    with pytest.raises(ValueError, match=message):
        fc.AutoClassifier(scoring).fit(*profiles())


def test_a_negative_truth_has_no_logarithm():
    with pytest.raises(ValueError, match="truth of 0 or more"):
        fc.AutoRegressor("rmsle").fit(*numbers())


def test_counts_under_a_metric_that_needs_positive_numbers():
    rng = np.random.default_rng(0)
    rates = rng.lognormal(0, 1.2, 600)
    P, y = rates[:, None] * rng.lognormal(0, 0.4, (600, 4)), rng.poisson(rates) * 1.0
    assert fc.AutoRegressor("mean_poisson_deviance").fit(P, y).predict(P).min() > 0
    with pytest.raises(ValueError, match="holds a 0"):
        fc.AutoRegressor("mape").fit(P, y)
