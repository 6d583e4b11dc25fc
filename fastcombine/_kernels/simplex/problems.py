"""What the solvers on the simplex share: the problems, their scratch, and the certificate."""

from typing import NamedTuple

from ..language import INFINITY, WIDE_LANES, Doubles, Doubles2, Doubles3, Ints, never_inlined
from ..primitives import fma_wide, load_wide, log, sqrt, store_wide

OBJECTIVE, GAP, N_ITER, CONVERGED, MAYBE_TIED = range(5)

# Relative to the terms that it sums, a gradient this small counts as zero.
TOLERANCE = 1e-13


class Problems(NamedTuple):
    covariances: Doubles3  # (matrix, L, L), or (matrix, 1, L) for diagonals
    matrix: Ints  # which one each problem uses
    nu: Doubles
    is_entropy: bool
    max_iter: int
    weights: Doubles2  # output
    report: Doubles2  # output: (problem, OBJECTIVE to MAYBE_TIED)


class Work(NamedTuple):
    """Scratch. The vectors have one entry for each member."""

    factor: Doubles2
    order: Ints  # the members in the factor, then the others
    weights: Doubles
    trial: Doubles
    logs: Doubles
    trial_logs: Doubles
    product: Doubles  # the covariance times the weights
    residual: Doubles
    roots: Doubles
    curvature: Doubles
    step: Doubles
    packed: Doubles  # a vector in the order of the factor
    packed_ones: Doubles


def variance_of(problems: Problems, matrix: int, member: int) -> float:
    return problems.covariances[matrix, min(member, problems.covariances.shape[1] - 1), member]


@never_inlined
def times_covariance(problems: Problems, matrix: int, vector: Doubles, out: Doubles) -> None:
    """Only the rows of non-zero entries are read."""
    covariances, size = problems.covariances, out.shape[0]
    whole = size // WIDE_LANES * WIDE_LANES
    if covariances.shape[1] == 1:
        for member in range(size):
            out[member] = covariances[matrix, 0, member] * vector[member]
        return
    for member in range(size):
        out[member] = 0.0
    for member in range(size):
        scale = vector[member]
        if scale != 0:
            for other in range(0, whole, WIDE_LANES):
                row = load_wide(covariances, (matrix, member, other))
                store_wide(out, other, fma_wide(row, scale, load_wide(out, other)))
            for other in range(whole, size):
                out[other] += covariances[matrix, member, other] * scale


def dot(a: Doubles, b: Doubles) -> float:
    result = 0.0
    for at in range(a.shape[0]):
        result += a[at] * b[at]
    return result


def bound_on_std(work: Work) -> float:
    """The blend's standard deviation if all errors were perfectly correlated."""
    return dot(work.roots, work.weights)


def copy(source: Doubles, target: Doubles) -> None:
    for at in range(source.shape[0]):
        target[at] = source[at]


def rescale(weights: Doubles) -> float:
    """Divide by the sum, and return it."""
    mass = 0.0
    for member in range(weights.shape[0]):
        mass += weights[member]
    for member in range(weights.shape[0]):
        weights[member] /= mass
    return mass


def start_evenly(problems: Problems, problem: int, work: Work) -> None:
    size = work.weights.shape[0]
    for member in range(size):
        work.weights[member], work.logs[member] = 1.0 / size, -log(1.0 * size)
        work.roots[member] = sqrt(max(variance_of(problems, problems.matrix[problem], member), 0.0))


def objective(
    problems: Problems, problem: int, nu: float, weights: Doubles, logs: Doubles, product: Doubles
) -> float:
    """The objective at the weights. `product` receives the covariance times them."""
    times_covariance(problems, problems.matrix[problem], weights, product)
    penalty = dot(weights, logs) if problems.is_entropy else dot(weights, weights) - 1.0
    return dot(weights, product) + nu * penalty


@never_inlined
def find_residual(problems: Problems, nu: float, work: Work) -> None:
    """The gradient, less its weighted mean, from `work.product`."""
    for member in range(work.weights.shape[0]):
        slope = work.logs[member] if problems.is_entropy else 2.0 * work.weights[member]
        work.residual[member] = 2.0 * work.product[member] + nu * slope
    mean = dot(work.weights, work.residual)
    for member in range(work.weights.shape[0]):
        work.residual[member] -= mean


@never_inlined
def certify(problems: Problems, problem: int, work: Work, n_iter: int, converged: bool) -> None:
    """Report the weights with their objective and Frank-Wolfe gap."""
    nu = problems.nu[problem]
    value = objective(problems, problem, nu, work.weights, work.logs, work.product)
    find_residual(problems, nu, work)
    lowest = INFINITY
    for member in range(work.weights.shape[0]):
        problems.weights[problem, member] = work.weights[member]
        lowest = min(lowest, work.residual[member])
    problems.report[problem, OBJECTIVE], problems.report[problem, GAP] = value, max(-lowest, 0.0)
    problems.report[problem, N_ITER], problems.report[problem, CONVERGED] = n_iter, converged
