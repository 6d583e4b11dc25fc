"""Held-out losses with several outputs or with scores: ``python -m benchmarks.outputs FOLDER``.

FOLDER/outputs holds one .npz a pool, with arrays `P` and `y`, which are split in halves.
FOLDER/oof holds pools as `benchmarks.pools` takes them.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.special import logit
from scipy.stats import rankdata
from sklearn.metrics import log_loss, roc_auc_score

import fastcombine as fc

from .pools import geometric_mean, load_pools


def second_half_loss(family, pool):
    """The mean over the outputs of the log loss, or of the RMSE in units of the target's spread."""
    (P, later), (y, truth) = (np.split(pool[name], [len(pool["y"]) // 2]) for name in "Py")
    if y.dtype.kind == "f":
        errors = getattr(fc, f"{family}Regressor")().fit(P, y).predict(later) - truth
        return np.mean(np.sqrt(np.mean(errors**2, axis=0)) / truth.std(axis=0))
    shares = getattr(fc, f"{family}Classifier")().fit(P, y).predict_proba(later).astype(float)
    return -np.log(np.maximum(np.where(truth, shares, 1 - shares), 1e-15)).mean()


def against_greedy(folder, kind):
    """`Auto…`'s loss over greedy selection's, on the pools whose truth is of a kind of dtype."""
    pools = [x for x in load_pools(Path(folder) / "outputs").values() if x["y"].dtype.kind == kind]
    return [second_half_loss("Auto", x) / second_half_loss("Greedy", x) for x in pools]


def as_scores(P):
    """The members in turn as ranks, logits and percentages."""
    changes = (
        lambda p: rankdata(p) / len(p),
        lambda p: logit(p.clip(1e-7, 1 - 1e-7)),
        lambda p: 100 * p,
    )
    return np.column_stack([changes[at % 3](p) for at, p in enumerate(P.T)])


def cost_of_scores(folder):
    """For each pool of two classes, the AUC that is lost and the ratio of the log losses."""
    costs = []
    for pool in load_pools(Path(folder) / "oof").values():
        if pool["fit"].shape[2:] == (2,):
            P, later = (pool[name][..., 1].astype(float) for name in ("fit", "test"))
            plain = fc.AutoClassifier().fit(P, pool["fit_y"]).predict_proba(later)[:, 1]
            model = fc.AutoClassifier(inputs="scores").fit(as_scores(P), pool["fit_y"])
            mapped, y = model.predict_proba(as_scores(later))[:, 1], pool["test_y"]
            lost = roc_auc_score(y, plain) - roc_auc_score(y, mapped)
            costs.append((lost, log_loss(y, mapped) / log_loss(y, plain)))
    return np.array(costs)


if __name__ == "__main__":
    for title, kind in ("multilabel log loss", "i"), ("scaled RMSE", "f"):
        ratios = against_greedy(sys.argv[1], kind)
        print(f"{title}: {geometric_mean(ratios):.3f}, worst pool {max(ratios):.3f}")
    lost, ratio = cost_of_scores(sys.argv[1]).max(axis=0)
    print(f"scores, at worst: {lost:.4f} of AUC lost, {ratio:.3f} times the log loss")
