from collections import Counter, defaultdict

import numpy as np
import pytest
from samples import assert_close, profiles
from sklearn.naive_bayes import CategoricalNB

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")

SHAPES = [(1, 2), (5, 3), (15, 19)]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_log_odds_vote_is_bayes_rule_for_independent_members(shape, dtype):
    """Each member is right at its own rate, and otherwise names any other class."""
    P, y = profiles(500, *shape, dtype)
    votes, n_classes = P.argmax(2), shape[1]
    accuracies = (votes == y[:, None]).mean(0)[:, None]
    is_voted = votes[..., None] == np.arange(n_classes)
    likelihoods = np.where(is_voted, accuracies, (1 - accuracies) / (n_classes - 1)).prod(1)
    for given in P, votes:
        posterior = fc.VoteClassifier("log_odds").fit(given, y).predict_proba(given)
        assert_close(posterior, likelihoods / likelihoods.sum(1, keepdims=True), dtype)


def test_perfect_and_hopeless_members_get_finite_weights():
    y = np.arange(50) % 2
    model = fc.VoteClassifier("log_odds").fit(np.c_[y, 1 - y], y)
    assert_close(model.weights_, [np.log(99), -np.log(99)])


def test_ties_go_to_the_first_class_and_silent_members_abstain():
    model = fc.VoteClassifier().fit([[1, 1, 2, 2], [2, 2, 1, 1]], [1, 2])
    assert model.predict([[2, 2, 1, 1]]).tolist() == [1]
    P = np.array([[[0, 0], [0, 0], [0.2, 0.8]]] * 2)
    assert fc.VoteClassifier().fit(P, ["a", "b"]).predict(P).tolist() == ["b", "b"]


@pytest.mark.parametrize("shape", SHAPES)
def test_naive_bayes(shape, dtype):
    P, y = profiles(500, *shape, dtype)
    votes, weights = P.argmax(2), np.arange(500) % 3 + 0.5
    peer = CategoricalNB(alpha=1 / shape[1], min_categories=shape[1]).fit(votes, y, weights)
    for given in P, votes:
        model = fc.NaiveBayesClassifier().fit(given, y, weights)
        assert_close(model.predict_proba(given), peer.predict_proba(votes), dtype, scale=3)


def test_naive_bayes_ignores_a_missing_vote():
    P, y = profiles()
    model, fewer = (
        fc.NaiveBayesClassifier(nan_policy="omit").fit(P, y),
        fc.NaiveBayesClassifier().fit(P[:, 1:], y),
    )
    P[:, 0] = np.nan
    assert_close(model.predict_proba(P), fewer.predict_proba(P[:, 1:]))


@pytest.mark.parametrize("shape", SHAPES)
def test_behaviour_knowledge_space(shape, dtype):
    P, y = profiles(600, *shape, dtype)
    votes, table = P.argmax(2), defaultdict(Counter)
    for row, label in zip(votes[:400], y, strict=False):
        table[tuple(row)][label] += 1
    counters = (table.get(tuple(row), Counter(row)) for row in votes)
    counts = np.array([[counter[label] for label in range(shape[1])] for counter in counters])
    for given in P, votes:
        model = fc.BKSClassifier().fit(given[:400], y[:400])
        assert (model.predict(given) == counts.argmax(1)).all()
        assert_close(model.predict_proba(given), counts / counts.sum(1, keepdims=True), dtype)


@pytest.mark.parametrize("stored", ["float16", "float32", "float64"])
@pytest.mark.parametrize("n_classes", [192, 203])
def test_long_profiles_are_read_as_a_tile_would_read_them(stored, n_classes):
    rng = np.random.default_rng(n_classes)
    P = (rng.integers(0, 60, (300, 3, n_classes)) / 4096).astype(stored)  # with many ties
    P[::7, 1], P[::5, 2, -1] = 0, 1
    y, weights = np.arange(300) % n_classes, np.arange(300) % 3
    weights[:n_classes] += 1
    gappy = P.copy()
    gappy[150, 0, -2] = np.nan
    for kind in fc.VoteClassifier, fc.NaiveBayesClassifier, fc.BKSClassifier, fc.GreedyClassifier:
        for given in P, gappy:
            in_order, tiled = (
                kind(nan_policy="omit").fit(x, y, weights).predict_proba(x)
                for x in (given, np.asfortranarray(given))
            )
            assert_close(in_order, tiled, in_order.dtype)
        with pytest.raises(ValueError, match="row 150"):
            kind().fit(gappy, y)
    counts = (P.argmax(2)[..., None] == np.arange(n_classes)) * P.any(2)[..., None]
    assert (fc.combine(P, "vote").argmax(1) == counts.sum(1).argmax(1)).all()


def test_thousands_of_float32_shares_sum_to_one():
    logits = np.zeros((9, 2, 4000), "float32")
    logits[:, :, 0] = 9
    shares = fc.combine(logits, inputs="logits")
    model = fc.RuleClassifier("max", classes=range(4000)).fit(shares[:, None], np.arange(9))
    for result in shares, model.predict_proba(shares[:, None]):
        assert np.abs(result.sum(1, dtype=float) - 1).max() < 3e-6
