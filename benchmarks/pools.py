"""Held-out losses on real ensembles: ``python -m benchmarks.pools FOLDER``.

The folder holds one .npz a pool, with arrays `fit`, `fit_y`, `test` and `test_y`.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.base import clone

import fastcombine as fc
from fastcombine._analysis.candidates import default_candidates
from fastcombine._estimators.base import model_of
from fastcombine._estimators.shells import unfitted_estimator


def load_pools(folder):
    return {path.stem: dict(np.load(path)) for path in sorted(Path(folder).glob("*.npz"))}


def held_out_losses(model, pool):
    model = clone(model).fit(pool["fit"], pool["fit_y"])
    if pool["fit"].ndim == 2:
        errors = model.predict(pool["test"]).astype(float) - pool["test_y"]
        return {"RMSE": np.sqrt(np.mean(errors**2))}
    shares = model.predict_proba(pool["test"]).astype(float)
    truth = pool["test_y"][:, None] == model.classes_
    return {
        "log loss": -np.log(np.maximum(shares[truth], 1e-15)).mean(),
        "error": np.mean(model.predict(pool["test"]) != pool["test_y"]),
        "Brier": np.square(shares - truth).sum(axis=1).mean(),
    }


def loss_ratios(model, baseline, pools):
    """For each loss, the model's over the baseline's on each pool."""
    pairs = [(held_out_losses(model, pool), held_out_losses(baseline, pool)) for pool in pools]
    return {name: np.array([a[name] / b[name] for a, b in pairs]) for name in pairs[0][0]}


def geometric_mean(ratios):
    return float(np.exp(np.log(ratios).mean()))


def print_table(pools, auto, baseline):
    schema = model_of(clone(baseline).fit(pools[0]["fit"], pools[0]["fit_y"])).schema
    methods = default_candidates(schema, None)
    models = {name: unfitted_estimator(x, schema) for name, x in methods.items()} | {"auto": auto}
    rows = {name: loss_ratios(model, baseline, pools) for name, model in models.items()}
    losses = list(rows["auto"])
    print("| combiner | " + " | ".join(f"{loss} | worst pool" for loss in losses) + " |")
    print("|---" + "|--:" * 2 * len(losses) + "|")
    for name in sorted(rows, key=lambda name: geometric_mean(rows[name][losses[0]])):
        cells = (f"{geometric_mean(x):.3f} | {x.max():.2f}" for x in rows[name].values())
        print(f"| `{name}` | {' | '.join(cells)} |")
    print()


if __name__ == "__main__":
    everything = load_pools(sys.argv[1]).values()
    classifiers = [pool for pool in everything if pool["fit"].ndim == 3]
    regressors = [pool for pool in everything if pool["fit"].ndim == 2]
    print_table(classifiers, fc.AutoClassifier(), fc.GreedyClassifier())
    print_table(regressors, fc.AutoRegressor(), fc.RuleRegressor())
    ratios = loss_ratios(fc.AutoRegressor(), fc.GreedyRegressor(), regressors)["RMSE"]
    print(f"auto over greedy selection: {geometric_mean(ratios):.4f}, worst {ratios.max():.3f}")
