"""Forecasts: the workloads and their peers, and the accuracy on real pools.

``python -m benchmarks.forecasts DATA`` prints the accuracy. DATA has the folders `time` and
`quantiles`.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import ndtri

import fastcombine as fc

from .pools import geometric_mean

LEVELS = np.array([0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99])
TUNED_PROFOC = 479.4  # R's profoc on opera_regional_quantiles, with forgetting and smoothing


def mlpol_loop(P, y):
    regrets, squares, peak = np.zeros(P.shape[1]), np.zeros(P.shape[1]), 1e-300
    forecasts = np.empty(len(P))
    for at, (row, truth) in enumerate(zip(P, y.tolist(), strict=True)):
        weights = np.maximum(regrets, 0) / (squares + peak)
        mass = weights.sum()
        blend = forecasts[at] = weights @ row / mass if mass else row.mean()
        regret = 2 * (blend - truth) * (blend - row)
        regrets += regret
        regret *= regret
        squares += regret
        peak = max(peak, regret.max())
    return forecasts


def grouped_nnls(P, y, by):
    """Fit and predict, with pandas only to find each group's rows."""
    import pandas as pd
    from scipy.optimize import nnls

    forecasts, goal = np.empty(len(P)), np.array([0.0, 1.0])
    for rows in pd.Series(by).groupby(by).indices.values():
        own = P[rows]
        system = np.vstack([own - y[rows, None], np.ones(P.shape[1])])
        weights = nnls(system, goal.repeat([len(rows), 1]))[0]
        forecasts[rows] = own @ (weights / weights.sum())
    return forecasts


def sampled_pool(P, n_samples=1000):
    """Evenly spaced samples of each member, by linear interpolation, sorted together."""
    shares = (np.arange(n_samples) + 0.5) / n_samples
    spread = np.array([np.interp(shares, LEVELS, unit) for unit in np.eye(len(LEVELS))], P.dtype)
    places, results = (LEVELS * n_samples * P.shape[1]).astype(int), []
    for start in range(0, len(P), 16):
        part = P[start : start + 16]
        samples = (part.reshape(-1, len(LEVELS)) @ spread).reshape(len(part), -1)
        samples.sort(axis=1)
        results.append(samples[:, places])
    return np.concatenate(results)


def as_quantiles(P):
    widths = np.linspace(0.7, 1.6, P.shape[1])[:, None] * ndtri(LEVELS)
    return P[..., None] + widths.astype(P.dtype)


def groups_for(P, rows_per_group):
    return np.random.default_rng(2).integers(max(len(P) // rows_per_group, 1), size=len(P))


def mlpol(given, P, y):
    exact = P.astype(np.float64)
    return lambda: fc.OnlineRegressor("mlpol").backtest(given, y), partial(mlpol_loop, exact, y)


def online_default_in_groups(given, P, y):
    time, by = np.divmod(np.arange(len(P)), max(len(P) // 1000, 1))
    peer = partial(mlpol_loop, P.astype(np.float64), y)
    return lambda: fc.OnlineRegressor().backtest(given, y, time, by=by), peer


def fit_and_predict_by_group(given, P, y):
    by, model = groups_for(P, 100), fc.MinVarianceRegressor()
    return lambda: model.fit(given, y, by=by).predict(given, by=by), partial(grouped_nnls, P, y, by)


def forgetting_fit(given, P, y):
    """The peer is a plain fit: this measures what forgetting adds. No row is old enough to skip."""
    forgetting = fc.MinVarianceRegressor(half_life=len(P) / 10)
    return partial(forgetting.fit, given, y), partial(fc.MinVarianceRegressor().fit, given, y)


def linear_pool(given, P, y):
    quantiles = as_quantiles(P)
    pool = partial(fc.combine, quantiles, "linear_pool", levels=LEVELS)
    return pool, partial(sampled_pool, quantiles)


def interval_score(given, P, y):
    quantiles, slopes = as_quantiles(P[:, :1])[:, 0], (1 - 2 * LEVELS).astype(P.dtype)

    def peer():
        errors = quantiles - y[:, None]
        return (errors @ slopes + np.einsum("nq->n", np.abs(errors))) / len(LEVELS)

    return partial(fc.weighted_interval_score, quantiles, y, LEVELS), peer


FORECASTS = (
    mlpol,
    online_default_in_groups,
    fit_and_predict_by_group,
    forgetting_fit,
    linear_pool,
    interval_score,
)


def backtest_loss(pool, method="auto"):
    model = fc.OnlineRegressor(method, pool.get("levels"))
    context = pool["time"], pool.get("target_time"), pool.get("group")
    return loss_of(model.backtest(pool["P"], pool["y"], *context), pool)


def loss_of(forecasts, pool):
    if "levels" in pool:
        return fc.weighted_interval_score(forecasts, pool["y"], pool["levels"]).mean()
    return np.sqrt(np.mean((forecasts - pool["y"]) ** 2))


def accuracy(folder):
    """For each kind of pool, each one's loss over its reference's."""
    ratios = {"time": {}, "hubs": {}, "profoc": {}}
    for path in sorted(Path(folder).glob("time/*.npz")):
        pool = dict(np.load(path))
        ratios["time"][path.stem] = backtest_loss(pool) / backtest_loss(pool, "mlpol")
    for path in sorted(Path(folder).glob("quantiles/*.npz")):
        pool = dict(np.load(path))
        if "hub_ensemble" in pool:
            ratios["hubs"][path.stem] = backtest_loss(pool) / loss_of(pool["hub_ensemble"], pool)
        else:
            ratios["profoc"][path.stem] = backtest_loss(pool) / TUNED_PROFOC
    return ratios


if __name__ == "__main__":
    for kind, own in accuracy(sys.argv[1]).items():
        each = ", ".join(f"{name} {ratio:.3f}" for name, ratio in own.items())
        print(f"{kind}: {geometric_mean(list(own.values())):.3f} ({each})")
