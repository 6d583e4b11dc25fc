"""Checks a covariance that a user supplies."""

import numpy as np
from numpy.typing import ArrayLike

from .._engine.arguments import Scratch
from .._engine.launch import StoppedError, run
from .._engine.spans import Job
from .._inputs.frames import index_of
from .._kernels.simplex.check_covariance import check_covariance
from .._summaries.base import Floats, padded

# How far rounding may take a matrix from symmetric and semi-definite, relative to its variances.
TOLERANCE = 1e-9
FLOAT32_TOLERANCE = 1e-5


def factor_scratch(size: int) -> Scratch:
    """An odd number of cache lines in a row spreads the rows over the cache's sets."""
    return Scratch(padded(size), padded(size, 8) | 8)


def as_covariances(cov: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
    """Sound matrices as (matrix, L, L), or (1, 1, L) for a diagonal, and the stack's shape."""
    given = np.asarray(cov)
    if hasattr(cov, "columns") and (index := index_of(cov)) is not None:
        rows, columns = list(index), list(cov.columns)
        if rows != columns and set(rows) == set(columns):
            raise ValueError("cov has the same members in its rows and columns, but in two orders.")
    if np.ma.is_masked(cov) or given.dtype.kind not in "fiub":
        raise ValueError("cov must hold real numbers, none of them masked.")
    if (
        given.ndim == 0
        or given.size == 0
        or (given.ndim > 1 and given.shape[-1] != given.shape[-2])
    ):
        raise ValueError(f"cov must be shaped (L,), (L, L) or (..., L, L), not {given.shape}.")
    size, stack = given.shape[-1], given.shape[:-2]
    matrices = np.ascontiguousarray(given, np.float64).reshape(
        -1, size if given.ndim > 1 else 1, size
    )
    tolerance = FLOAT32_TOLERANCE if given.dtype.kind == "f" and given.itemsize < 8 else TOLERANCE
    if given.ndim == 1:
        if not 0 <= matrices.min() <= matrices.max() < np.inf:
            raise ValueError(f"cov is {fault_of(matrices[0, 0], tolerance)}")
        return matrices, stack
    try:
        run(
            check_covariance,
            Job("float64", len(matrices), row_cost=size * size * (10 + size / 25) + 100),
            covariances=matrices,
            tolerance=tolerance,
            roots=Scratch(size),
            factor=factor_scratch(size),
        )
    except StoppedError as stopped:
        where = [int(at) for at in np.unravel_index(stopped.row, stack)] if stack else ""
        raise ValueError(f"cov{where} is {fault_of(matrices[stopped.row], tolerance)}") from None
    return matrices, stack


def fault_of(matrix: Floats, tolerance: float) -> str:
    if not np.isfinite(matrix).all():
        at = np.argwhere(~np.isfinite(matrix))[0].tolist()
        return f"not finite: entry {at} is {matrix[tuple(at)]}."
    variances = matrix if matrix.ndim == 1 else np.diag(matrix)
    if variances.min() < 0:
        return (
            f"indefinite (not positive semi-definite): variance {variances.argmin()} is negative."
        )
    excess = np.abs(matrix - matrix.T) - tolerance * np.sqrt(np.outer(variances, variances))
    if excess.max() > 0:
        row, column = np.unravel_index(excess.argmax(), excess.shape)
        return (
            f"asymmetric (not symmetric): entry [{row}, {column}] is {matrix[row, column]}, "
            f"but [{column}, {row}] is {matrix[column, row]}."
        )
    lowest = np.linalg.eigvalsh(matrix)[0]
    return f"indefinite (not positive semi-definite): it has the eigenvalue {lowest:.3g}."
