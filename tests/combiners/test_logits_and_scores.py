import dask.array as da
import numpy as np
import pytest
from samples import CLASSIFIERS, assert_close, each, profiles, several
from scipy.special import expit, logit, softmax
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import fastcombine as fc
from fastcombine._methods.combine import RULES

pytestmark = pytest.mark.usefixtures("backend")

classifier = each([*CLASSIFIERS, fc.AutoClassifier()])


def as_logits(P):
    return np.log(P) + np.random.default_rng(0).normal(0, 3, (*P.shape[:2], 1))


def test_logits_equal_their_softmax(classifier):
    P, y = profiles()
    expected = clone(classifier).fit(P, y).predict_proba(P)
    classifier.set_params(inputs="logits")
    for logits in as_logits(P), as_logits(P).reshape(300, -1):
        assert_close(classifier.fit(logits, y).predict_proba(logits), expected, scale=1e3)


@pytest.mark.parametrize("kind", [fc.MinVarianceClassifier, fc.LogPoolClassifier])
def test_logits_of_two_classes_or_of_labels_equal_their_sigmoid(kind):
    P, y = several("multilabel")
    for given, truth in (P, y), (P[..., 0], y[:, 0]):
        expected = kind().fit(given, truth).predict_proba(given)
        result = kind(inputs="logits").fit(logit(given), truth).predict_proba(logit(given))
        assert_close(result, expected, scale=1e3)
    assert_close(fc.combine(logit(P), task="multilabel", inputs="logits"), P.mean(1))
    assert_close(fc.combine(logit(P[..., 0]), inputs="logits"), P[..., 0].mean(1))


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_takes_logits_with_gaps(rule):
    P = profiles()[0]
    P[::3, 1] = np.nan
    expected = fc.combine(P, rule, nan_policy="omit")
    assert_close(fc.combine(as_logits(P), rule, nan_policy="omit", inputs="logits"), expected)


@pytest.mark.parametrize("stored", ["float16", "float32", "float64"])
def test_extreme_logits(stored):
    logits = np.random.default_rng(0).choice([-1e4, -30, -1, 0, 2, 1e4], (300, 3, 9)).astype(stored)
    logits[::2, 0, 1:] = -np.inf
    exact = logits.astype(float)
    for given in logits, np.asfortranarray(logits):
        assert_close(fc.combine(given, inputs="logits"), softmax(exact, 2).mean(1), "float32")
        result = fc.combine(-given, task="multilabel", inputs="logits")
        assert_close(result, expit(-exact).mean(1), "float32")
    logits[5, 2, 3] = np.nan
    with pytest.raises(ValueError, match="row 5, member 2"):
        fc.combine(logits, inputs="logits")


def in_other_units(P):
    ranks = rankdata(P[:, 0], axis=0) / len(P)
    return np.stack([ranks, logit(P[:, 1]), 100 * P[:, 2], 1e9 + 1e3 * P[:, 3]], axis=1)


@pytest.mark.parametrize("task", ["binary", "classes", "labels"])
def test_scores_on_any_scale_do_as_well_as_probabilities(task):
    P, y = profiles(6000) if task == "classes" else several("multilabel", 6000)
    if task == "binary":
        P, y = P[..., 0], y[:, 0]

    def loss(given, **options):
        shares = (
            fc.LogPoolClassifier(**options).fit(given[:3000], y[:3000]).predict_proba(given[3000:])
        )
        return log_loss(y[3000:].ravel(), shares.ravel() if task == "labels" else shares)

    assert loss(in_other_units(P), inputs="scores") < 1.03 * loss(P)


def test_tied_constant_and_inverted_members_do_no_harm():
    P, y = profiles(6000, n_classes=2)
    plain = P[..., 1]
    odd = np.c_[
        plain * [-1, 1, 1, 1], np.full(6000, 7), plain[:, 1].round(), np.full(6000, -np.inf)
    ]
    results = [
        fc.AutoClassifier(inputs="scores").fit(x[:3000], y[:3000]).predict_proba(x[3000:])[:, 1]
        for x in (plain, odd)
    ]
    assert roc_auc_score(y[3000:], results[1]) > roc_auc_score(y[3000:], results[0]) - 0.001
    assert log_loss(y[3000:], results[1]) < 1.01 * log_loss(y[3000:], results[0])


def test_the_map_is_monotone_and_is_kept_in_the_model(tmp_path):
    P, y = profiles(n_classes=2)
    ranks = rankdata(P[:, :1, 1], axis=0).astype(int)
    model = fc.RuleClassifier(inputs="scores").fit(ranks, y)
    grid = np.array([-np.inf, *range(-50, 350), np.inf])[:, None]
    shares = model.predict_proba(grid)[:, 1]
    assert (np.diff(shares) >= 0).all()
    assert 0 < shares[0] < 0.1 < 0.9 < shares[-1] < 1
    fc.save(model, tmp_path / "model.npz")
    assert_close(
        fc.load(tmp_path / "model.npz").partial_fit(ranks[:9], y[:9]).predict_proba(grid)[:, 1],
        shares,
    )
    assert_close(clone(model).fit(da.from_array(ranks, 70), y).predict_proba(grid)[:, 1], shares)
    with pytest.raises(ValueError, match="its own maps"):
        model.merge(clone(model).fit(ranks[:99], y[:99]))


def test_a_comparison_fits_the_maps_on_training_rows_alone():
    P, y = profiles(n_classes=2)
    scores, model = in_other_units(P[..., 1]), fc.MinVarianceClassifier(inputs="scores")
    expected = -cross_val_score(model, scores, y, cv=KFold(3), scoring="neg_log_loss").mean()
    assert fc.compare(scores, y, KFold(3), inputs="scores")["min_variance"] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_stacking_with_a_member_that_gives_margins(n_classes):
    X, y = make_classification(
        400, 6, n_informative=4, n_classes=n_classes, class_sep=2, random_state=0
    )
    members = [("a", LogisticRegression()), ("b", GaussianNB()), ("c", LinearSVC())]
    with pytest.raises(ValueError, match="inputs='logits' or inputs='scores'"):
        StackingClassifier(members, fc.AutoClassifier()).fit(X, y)
    stack = StackingClassifier(members, fc.AutoClassifier(inputs="scores")).fit(X[:300], y[:300])
    assert stack.score(X[300:], y[300:]) > 0.8


def test_without_a_truth_only_ranks_can_combine_scores():
    P = profiles()[0]
    result = fc.combine(in_other_units(P), "rank_mean", inputs="scores")
    assert_close(result, fc.combine(P, "rank_mean"), scale=1e7)
    with pytest.raises(ValueError, match=r"rank_mean.*RuleClassifier"):
        fc.combine(P, inputs="scores")
    with pytest.raises(ValueError, match="for classifiers"):
        fc.combine(P, task="regression", inputs="logits")
