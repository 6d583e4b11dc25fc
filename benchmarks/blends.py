"""`Auto…` against what competitors write, on each metric: ``python -m benchmarks.blends DATA``.

DATA has the folders `pools` and `oof`. The peers use NumPy and scikit-learn alone.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegressionCV, RidgeCV

import fastcombine as fc

from .pools import geometric_mean, load_pools

ORDERED = "marketing", "wine_grade"
LABEL_METRICS = "balanced_accuracy", "f1_macro", "qwk"


def confusion(y, labels, n_classes):
    return np.bincount(y * n_classes + labels, minlength=n_classes**2).reshape(n_classes, -1)


def loss(metric, y, outputs, n_classes=None):
    """A score counts as 1 minus itself. `outputs` is labels for a metric of labels."""
    if metric == "mae":
        return np.abs(outputs - y).mean()
    if metric == "rmsle":
        return np.sqrt(np.mean((np.log1p(np.maximum(outputs, 0)) - np.log1p(y)) ** 2))
    if metric == "auc":
        is_true = y[:, None] == np.arange(outputs.shape[1])
        n_true, ranks = is_true.sum(axis=0), (rankdata(outputs, axis=0) * is_true).sum(axis=0)
        return 1 - np.mean((ranks - n_true * (n_true + 1) / 2) / (n_true * (len(y) - n_true)))
    counts = confusion(y, outputs, n_classes)
    hits, true, chosen = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    if metric == "qwk":
        costs = np.subtract.outer(range(n_classes), range(n_classes)) ** 2
        return (costs * counts).sum() / (true @ costs @ chosen / len(y))
    return 1 - np.mean(hits / true if metric == "balanced_accuracy" else 2 * hits / (true + chosen))


def greedy(metric, P, y):
    def loss_of(blend):
        return loss(metric, y, blend.argmax(1) if metric in LABEL_METRICS else blend, P.shape[-1])

    counts, total, prefixes = np.zeros(P.shape[1]), 0, []
    for step in range(1, 26):
        losses = [loss_of((total + P[:, member]) / step) for member in range(P.shape[1])]
        counts[np.argmin(losses)] += 1
        total = total + P[:, np.argmin(losses)]
        prefixes.append((min(losses), step, counts / step))
    return lambda P: np.tensordot(P, min(prefixes)[2], (1, 0))


def stack(metric, P, y):
    """A tuned logistic stack on log p, or a tuned ridge stack."""
    if P.ndim == 3:
        model = LogisticRegressionCV(Cs=np.logspace(-4, 0, 7), scoring="neg_log_loss", max_iter=300)
        model.fit(np.log(P + 1e-4).reshape(len(P), -1), y)
        return lambda P: model.predict_proba(np.log(P + 1e-4).reshape(len(P), -1))
    into, back = np.asarray, np.asarray
    if metric == "rmsle":
        into, back = lambda x: np.log1p(np.maximum(x, 0)), np.expm1
    model = RidgeCV(np.logspace(-6, 1, 15) * len(y) * into(y).var()).fit(into(P), into(y))
    return lambda P: back(model.predict(into(P)))


def usual_rule(metric, shares, y):
    """Divide by the priors; or tune cut points, or a factor for each class."""
    n_classes = shares.shape[1]
    if metric == "balanced_accuracy":
        return lambda shares: (shares / np.bincount(y)).argmax(axis=1)

    def choose(values, shares):
        if metric == "qwk":
            return np.searchsorted(np.sort(values), shares @ np.arange(n_classes))
        return (shares * np.exp(values)).argmax(axis=1)

    start = np.arange(n_classes - 1) + 0.5 if metric == "qwk" else np.zeros(n_classes)
    simplex = np.vstack([start, start + 0.3 * np.eye(len(start))])
    best = minimize(
        lambda values: loss(metric, y, choose(values, shares), n_classes),
        start,
        method="Nelder-Mead",
        options={"initial_simplex": simplex},
    )
    return partial(choose, best.x)


def losses_on(pool, metric):
    """Ours, greedy selection's and the stack's."""
    P, later, y, later_y = (pool[key] for key in ("fit", "test", "fit_y", "test_y"))
    if P.ndim == 3:
        y, later_y = np.searchsorted(np.unique(y), y), np.searchsorted(np.unique(y), later_y)
    model = (fc.AutoClassifier if P.ndim == 3 else fc.AutoRegressor)(metric).fit(P, y)
    results = [model.predict_proba(later) if metric == "auc" else model.predict(later)]
    if P.ndim == 2 or "stack" not in pool:  # the logistic one is the same for every metric
        pool["stack"] = stack(metric, P, y)
    for peer in greedy(metric, P, y), pool["stack"]:
        rule = usual_rule(metric, peer(P), y) if metric in LABEL_METRICS else np.asarray
        results.append(rule(peer(later)))
    return [loss(metric, later_y, result, P.shape[-1]) for result in results]


def metric_table(folder):
    """For each metric, our loss over each peer's, as a geometric mean over the pools."""
    pools = load_pools(Path(folder, "pools")) | load_pools(Path(folder, "oof"))
    table = {}
    for metric in "auc", *LABEL_METRICS, "mae", "rmsle":
        chosen = [
            pool
            for name, pool in pools.items()
            if (pool["fit"].ndim == 2) == (metric in ("mae", "rmsle"))
            and (metric != "qwk" or name in ORDERED)
            and (metric != "rmsle" or pool["fit_y"].min() >= 0)
        ]
        with warnings.catch_warnings(action="ignore"):
            losses = np.array([losses_on(pool, metric) for pool in chosen])
        table[metric] = [geometric_mean(losses[:, 0] / losses[:, peer]) for peer in (1, 2)]
    return table


def many_members(seed):
    """200 members and 500 training rows. Some draws have equal members, where the mean is ideal."""
    rng, n_rows, unevenness = np.random.default_rng(seed), 3500, seed % 3
    shared = rng.normal(size=(n_rows, 5)) @ rng.normal(size=(5, 200)) * 0.4 * (seed % 2)
    own = rng.normal(size=(n_rows, 200)) * rng.uniform(1 - 0.4 * unevenness, 1 + unevenness, 200)
    return shared + own + 0.5 * rng.normal(size=(n_rows, 1)), 500


def drifting_biases(seed):
    """Eight members whose biases walk at random, or move in a line."""
    rng, n_rows, unevenness = np.random.default_rng(seed), 3000, 0.1 * (seed % 3)
    walks = 0.02 * rng.normal(size=(n_rows, 8)).cumsum(axis=0)
    lines = np.linspace(-1, 1, n_rows)[:, None] * rng.normal(size=8)
    own = rng.normal(size=(n_rows, 8)) * rng.uniform(1 - unevenness, 1 + unevenness, 8)
    return (walks if seed % 2 else lines) + own + 0.6 * rng.normal(size=(n_rows, 1)), 2000


def over_the_better_simple_blend(make_errors, n_draws=30):
    """RMSE on later rows, over that of the better of the mean and minimum variance in each draw."""
    ratios = []
    for seed in range(n_draws):
        errors, n_training = make_errors(seed)
        y = 3 * np.random.default_rng([1, seed]).normal(size=len(errors))
        P, losses = y[:, None] + errors, []
        for model in fc.AutoRegressor(), fc.RuleRegressor(), fc.MinVarianceRegressor():
            later = model.fit(P[:n_training], y[:n_training]).predict(P[n_training:])
            losses.append(np.sqrt(np.mean((later - y[n_training:]) ** 2)))
        ratios.append(losses[0] / min(losses[1:]))
    return geometric_mean(ratios)


def coverage(is_classification, n_draws=100, n_rows=400):
    """How often the interval of `Auto…` holds the gain that 100,000 later rows show."""
    n_covered = 0
    simulate = fc.simulate.classification if is_classification else fc.simulate.regression
    for seed in range(n_draws):
        rng = np.random.default_rng(seed)
        likeness, std = rng.uniform(0, 0.95, 5), rng.uniform(1, 2, 5)
        P, y = simulate(n_rows + 100_000, likeness, std=std, random_state=seed)
        auto, member = fc.AutoRegressor(), fc.GreedyRegressor(1)
        if is_classification:
            auto, member = fc.AutoClassifier(), fc.GreedyClassifier(1)
        losses = []
        for model in member.fit(P[:n_rows], y[:n_rows]), auto.fit(P[:n_rows], y[:n_rows]):
            if is_classification:
                own = model.predict_proba(P[n_rows:])[np.arange(100_000), y[n_rows:]]
                losses.append(-np.log(np.maximum(own, 1e-15)).mean())
            else:
                losses.append(np.mean((model.predict(P[n_rows:]) - y[n_rows:]) ** 2))
        _, low, high = auto.comparison_.gain
        n_covered += low <= losses[0] - losses[1] <= high
    return n_covered / n_draws


if __name__ == "__main__":
    print("| metric | over greedy selection | over the stack |\n|---|--:|--:|")
    for name, ratios in metric_table(sys.argv[1]).items():
        print("| {} | {:.3f} | {:.3f} |".format(name, *ratios))
    for errors_of in many_members, drifting_biases:
        print(f"{errors_of.__name__}: {over_the_better_simple_blend(errors_of):.3f}")
    print(f"coverage: {coverage(False):.0%} for numbers, {coverage(True):.0%} for classes")
