"""A model, its copy and its saved file agree, and hold no training rows."""

import copy
import pickle

import numpy as np
import pytest
from samples import FIXED, TUNED, assert_close, data_for, each, numbers, outputs, profiles
from sklearn.base import clone
from sklearn.metrics import log_loss

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")

model = each(FIXED + TUNED)
templates = each([fc.DecisionTemplateClassifier(), fc.GaussianTemplateClassifier()])


def twins(model, folder):
    fc.save(model, folder / "model.npz")
    pickled = pickle.loads(pickle.dumps(model))
    return copy.copy(model), copy.deepcopy(model), pickled, fc.load(folder / "model.npz")


def assert_all_give(expected, model, P, folder):
    for twin in model, *twins(model, folder):
        assert_close(outputs(twin, P), expected)


def test_assigned_weights_count_at_once(tmp_path):
    P, y = numbers()
    model = fc.MinVarianceRegressor().fit(P, y)
    model.predict(P)
    model.weights_, model.intercept_ = [0, 0, 0, 1], 2
    assert_all_give(P[:, 3] + 2, model, P, tmp_path)
    for twin in model, *twins(model, tmp_path):
        with pytest.raises(ValueError, match="read-only"):
            twin.weights_[0] = 1


def test_a_new_rule_counts_at_once(tmp_path):
    P, y = numbers()
    model = fc.RuleRegressor().fit(P, y)
    model.predict(P)
    assert_all_give(P.max(1), model.set_params(rule="max"), P, tmp_path)


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (fc.DecisionTemplateClassifier, {"similarity": "cosine"}),
        (fc.GaussianTemplateClassifier, {"pooling": 0.5}),
        (fc.VoteClassifier, {"weights": "log_odds"}),
        (fc.MinVarianceClassifier, {"inputs": "logits"}),
    ],
)
def test_other_parameters_wait_for_the_next_fit(kind, change, tmp_path):
    P, y = profiles()
    expected, model = kind().fit(P, y).predict_proba(P), kind().fit(P, y).set_params(**change)
    assert_all_give(expected, model, P, tmp_path)
    assert {repr(twin) for twin in twins(model, tmp_path)} == {repr(model)}


def test_a_change_to_the_chosen_estimator_counts(tmp_path):
    P, y = numbers()
    model = fc.AutoRegressor().fit(P + 5, y)
    before = model.predict(P)
    model.best_.weights_ = [0, 0, 0, 1]
    expected = model.best_.predict(P)
    assert not np.allclose(expected, before)
    assert_all_give(expected, model, P, tmp_path)


def test_a_model_does_not_change_with_the_arrays_that_it_was_given():
    P, y = profiles()
    classes = np.arange(3)
    model = fc.MinVarianceClassifier(classes=classes).fit(P, y)
    expected = model.predict(P)
    classes += 5
    assert (model.predict(P) == expected).all()


def assert_holds_no_row(model, P, folder):
    fc.save(model, folder / "model.npz")
    for content in (folder / "model.npz").read_bytes(), pickle.dumps(model):
        assert not any(row.tobytes() in content for row in P[::7])


def test_no_saved_model_holds_a_row(model, tmp_path):
    P, y = data_for(model)
    assert_holds_no_row(model.fit(P, y), P, tmp_path)


def test_nor_does_the_automatic_choice(tmp_path):
    P, y = profiles(600)
    model = fc.AutoClassifier().fit(P, (y + 1) % 3)
    assert model.score(P, (y + 1) % 3) > 0.8
    assert_holds_no_row(model, P, tmp_path)


def test_a_saved_table_of_votes_does_not_show_the_order_of_the_rows():
    P, y = profiles()
    forward, backward = (fc.BKSClassifier().fit(P[::step], y[::step]) for step in (1, -1))
    assert pickle.dumps(forward) == pickle.dumps(backward)


def test_templates_stay_calibrated_across_saves_and_merges(templates, tmp_path):
    (P, y), (later, truth) = profiles(3000), profiles(3000, seed=1)
    streamed, merged = clone(templates), clone(templates)
    for rows in np.split(np.arange(3000), [9, 60, 1000, 1200]):
        streamed = twins(streamed.partial_fit(P[rows], y[rows]), tmp_path)[-1]
        merged.merge(twins(clone(templates).fit(P[rows], y[rows]), tmp_path)[2])
    best = log_loss(truth, templates.fit(P, y).predict_proba(later))
    for other in streamed, merged:
        assert other.temperature_ == pytest.approx(templates.temperature_, rel=0.1)
        assert log_loss(truth, other.predict_proba(later)) < 1.01 * best


def test_templates_merged_from_shards_of_one_class_each(templates):
    P, y = profiles(3000)
    shards = (
        clone(templates).set_params(classes=[0, 1, 2]).fit(P[y == x], y[y == x]) for x in range(3)
    )
    for shard in shards:
        templates.merge(pickle.loads(pickle.dumps(shard)))
    assert log_loss(y, templates.predict_proba(P)) < log_loss(y, fc.combine(P))


def test_a_model_goes_on_as_its_saved_file_does(templates, tmp_path):
    (P, y), more = profiles(), profiles(seed=1)
    fc.save(templates.fit(P, y), tmp_path / "model.npz")
    resumed = fc.load(tmp_path / "model.npz").partial_fit(*more)
    assert_close(templates.partial_fit(*more).predict_proba(P), resumed.predict_proba(P))
