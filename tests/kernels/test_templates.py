import numpy as np
import oracles
import pytest
from samples import assert_close, needs_real_data, pools, profiles
from scipy import stats
from scipy.special import log_softmax, softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")

SIMILARITIES = [
    "euclidean",
    "cosine",
    "manhattan",
    "jaccard",
    "symmetric_difference",
    "dempster_shafer",
]
FORMS = ["members", "diagonal", "full"]


def textbook(form, **parameters):
    return fc.GaussianTemplateClassifier(form, **{"pooling": 0, "shrinkage": 0} | parameters)


@pytest.mark.parametrize(
    ("similarity", "expected"),
    [
        ("euclidean", [0.9567, 0.9333]),
        ("symmetric_difference", [0.5, 0.5333]),
        ("dempster_shafer", [0.5558, 0.4442]),
    ],
)
def test_worked_supports(similarity, expected):
    templates = [[[0.6, 0.4], [0.8, 0.2], [0.5, 0.5]], [[0.3, 0.7], [0.4, 0.6], [0.1, 0.9]]]
    model = fc.DecisionTemplateClassifier(similarity).fit(templates, [0, 1])
    assert model.supports([[[0.3, 0.7], [0.6, 0.4], [0.5, 0.5]]])[0] == pytest.approx(
        expected, abs=5e-5
    )


def test_worked_template_and_covariance():
    P = [
        [[0.2, 0.5, 0.2, 0.1], [0.3, 0.4, 0.1, 0.2], [0.1, 0.3, 0.4, 0.2]],
        [[0.3, 0.4, 0.1, 0.2], [0.2, 0.5, 0.2, 0.1], [0.2, 0.3, 0.4, 0.1]],
        [[0.1, 0.3, 0.4, 0.2], [0.4, 0.3, 0.2, 0.1], [0.3, 0.2, 0.4, 0.1]],
    ]
    model = textbook("members", classes=range(4)).fit(P, [0, 0, 0])
    assert_close(model.templates_[0] * 30, [[6, 12, 7, 5], [9, 12, 5, 4], [6, 8, 12, 4]])
    assert_close(model.covariances_[0] * 300, [[14, -2, -1], [-2, 8, 4], [-1, 4, 5]])
    assert model.predict_proba(P).tolist() == [[1, 0, 0, 0]] * 3


@pytest.mark.parametrize("similarity", SIMILARITIES)
@pytest.mark.parametrize("shape", [(1, 2), (5, 3), (7, 41)])
def test_supports_against_numpy(similarity, shape, dtype):
    P, y = profiles(203, *shape, dtype)
    model = fc.DecisionTemplateClassifier(similarity).fit(P, y)
    assert_close(model.templates_, [P[y == label].mean(0, float) for label in range(shape[1])])
    expected = oracles.template_supports(P, model.templates_, similarity)
    assert_close(model.supports(P), expected, dtype)
    assert_close(expected[np.arange(203), model.predict(P)], expected.max(1), dtype)
    assert_close(
        model.predict_proba(P), softmax(expected / model.temperature_, 1), dtype, scale=100
    )


@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_similarity_over_the_members_present(similarity):
    P, y = profiles()
    model = fc.DecisionTemplateClassifier(similarity, nan_policy="omit").fit(P, y)
    expected = oracles.template_supports(P[:, 1:], model.templates_[:, 1:], similarity)
    P[::2, 0] = np.nan
    assert_close(model.supports(P)[::2], expected[::2])


def test_the_temperature_minimises_the_log_loss():
    P, y = profiles(3000)
    for model in (
        fc.DecisionTemplateClassifier().fit(P, y),
        fc.GaussianTemplateClassifier().fit(P, y),
    ):
        scores = model.supports(P) / model.temperature_
        losses = [-log_softmax(scores * x, 1)[np.arange(3000), y].mean() for x in (1, 0.95, 1.05)]
        assert np.argmin(losses) == 0


@pytest.mark.parametrize("shape", [(2, 2), (5, 3), (9, 6)])
def test_members_form_is_a_matrix_normal(shape, dtype):
    P, y = profiles(900, *shape, dtype)
    model = textbook("members").fit(P, y)
    for label in range(shape[1]):
        own = P[y == label].astype(float)
        deviations = own - own.mean(0)
        cov = np.einsum("nlc,nmc->lm", deviations, deviations) / (len(own) - 1)
        assert_close(model.covariances_[label], cov)
        density = stats.matrix_normal(own.mean(0), cov / shape[1]).logpdf(P)
        assert_close(model.supports(P)[:, label], density + np.log(len(own) / 900), dtype, scale=10)


def test_against_scikit_learn():
    rng = np.random.default_rng(0)
    y = np.arange(30_000) % 3
    P = rng.beta(2 + y[:, None, None], 3, (30_000, 3, 3))
    flat = P.reshape(len(P), -1)
    for model, peer in (
        (textbook("diagonal"), GaussianNB()),
        (textbook("full"), QuadraticDiscriminantAnalysis()),
        (textbook("full", pooling=1), LinearDiscriminantAnalysis()),
    ):
        supports = model.fit(P, y).supports(P)
        assert softmax(supports, 1) == pytest.approx(
            peer.fit(flat, y).predict_proba(flat), abs=1e-3
        )
        assert_close(model.predict_proba(P), softmax(supports / model.temperature_, 1))


@pytest.mark.parametrize("form", FORMS)
def test_pooling_shrinkage_and_priors(form):
    P, y = profiles()
    own, freedom = textbook(form).fit(P, y).covariances_, np.bincount(y) - 1
    mixed = 0.7 * own + 0.3 * np.average(own, axis=0, weights=freedom)
    identity = np.ones(12) if form == "diagonal" else np.eye(own.shape[1])
    spheres = np.array([(x * identity).sum() / identity.sum() * identity for x in mixed])
    model = textbook(form, pooling=0.3, shrinkage=0.1).fit(P, y)
    assert_close(model.covariances_, 0.9 * mixed + 0.1 * spheres)
    even = textbook(form, pooling=0.3, shrinkage=0.1, priors=[1, 1, 1]).fit(P, y)
    assert_close(even.supports(P) + np.log(3 * model.priors_), model.supports(P))


@pytest.mark.parametrize(
    "model",
    [
        *map(fc.DecisionTemplateClassifier, SIMILARITIES),
        *map(fc.GaussianTemplateClassifier, FORMS),
        *map(textbook, FORMS),
    ],
    ids=repr,
)
def test_degenerate_classes_stay_finite(model, dtype):
    y = np.array([0] * 5 + [1] * 5 + [2])
    P = np.eye(3, dtype=dtype)[y][:, None].repeat(4, axis=1)
    model.fit(P, y)
    assert (model.predict(P) == y).all()
    assert np.isfinite(model.supports(P)).all()
    assert 0.5 < model.predict_proba(P).max(1).min() < 1


@needs_real_data
@pytest.mark.filterwarnings("ignore:self.within_class_std_dev_")
def test_against_oracles_on_real_pools():
    for data in pools(ndim=3):
        P, y, test = data["fit"].astype(float), data["fit_y"], data["test"][:300].astype(float)
        peer = NearestCentroid().fit(P.reshape(len(P), -1), y)
        for similarity in SIMILARITIES[::-1]:
            model = fc.DecisionTemplateClassifier(similarity).fit(P, y)
            assert_close(
                model.supports(test), oracles.template_supports(test, model.templates_, similarity)
            )
        assert (model.predict(test) == peer.predict(test.reshape(300, -1))).all()
        gaussian = fc.GaussianTemplateClassifier(pooling=0.5).fit(P, y)
        density = stats.matrix_normal(gaussian.templates_[0], gaussian.covariances_[0] / P.shape[2])
        assert_close(
            gaussian.supports(test)[:, 0], density.logpdf(test) + np.log(gaussian.priors_[0])
        )


@pytest.mark.parametrize("total", [1, 3, 3.01])
def test_row_weights_that_are_not_counts(total):
    P, y = profiles(600)
    model = fc.GaussianTemplateClassifier(pooling=0.5)
    weights = total / 3 / np.bincount(y)[y]
    assert model.fit(P, y, weights).score(P, y) > model.fit(P, y).score(P, y) - 0.02


@pytest.mark.parametrize("shape", [(3, 31), (3, 33), (2, 70), (103, 3)])
def test_class_covariances_whatever_their_queues(shape):
    P, y = profiles(1500, *shape)
    model = textbook("members").fit(P, y)
    for label in 0, shape[1] - 1:
        deviations = P[y == label] - P[y == label].mean(0)
        cov = np.einsum("nlc,nmc->lm", deviations, deviations) / (len(deviations) - 1)
        assert_close(model.covariances_[label], cov)
