"""Slow, obvious versions of what the kernels compute."""

import itertools

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import softmax, xlogy


def errors(P, y):
    """Shaped (class, row, member)."""
    P = P.astype(float)
    if P.ndim == 2:
        return (y[:, None] - P)[None]
    return (np.eye(P.shape[2])[y][:, None] - P).transpose(2, 0, 1)


def second_moments(P, y):
    return np.array([e.T @ e / len(e) for e in errors(P, y)])


def simplex(cov):
    values, vectors = np.linalg.eigh(cov / np.diag(cov).mean())
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    weights = nnls(np.vstack([root, np.ones(len(cov))]), np.eye(len(cov) + 1)[-1], maxiter=10**5)[0]
    return weights / weights.sum()


def objective(w, cov, penalty, nu):
    return w @ cov @ w + nu * (xlogy(w, w).sum() if penalty == "entropy" else w @ w - 1)


def entropy_weights(cov, nu):
    def loss(logs):
        w = softmax(logs)
        slope = 2 * cov @ w / nu + np.log(np.maximum(w, 1e-300))
        return objective(w, cov, "entropy", nu) / nu, w * (slope - w @ slope)

    return softmax(minimize(loss, np.zeros(len(cov)), jac=True, tol=1e-12).x)


def greedy(P, loss, n_steps=25):
    chosen, history = [], []
    for _ in range(n_steps):
        losses = [loss(P[:, [*chosen, new]].mean(axis=1)) for new in range(P.shape[1])]
        chosen.append(int(np.argmin(losses)))
        history.append(min(losses))
    best = chosen[: np.argmin(np.round(history, 12)) + 1]
    return np.bincount(best, minlength=P.shape[1]) / len(best)


def template_supports(P, templates, similarity):
    D, T = P[:, None].astype(float), templates[None]
    cells = 2, 3
    if similarity == "euclidean":
        return 1 - ((T - D) ** 2).mean(cells)
    if similarity == "cosine":
        return (T * D).sum(cells) / np.maximum(
            np.sqrt((T**2).sum(cells) * (D**2).sum(cells)), 1e-99
        )
    if similarity == "manhattan":
        return 1 - np.abs(T - D).mean(cells)
    if similarity == "jaccard":
        return np.minimum(T, D).sum(cells) / np.maximum(T, D).sum(cells)
    if similarity == "symmetric_difference":
        return 1 - np.maximum(np.minimum(T, 1 - D), np.minimum(1 - T, D)).mean(cells)
    near = 1 / (1 + ((T - D) ** 2).sum(3))
    near /= near.sum(1, keepdims=True)
    rest = np.stack([np.delete(1 - near, j, 1).prod(1) for j in range(near.shape[1])], 1)
    return softmax(np.log(near * rest / (1 - near * (1 - rest))).sum(2), 1)


def scalar_centres(values, n_clusters, weights=None):
    """Exact k-means, by trying every way to cut the distinct values."""
    distinct, inverse = np.unique(values, return_inverse=True)
    mass = np.bincount(inverse, weights)

    def fit(cuts):
        parts = list(zip(np.split(distinct, cuts), np.split(mass, cuts), strict=True))
        centres = [np.average(x, weights=m) for x, m in parts]
        return sum(m @ (x - c) ** 2 for (x, m), c in zip(parts, centres, strict=True)), centres

    n_cuts = min(n_clusters, len(distinct)) - 1
    return np.array(min(map(fit, itertools.combinations(range(1, len(distinct)), n_cuts)))[1])


def profile_centres(points, n_clusters):
    def distances(centres):
        return ((points[:, None] - np.array(centres)) ** 2).sum(2)

    centres = [points[distances([points.mean(0)]).argmax()]]
    while len(centres) < n_clusters and distances(centres).min(1).max() > 0:
        centres.append(points[distances(centres).min(1).argmax()])
    for _ in range(100):
        labels = distances(centres).argmin(1)
        centres = [points[labels == label].mean(0) for label in np.unique(labels)]
    return np.array(centres)


def pair_measures(first, second):
    a, b, c, d = (np.mean((first == x) & (second == z)) for x in (1, 0) for z in (1, 0))
    return {
        "q": (a * d - b * c) / (a * d + b * c),
        "correlation": np.corrcoef(first, second)[0, 1],
        "disagreement": b + c,
        "double_fault": d,
    }
