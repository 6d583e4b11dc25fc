"""The defaults' quality on real ensembles."""

import pytest
from samples import REAL_DATA, needs_real_data, pool, pools

import fastcombine as fc
from benchmarks.outputs import against_greedy, cost_of_scores
from benchmarks.pools import geometric_mean, loss_ratios

pytestmark = needs_real_data


def against_the_mean(family, chosen):
    def ratio(data):
        kind, loss = ("Regressor", "RMSE") if data["fit"].ndim == 2 else ("Classifier", "Brier")
        return loss_ratios(getattr(fc, family + kind)(), getattr(fc, "Rule" + kind)(), [data])[
            loss
        ][0]

    return list(map(ratio, chosen))


def test_min_variance():
    ratios = against_the_mean("MinVariance", pools())
    assert geometric_mean(ratios) <= 0.80
    assert max(ratios) <= 1.03


def test_clusters():
    assert max(against_the_mean("Cluster", pools())) <= 1.04
    assert (
        max(against_the_mean("Cluster", map(pool, ["satimage_redundant", "compactiv_redundant"])))
        <= 0.90
    )


@pytest.mark.parametrize(
    ("model", "log_loss", "error"),
    [(fc.GaussianTemplateClassifier(), 1, 0.97), (fc.AutoClassifier(), 0.665, 0.85)],
    ids=str,
)
def test_classifiers_against_greedy_selection(model, log_loss, error):
    ratios = loss_ratios(model, fc.GreedyClassifier(), pools(ndim=3))
    assert geometric_mean(ratios["log loss"]) <= log_loss
    assert geometric_mean(ratios["error"]) <= error


def test_auto_regressor():
    assert (
        geometric_mean(loss_ratios(fc.AutoRegressor(), fc.GreedyRegressor(), pools(ndim=2))["RMSE"])
        <= 0.97
    )
    assert max(against_the_mean("Auto", pools(ndim=2))) <= 1.03


def test_several_labels_and_several_numbers():
    assert geometric_mean(against_greedy(REAL_DATA, "i")) <= 0.96
    assert geometric_mean(against_greedy(REAL_DATA, "f")) <= 0.995


def test_scores_cost_next_to_nothing():
    assert (cost_of_scores(REAL_DATA).max(axis=0) <= [0.002, 1.03]).all()
