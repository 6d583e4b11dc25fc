"""Seeded inputs that look like an ensemble's outputs, in any layout."""

import functools

import numpy as np

CHUNK_VALUES = 2**22


@functools.lru_cache(maxsize=1)
def ensemble(n_rows, n_members, n_classes=None, dtype="float32"):
    """Members of unequal skill whose errors share a common part."""
    rng = np.random.default_rng(0)
    tail = () if n_classes is None else (n_classes,)
    P = np.empty((n_rows, n_members, *tail), dtype)
    spread = np.linspace(0.8, 1.6, n_members, dtype="float32").reshape(-1, *[1] * len(tail))
    y = 3 * rng.standard_normal(n_rows, "float32")
    if tail:
        y = rng.permutation(n_rows) % n_classes
    step = max(1, CHUNK_VALUES // P[0].size)
    for start in range(0, n_rows, step):
        part, truth = P[start : start + step], y[start : start + step]
        values = rng.standard_normal(part.shape, "float32") * spread
        values += rng.standard_normal((len(part), 1, *tail), "float32")
        if tail:
            values[np.arange(len(part)), :, truth] += 2.5
            values = np.exp(values)
            part[:] = values / np.einsum("nlc->nl", values)[..., None]
        else:
            part[:] = values + truth[:, None]
    return P, y if tail else y.astype(np.promote_types(dtype, "float32"))


def several_outputs(P, task):
    """A truth that makes an ensemble's class columns several numbers, or several labels."""
    noise = np.random.default_rng(1).standard_normal((len(P), P.shape[2]), "float32")
    numbers = P[:, 0] + P[:, -1] + 0.2 * noise
    return numbers if task == "regression" else (numbers > 0.5).astype(np.int8)


def factor_covariances(size, is_dense, count=None):
    """A factor model whose best weights are mostly non-zero, or mostly zero."""
    rng = np.random.default_rng(0)
    stack = () if count is None else (count,)
    loadings = rng.normal(0.1 if is_dense else 1, 0.3, (*stack, size, 5))
    own = rng.uniform(0.5, 1.5, (*stack, size, 1))
    return loadings @ loadings.swapaxes(-1, -2) + own * np.eye(size)


def as_frames(P, library):
    make = __import__(library).DataFrame
    return (
        make(np.asfortranarray(P))
        if P.ndim == 2
        else {at: make(x) for at, x in as_mapping(P).items()}
    )


def as_mapping(P):
    return {at: P[:, at].copy() for at in range(P.shape[1])}


def as_memory_map(P):
    import tempfile

    with tempfile.TemporaryFile() as file:
        P.tofile(file)
        return np.memmap(file, P.dtype, "r", shape=P.shape)


LAYOUTS = {
    "C": lambda P: P,
    "Fortran": np.asfortranarray,
    "mapping": as_mapping,
    "pandas": functools.partial(as_frames, library="pandas"),
    "polars": functools.partial(as_frames, library="polars"),
    "memory map": as_memory_map,
}
