"""Each feature beside its peers.

A feature takes the input as fastcombine will see it, the plain array and the truth. It returns
fastcombine's call, then the peers' calls; whatever it does first is not timed.
"""

import warnings
from functools import partial

import numpy as np

import fastcombine as fc

from . import peers
from .forecasts import FORECASTS
from .inputs import several_outputs

TRAINING_ROWS = 20_000
FEATURES = {}


def feature(function):
    FEATURES[function.__name__.replace("_", " ")] = function
    return function


def kind_of(family, P):
    return getattr(fc, family + ("Regressor" if P.ndim == 2 else "Classifier"))


def trained(model, P, y):
    return model.fit(P[:TRAINING_ROWS], y[:TRAINING_ROWS])


def quietly(call, *arguments):
    def run():
        with warnings.catch_warnings(action="ignore"):
            return call(*arguments)

    return run


@feature
def covariance(given, P, y):
    return partial(fc.error_covariance, given, y), partial(peers.covariance, P, y)


@feature
def min_variance_fit(given, P, y):
    return partial(kind_of("MinVariance", P)().fit, given, y), partial(peers.min_variance, P, y)


@feature
def weighted_fit(given, P, y):
    fit = partial(kind_of("MinVariance", P)().fit, given, y, 1.0 + np.arange(len(y)) % 3)
    return fit, partial(peers.min_variance, P, y)


@feature
def fit_with_gaps(given, P, y):
    gappy = P.copy()
    gappy[::50, 0] = np.nan

    def peer():
        complete = ~np.isnan(np.einsum("nk->n", peers.flat(gappy)))
        return peers.min_variance(gappy[complete], y[complete])

    return partial(kind_of("MinVariance", P)(nan_policy="omit").fit, gappy, y), peer


@feature
def fit_with_text_labels(given, P, y):
    labels = np.array([f"class {code:04}" for code in range(P.shape[2])])[y]
    fit = partial(fc.MinVarianceClassifier().fit, given, labels)
    return fit, lambda: peers.min_variance(P, np.unique(labels, return_inverse=True)[1])


def tuned_fit(penalty, given, P, y):
    """The peer is a plain fit: this measures what tuning adds."""
    kind = kind_of("MinVariance", P)
    return partial(kind(penalty=penalty, nu="cv").fit, given, y), partial(kind().fit, given, y)


@feature
def blend(given, P, y):
    model = trained(kind_of("MinVariance", P)(penalty="gini", nu=1.0), P, y)
    weights = model.weights_.T.astype(np.promote_types(P.dtype, "float32"), order="C")
    if P.ndim == 2:
        return partial(model.predict, given), lambda: P @ weights
    return partial(model.predict_proba, given), lambda: peers.normalised(
        np.einsum("nlc,lc->nc", P, weights)
    )


@feature
def multi_output_fit(given, P, y):
    targets = several_outputs(P, "regression")
    return partial(fc.MinVarianceRegressor().fit, given, targets), partial(
        peers.min_variance, P, targets
    )


def blend_outputs(task, given, P, y):
    kind = fc.MinVarianceRegressor if task == "regression" else fc.MinVarianceClassifier
    model = trained(kind(penalty="gini", nu=1.0), P, several_outputs(P, task))
    weights = model.weights_.T.astype(P.dtype, order="C")
    score = model.predict if task == "regression" else model.predict_proba
    return partial(score, given), partial(np.einsum, "nlk,lk->nk", P, weights)


@feature
def blend_from_logits(given, P, y):
    from scipy.special import softmax

    logits = np.log(P)
    model = trained(fc.MinVarianceClassifier(penalty="gini", nu=1.0, inputs="logits"), logits, y)
    weights = model.weights_.T.astype(P.dtype, order="C")
    return partial(model.predict_proba, logits), lambda: peers.normalised(
        np.einsum("nlc,lc->nc", softmax(logits, axis=2), weights)
    )


@feature
def mean_of_float16_logits(given, P, y):
    from scipy.special import softmax

    logits, even = np.log(P).astype(np.float16), np.full(P.shape[1], 1 / P.shape[1], np.float32)

    def peer(part):
        return np.einsum("nlc,l->nc", softmax(part.astype(np.float32), axis=2), even)

    return partial(fc.combine, logits, inputs="logits"), partial(peers.in_chunks(peer), logits)


@feature
def mean_with_gaps(given, P, y):
    gappy = P.copy()
    gappy[::50, 0] = np.nan
    return partial(fc.combine, gappy, nan_policy="omit"), partial(
        peers.in_chunks(partial(np.nanmean, axis=1)), gappy
    )


@feature
def greedy_fit(given, P, y):
    peer = peers.greedy_squared if P.ndim == 2 else peers.greedy_true_class
    return partial(kind_of("Greedy", P)().fit, given, y), partial(peer, P, y)


@feature
def greedy_fit_against_autogluon(given, P, y):
    return partial(kind_of("Greedy", P)().fit, given, y), partial(peers.autogluon, P, y)


@feature
def auto_fit(given, P, y):
    return partial(fc.AutoClassifier().fit, given, y), partial(peers.autogluon, P, y)


@feature
def greedy_auc_fit(given, P, y):
    return partial(fc.GreedyClassifier(scoring="auc").fit, given, y), partial(
        peers.greedy_auc, P, y
    )


@feature
def greedy_mae_fit(given, P, y):
    def peer():
        return peers.greedy(P.T.copy(), lambda blend: np.abs(blend - y).mean())

    return partial(fc.GreedyRegressor(scoring="mae").fit, given, y), peer


@feature
def compare(given, P, y):
    return quietly(fc.compare, given, y), quietly(peers.cross_validate, P, y)


@feature
def auto_fit_against_cross_validation(given, P, y):
    return quietly(kind_of("Auto", P)().fit, given, y), quietly(peers.cross_validate, P, y)


@feature
def stack_fit(given, P, y):
    from sklearn.linear_model import LogisticRegressionCV, RidgeCV

    def peer():
        if P.ndim == 2:
            return RidgeCV(np.logspace(-6, 1, 15) * len(y)).fit(P, y)
        return LogisticRegressionCV(Cs=4).fit(np.log(peers.flat(P) + 1e-4), y)

    return partial(kind_of("Stack", P)().fit, given, y), quietly(peer)


@feature
def importance(given, P, y):
    return partial(fc.importance, given, y), partial(kind_of("Auto", P)().fit, given, y)


@feature
def ridge_fit(given, P, y):
    from sklearn.linear_model import Ridge

    target = y if P.ndim == 2 else peers.one_hot(y, P.shape[2], P.dtype)
    return partial(kind_of("RidgeStack", P)(1.0).fit, given, y), quietly(
        Ridge().fit, peers.flat(P), target
    )


@feature
def log_pool_fit(given, P, y):
    from sklearn.linear_model import LogisticRegression

    return partial(fc.LogPoolClassifier().fit, given, y), quietly(
        LogisticRegression().fit, peers.flat(P), y
    )


@feature
def log_pool_predict_proba(given, P, y):
    model = trained(fc.LogPoolClassifier(per_class=False), P, y)
    logs, linear = model.weights_.astype(P.dtype), model.linear_weights_.astype(P.dtype)
    even, bias = np.full_like(logs, 1 / len(logs)), model.intercept_.astype(P.dtype)

    def peer(part):
        consensus = model.consensus_weight_ * np.log(even @ part + 1e-4)
        return peers.softmax(logs @ np.log(part + 1e-4) + linear @ part + consensus + bias)

    return partial(model.predict_proba, given), partial(peers.in_chunks(peer), P)


@feature
def template_fit(given, P, y):
    from sklearn.neighbors import NearestCentroid

    return partial(fc.DecisionTemplateClassifier().fit, given, y), quietly(
        NearestCentroid().fit, peers.flat(P), y
    )


@feature
def template_fit_against_numpy(given, P, y):
    return partial(fc.DecisionTemplateClassifier().fit, given, y), partial(peers.templates, P, y)


def template_predict(similarity, given, P, y):
    model = trained(fc.DecisionTemplateClassifier(similarity), P, y)
    templates = model.templates_.astype(np.promote_types(P.dtype, "float32"))
    if similarity != "euclidean":
        return partial(model.predict, given), partial(peers.similarity(similarity, templates), P)
    nearest = peers.nearest_template(templates)
    return partial(model.predict, given), partial(nearest, P), partial(peers.in_chunks(nearest), P)


def quadratic_discriminants():
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

    return QuadraticDiscriminantAnalysis(reg_param=0.01)


def gaussian_predict(form, given, P, y):
    """With a covariance for each class, as the peer has. The pooled default is faster."""
    model = trained(fc.GaussianTemplateClassifier(form, pooling=0.5), P, y)
    peer = trained(quadratic_discriminants(), peers.flat(P), y)
    return partial(model.predict, given), partial(peer.predict, peers.flat(P))


@feature
def gaussian_fit(given, P, y):
    fit = partial(fc.GaussianTemplateClassifier().fit, given, y)
    return fit, partial(peers.gaussian_templates, P, y)


def kmeans(n_clusters, given, P, y):
    from sklearn.cluster import KMeans

    start = P[:n_clusters]
    peer = KMeans(n_clusters, init=start, max_iter=10, tol=0)
    return partial(fc.kmeans, given, n_clusters, start, max_iter=10, tol=0), partial(peer.fit, P)


@feature
def kmeans_with_seeding(given, P, y):
    from sklearn.cluster import KMeans

    peer = KMeans(12, max_iter=10, tol=0, random_state=0)
    return partial(fc.kmeans, given, 12, max_iter=10, tol=0, random_state=0), partial(peer.fit, P)


@feature
def diversity(given, P, y):
    return lambda: fc.diversity(given, y).overall, partial(peers.diversity, P, y)


@feature
def naive_bayes_fit(given, P, y):
    return partial(fc.NaiveBayesClassifier().fit, given, y), partial(peers.confusions, P, y)


@feature
def naive_bayes_predict(given, P, y):
    model = trained(fc.NaiveBayesClassifier(), P, y)
    evidence = np.log(model.confusions_.swapaxes(1, 2) + 1).astype(np.float32, order="C")
    return partial(model.predict, given), partial(peers.naive_bayes(evidence), P)


@feature
def bks_fit(given, P, y):
    return partial(fc.BKSClassifier().fit, given, y), partial(peers.behaviours, P, y)


@feature
def hard_vote(given, P, y):
    votes = P.argmax(2)
    peer = peers.in_chunks(lambda part: peers.tally(part, P.shape[2]).argmax(1))
    return partial(fc.combine, votes, "vote"), partial(peer, votes)


def rule(name, given, P, y):
    return partial(fc.combine, given, name), *(partial(peer, P) for peer in peers.RULES[name])


SIMILARITIES = (
    "euclidean",
    "cosine",
    "manhattan",
    "jaccard",
    "symmetric_difference",
    "dempster_shafer",
)
FEATURES |= {f"{name} cv fit": partial(tuned_fit, name) for name in ("gini", "entropy")}
FEATURES |= {f"{name} predict": partial(template_predict, name) for name in SIMILARITIES}
FEATURES |= {
    f"gaussian {name} predict": partial(gaussian_predict, name) for name in ("members", "full")
}
FEATURES["multi output blend"] = partial(blend_outputs, "regression")
FEATURES["multilabel blend"] = partial(blend_outputs, "multilabel")
FEATURES |= {f"kmeans k={count}": partial(kmeans, count) for count in (8, 32)}
FEATURES |= {f"rule {name}": partial(rule, name) for name in peers.RULES}
for forecast in FORECASTS:
    feature(forecast)
