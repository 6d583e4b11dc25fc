import itertools

import numpy as np
import oracles
import pytest
from samples import assert_close, numbers, profiles
from sklearn.metrics import cohen_kappa_score

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")

BREW = """1000001000 0100101000 1011010110 1001110011 1101110001 1111010000 1010001011 0000100001
0010011001 0100100000 0000010011 1011000001 0101100110 1011111010 1111001001"""


def from_text(text):
    return np.array([[mark == "1" for mark in row] for row in text.split()])


def test_the_brew_librarys_values():
    overall = fc.diversity(correct=from_text(BREW)).overall
    expected = {
        "q": 0.0231,
        "correlation": 0.0156,
        "disagreement": 0.4889,
        "double_fault": 0.3156,
        "kohavi_wolpert": 0.22,
        "interrater_kappa": 0.0079,
        "entropy": 0.72,
        "difficulty": 0.0264,
        "generalized_diversity": 0.4365,
        "coincident_failure": 0.4889,
    }
    assert {name: overall[name] for name in expected} == pytest.approx(expected, abs=5e-5)


def test_an_odd_number_of_members():
    overall = fc.diversity(correct=from_text("111 110 100 000")).overall
    expected = {
        "entropy": 1 / 2,
        "kohavi_wolpert": 1 / 9,
        "difficulty": 5 / 36,
        "coincident_failure": 1 / 2,
    }
    assert {name: overall[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("n_members", [2, 5])
def test_pairs_against_numpy(n_members, dtype):
    P, y = profiles(1001, n_members, 4, dtype)
    votes, errors = P.argmax(2), oracles.errors(P, y)
    right, centred = (
        votes == y[:, None],
        (errors - errors.mean(1, keepdims=True)).reshape(-1, n_members),
    )
    report, of_votes = fc.diversity(P, y), fc.diversity(votes, y, task="classification")
    for i, j in itertools.permutations(range(n_members), 2):
        expected = oracles.pair_measures(right[:, i], right[:, j])
        expected["kappa"] = cohen_kappa_score(right[:, i], right[:, j])
        expected["label_disagreement"] = np.mean(votes[:, i] != votes[:, j])
        for each in report, of_votes:
            assert {name: each.pairwise[name][i, j] for name in expected} == pytest.approx(expected)
    assert_close(report.pairwise["error_correlation"], np.corrcoef(centred.T))
    assert report.overall["ensemble_loss"] == pytest.approx((errors.mean(2) ** 2).sum(0).mean())
    assert_close(report.error_rates, 1 - right.mean(0))
    blind = fc.diversity(P).overall
    assert blind == pytest.approx(
        {name: report.overall[name] for name in ("label_disagreement", "ambiguity")}
    )


def test_regression_and_the_ambiguity_decomposition():
    P, y = numbers()
    overall = fc.diversity(P, y).overall
    assert overall["member_loss"] == pytest.approx(np.mean((P - y[:, None]) ** 2))
    assert overall["ambiguity"] == pytest.approx(P.var(1).mean())
    assert overall["ensemble_loss"] == pytest.approx(overall["member_loss"] - overall["ambiguity"])
    assert fc.diversity(P + 1e9, task="regression").overall == pytest.approx(
        {"ambiguity": P.var(1).mean()}
    )


def test_weights_and_merging():
    P, y = profiles()
    counts = np.arange(300) % 3
    repeated = fc.diversity(P.repeat(counts, 0), y.repeat(counts))
    assert fc.diversity(P, y, sample_weight=counts).overall == pytest.approx(repeated.overall)
    merged = fc.diversity(P[:100], y[:100]).merge(fc.diversity(P[100:], y[100:]))
    assert merged.overall == pytest.approx(fc.diversity(P, y).overall)


@pytest.mark.parametrize("weights", [None, [0.1, 0.7, 0.3, 1.9]])
def test_an_undefined_pair_is_left_out_of_the_mean(weights):
    report = fc.diversity(correct=from_text("111 110 101 100"), sample_weight=weights)
    assert np.isnan(report.pairwise["q"][0]).all()
    assert report.overall["q"] == report.pairwise["q"][1, 2]
    assert fc.diversity(correct=np.ones((3, 2), bool)).overall["coincident_failure"] == 0


def test_the_report_names_copies_and_biased_members():
    P, y = fc.simulate.regression(2000, [0.5, 0.5, 0.5], random_state=0)
    report = fc.diversity({"a": P[:, 0], "b": P[:, 1], "high": P[:, 2] + 1, "copy": P[:, 0]}, y)
    assert report.biased == ["high"]
    assert report.redundant_pairs(1) == [("a", "copy", pytest.approx(1))]
    assert "1.0000  a and copy" in str(report)


def test_an_ambiguous_task_must_be_named():
    with pytest.raises(ValueError, match="task="):
        fc.diversity([[0, 1], [1, 1]], [0, 1])
