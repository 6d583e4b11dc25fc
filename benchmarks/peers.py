"""The fastest other ways that we know to do each job."""

import functools

import numpy as np

CHUNK_ROWS = 4096
CHUNK_VALUES = 2**18


def chunks(P, *others, rows=None):
    step = rows or max(64, CHUNK_VALUES // P[0].size)
    return ([x[start : start + step] for x in (P, *others)] for start in range(0, len(P), step))


def in_chunks(function):
    """Run a row-wise function on pieces that stay in cache."""
    return lambda P: np.concatenate([function(part) for (part,) in chunks(P)])


def normalised(supports):
    supports /= np.einsum("nc->n", supports)[:, None]
    return supports


def softmax(scores):
    return normalised(np.exp(scores - scores.max(axis=1, keepdims=True)))


def flat(P):
    return P.reshape(len(P), -1)


def one_hot(y, n_classes, dtype=np.float64):
    return (y[:, None] == np.arange(n_classes)).astype(dtype)


def error_sums(P, y):
    """Float64 BLAS over chunks of rows; `np.cov` is slower."""
    gram = total = 0
    for part, truth in chunks(
        P, y, rows=CHUNK_ROWS if P.ndim == 2 else min(CHUNK_ROWS, max(256, 2**20 // P[0].size))
    ):
        if P.ndim == 2:
            errors = np.subtract(truth[:, None], part, dtype=np.float64).T
        else:
            errors = np.empty(part.shape[::-1])
            goals = truth if y.ndim == 2 else one_hot(truth, P.shape[2])
            np.subtract(goals.T[:, None], part.T, out=errors)
        gram = gram + errors @ errors.swapaxes(-1, -2)
        total = total + errors @ np.ones(len(part))
    return gram, total


def covariance(P, y):
    gram, total = error_sums(P, y)
    return (gram - total[..., None] * total[..., None, :] / len(P)) / (len(P) - 1)


def nnls(cov):
    from scipy import linalg, optimize

    upper = linalg.cholesky(cov, check_finite=False)
    goal = linalg.solve_triangular(upper, np.ones(len(cov)), trans="T", check_finite=False)
    weights = optimize.nnls(upper, goal)[0]
    return weights / weights.sum()


def daqp(cov):
    import daqp

    size = len(cov)
    weights = daqp.solve(
        cov,
        -np.ones(size),
        np.empty((0, size)),
        np.full(size, 1e30),
        np.zeros(size),
        np.zeros(size, np.int32),
    )[0]
    return weights / weights.sum()


def cvxpy_entropy(cov, nu):
    import cvxpy

    w = cvxpy.Variable(len(cov))
    loss = cvxpy.quad_form(w, cvxpy.psd_wrap(cov)) - nu * cvxpy.sum(cvxpy.entr(w))
    cvxpy.Problem(cvxpy.Minimize(loss), [cvxpy.sum(w) == 1]).solve()
    return w.value


def min_variance(P, y):
    gram = error_sums(P, y)[0]
    return np.array([daqp(cov) for cov in gram.reshape(-1, *gram.shape[-2:])])


def greedy(members, loss, n_steps=25):
    """AutoGluon's method without its overheads: each step forms and scores each candidate."""
    running, counts = np.zeros_like(members[0]), np.zeros(len(members))
    candidate = np.empty_like(running)
    for step in range(1, n_steps + 1):
        losses = []
        for member in members:
            np.add(running, member, out=candidate)
            candidate /= step
            losses.append(loss(candidate))
        running += members[np.argmin(losses)]
        counts[np.argmin(losses)] += 1
    return counts / n_steps


def greedy_squared(P, y):
    return greedy(P.T.copy(), lambda blend: np.mean(np.square(blend - y)))


def autogluon(P, y):
    from autogluon.core.metrics import get_metric
    from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection

    task, loss = ("regression", "mean_squared_error") if P.ndim == 2 else ("multiclass", "log_loss")
    return EnsembleSelection(25, task, get_metric(loss, task)).fit(list(P.swapaxes(0, 1).copy()), y)


def greedy_true_class(P, y):
    """The same choice from the true class's column alone."""
    own = P[np.arange(len(y)), :, y].T.copy()
    return greedy(own, lambda blend: -np.log(np.maximum(blend, 1e-15, out=blend), out=blend).sum())


def class_means(P, y):
    sums = sum(one_hot(truth, P.shape[2], P.dtype).T @ flat(part) for part, truth in chunks(P, y))
    return sums / np.bincount(y)[:, None]


def temperature(P, y, matrix, bias):
    """Newton's method on the log loss of linear supports, for as many rows as we sample."""
    n_rows = min(4096, max(2**21 // P[0].size, 64))
    supports = matrix.astype(P.dtype) @ flat(P[:n_rows]).T + bias.astype(P.dtype)[:, None]
    gaps, log_sharpness = supports.max(axis=0) - supports, 0.0
    gaps /= gaps.mean()
    goal = max(gaps[y[:n_rows], np.arange(gaps.shape[1])].mean(), 1 / gaps.shape[1])
    for _ in range(20):
        sharpness = float(np.exp(log_sharpness))
        shares = np.exp(np.maximum(gaps * -sharpness, -60))
        weighted = shares * gaps / shares.sum(axis=0)
        means, squares = weighted.sum(axis=0), (weighted * gaps).sum(axis=0)
        step = np.log(means.mean() / goal) * means.mean() / (squares - means**2).mean() / sharpness
        log_sharpness += np.clip(step, -2, 2)
        if abs(step) < 1e-4:
            break
    return log_sharpness


def templates(P, y):
    means = class_means(P, y)
    return means, temperature(P, y, means, -np.einsum("ck,ck->c", means, means) / 2)


def gaussian_templates(P, y):
    """With one covariance among the members, pooled over the classes."""
    means, scatter = np.zeros((P.shape[2], *P.shape[1:])), 0
    for label in range(P.shape[2]):
        deviations = P[y == label].astype(np.float64)
        means[label] = deviations.mean(axis=0)
        deviations -= means[label]
        samples = flat(deviations.swapaxes(0, 1))
        scatter = scatter + samples @ samples.T
    matrix = flat(np.linalg.inv(scatter / len(P)) @ means)
    return means, temperature(P, y, matrix, -np.einsum("ck,ck->c", matrix, flat(means)) / 2)


def nearest_template(templates):
    matrix, half_norms = flat(templates).T.copy(), (flat(templates) ** 2).sum(1) / 2
    return lambda P: (flat(P) @ matrix - half_norms).argmax(axis=1)


def similarity(name, templates):
    from scipy.spatial.distance import cdist

    T = flat(templates)
    unit, sizes = (T / np.linalg.norm(T, axis=1, keepdims=True)).T.copy(), T.sum(1)

    def jaccard(P):
        apart, both = cdist(flat(P), T, "cityblock"), np.einsum("nlc->n", P)[:, None] + sizes
        return ((both - apart) / (both + apart)).argmax(1)

    def symmetric_difference(P):
        D = flat(P)
        lacks = 1 - D
        sums = [
            np.einsum("nk->n", np.maximum(np.minimum(t, lacks), np.minimum(1 - t, D))) for t in T
        ]
        return np.argmin(sums, axis=0)

    def dempster_shafer(P):
        by_member = templates.swapaxes(0, 1)
        near = -2 * (by_member @ P.transpose(1, 2, 0)) + (1 + (by_member**2).sum(2))[..., None]
        near = 1 / (near + np.einsum("nlc,nlc->ln", P, P)[:, None])
        near /= near.sum(1, keepdims=True)
        rest = (1 - near).prod(1, keepdims=True) / (1 - near)
        return np.log(near * rest / (1 - near * (1 - rest))).sum(0).argmax(0)

    forms = {
        "cosine": lambda P: (flat(P) @ unit).argmax(1),
        "manhattan": lambda P: cdist(flat(P), T, "cityblock").argmin(1),
        "jaccard": jaccard,
        "symmetric_difference": symmetric_difference,
        "dempster_shafer": dempster_shafer,
    }
    return in_chunks(forms[name])


def two_means(P):
    """Sort, then score every split from the running sums."""
    size = P.shape[1]
    sums = np.sort(P, axis=1).cumsum(axis=1)
    counts = np.arange(1, size, dtype=P.dtype)
    left, right = sums[:, :-1] / counts, (sums[:, -1:] - sums[:, :-1]) / counts[::-1]
    best = ((right - left) ** 2 * (counts * counts[::-1])).argmax(axis=1)[:, None]
    return np.take_along_axis(left + right, best, 1)[:, 0] / 2


def profile_two_means(P):
    rows = np.arange(len(P))

    def distances(centres):
        return np.einsum("nlc,nlc->nl", P - centres[:, None], P - centres[:, None])

    first = P[rows, distances(np.einsum("nlc->nc", P) / P.shape[1]).argmax(1)]
    second, labels = P[rows, distances(first).argmax(1)], None
    while True:
        gap = second - first
        sides = (
            np.einsum("nlc,nc->nl", P, gap)
            > np.einsum("nc,nc->n", gap, first + second)[:, None] / 2
        )
        if labels is not None and (sides == labels).all():
            return (first + second) / 2
        labels = sides
        shares = np.stack([~sides, sides], 1).astype(P.dtype)
        first, second = (shares @ P / np.maximum(shares.sum(2, keepdims=True), 1)).swapaxes(0, 1)


def sorted_members(P):
    return np.sort(np.ascontiguousarray(np.moveaxis(P, 1, -1)))


def across_members(function, P):
    """Combine whole members at a time, which keeps NumPy's inner loops long."""
    return function.reduce(np.ascontiguousarray(np.moveaxis(P, 0, -1)), axis=0).T


def tally(votes, n_classes):
    places = votes + n_classes * np.arange(len(votes))[:, None]
    return np.bincount(places.ravel(), minlength=len(votes) * n_classes).reshape(-1, n_classes)


def ranks(P, axis):
    """Ties are not shared, which flatters this peer."""
    order, result = P.argsort(axis), np.empty(P.shape, P.dtype)
    np.put_along_axis(result, order, np.arange(P.shape[axis], dtype=P.dtype), axis)
    return result


def rank_mean(P):
    return sum(ranks(np.ascontiguousarray(P[:, at].T), -1) for at in range(P.shape[1])).T


def median(P):
    ordered, size = sorted_members(P), P.shape[1]
    return (ordered[..., size // 2] + ordered[..., (size - 1) // 2]) / 2


def trimmed_mean(P):
    cut = P.shape[1] // 10
    return np.einsum("...l->...", sorted_members(P)[..., cut : P.shape[1] - cut]) / (
        P.shape[1] - 2 * cut
    )


def log_sums(P):
    return np.einsum("nlc->nc", np.log(np.maximum(P, np.finfo(P.dtype).tiny)))


RULES = {
    "mean": [
        lambda P: np.einsum("nl...->n...", P) / P.shape[1],
        lambda P: np.full(P.shape[1], 1 / P.shape[1], P.dtype) @ (P if P.ndim == 3 else P.T),
    ],
    "median": [in_chunks(median)],
    "trimmed_mean": [in_chunks(trimmed_mean)],
    "min": [in_chunks(functools.partial(across_members, np.minimum)), lambda P: P.min(1)],
    "max": [in_chunks(functools.partial(across_members, np.maximum)), lambda P: P.max(1)],
    "product": [in_chunks(lambda P: softmax(log_sums(P)))],
    "geometric_mean": [in_chunks(lambda P: softmax(log_sums(P) / P.shape[1]))],
    "vote": [in_chunks(lambda P: tally(P.argmax(2), P.shape[2]) / P.shape[1])],
    "borda": [in_chunks(lambda P: normalised(np.einsum("nlc->nc", ranks(P, 2))))],
    "rank_mean": [rank_mean],
    "cluster": [in_chunks(lambda P: two_means(P) if P.ndim == 2 else profile_two_means(P))],
}


def diversity(P, y):
    """Only the sums: `argmax`, the Gram matrix of being right, and the error covariance."""
    right = (P.argmax(2) == y[:, None]).astype(np.float32)
    return right.T @ right, np.bincount(np.einsum("nl->n", right).astype(int)), covariance(P, y)


def confusions(P, y):
    n_classes = P.shape[2]
    return [np.bincount(votes * n_classes + y, minlength=n_classes**2) for votes in P.argmax(2).T]


def naive_bayes(evidence):
    return in_chunks(
        lambda P: sum(
            table[votes] for table, votes in zip(evidence, P.argmax(2).T, strict=True)
        ).argmax(1)
    )


def behaviours(P, y):
    votes = np.column_stack([P.argmax(2), y])
    return np.unique(
        votes @ np.random.default_rng(0).integers(2**62, size=votes.shape[1]), return_counts=True
    )


def greedy_auc(P, y):
    from sklearn.metrics import roc_auc_score

    members, total = np.ascontiguousarray(P[:, :, 1].T), 0
    for _ in range(25):
        total = total + members[np.argmax([roc_auc_score(y, total + x) for x in members])]
    return total


def cross_validate(P, y, n_folds=5):
    """The members, mean, median, minimum variance, greedy selection and a linear stack.

    That is fewer methods than `compare` tries.
    """
    from sklearn.linear_model import LogisticRegression, Ridge

    def loss(outputs, truth):
        if P.ndim == 2:
            return np.mean(np.square(outputs - truth))
        return -np.log(np.maximum(outputs[np.arange(len(truth)), truth], 1e-15)).mean()

    losses, folds = [], np.arange(len(y)) % n_folds
    for fold in range(n_folds):
        train, test = (P[folds != fold], y[folds != fold]), P[folds == fold]
        outputs = [*test.swapaxes(0, 1), RULES["mean"][0](test), RULES["median"][0](test)]
        weights = min_variance(*train).astype(P.dtype)
        if P.ndim == 2:
            stack = Ridge().fit(*train).predict(test)
            outputs += test @ weights[0], test @ greedy_squared(*train), stack
        else:
            stack = LogisticRegression().fit(flat(train[0]), train[1]).predict_proba(flat(test))
            blend = normalised(np.einsum("nlc,cl->nc", test, weights))
            outputs += blend, greedy_true_class(*train) @ test, stack
        losses.append([loss(output, y[folds == fold]) for output in outputs])
    return np.mean(losses, axis=0)
