"""Checks that matrices are finite, symmetric and positive semi-definite."""

from ..language import Doubles, Doubles2, Doubles3, kernel
from ..primitives import sqrt
from .cholesky import factorise


@kernel
def check_covariance(
    start: int, stop: int, covariances: Doubles3, tolerance: float, roots: Doubles, factor: Doubles2
) -> int:
    """Stop at the first bad matrix. `tolerance` is relative to the variances."""
    size = covariances.shape[2]
    for matrix in range(start, stop):
        largest = 0.0
        for row in range(size):
            roots[row] = sqrt(covariances[matrix, row, row])
            largest = max(largest, covariances[matrix, row, row])
        is_sound = 1
        for row in range(size):
            limit = tolerance * roots[row]
            for column in range(row + 1):
                value = covariances[matrix, row, column]
                # A NaN, an infinity or a negative variance fails this test too.
                is_sound &= abs(value - covariances[matrix, column, row]) <= limit * roots[column]
                factor[row, column] = value
            factor[row, row] += tolerance * (factor[row, row] + 1e-16 * largest) + 1e-300
        if not is_sound or not factorise(factor, 0, size):
            return matrix
    return stop
