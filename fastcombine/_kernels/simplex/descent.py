"""Steps on the simplex that the penalised solvers share: by the gradient, and by Newton."""

from ..language import INFINITY, Doubles, never_inlined
from ..primitives import exp, log
from .cholesky import factorise, solve
from .problems import (
    Problems,
    Work,
    bound_on_std,
    copy,
    dot,
    find_residual,
    objective,
    rescale,
    variance_of,
)


@never_inlined
def gradient_steps(problems: Problems, problem: int, nu: float, work: Work, n_steps: int) -> int:
    """Descend, exponentiated for entropy and projected for Gini. Return the steps taken."""
    size = work.weights.shape[0]
    value = objective(problems, problem, nu, work.weights, work.logs, work.product)
    find_residual(problems, nu, work)
    rate = INFINITY
    for step in range(n_steps):
        steepest = 0.0
        for member in range(size):
            steepest = max(steepest, -work.residual[member])
        if steepest == 0:
            return step
        # Short steps follow the path of steepest descent, which matters where ν < 0.
        rate = min(1.5 * rate, (0.25 if problems.is_entropy else 0.25 / size) / steepest)
        lowered = False
        for _ in range(30):
            if problems.is_entropy:
                damped = rate / (1.0 + rate * max(nu, 0.0))
                for member in range(size):
                    work.trial_logs[member] = work.logs[member] - damped * work.residual[member]
                exponentiate(work.trial_logs, work.trial)
            else:
                for member in range(size):
                    work.trial[member] = work.weights[member] - rate * work.residual[member]
                project(work.trial)
            trial_value = objective(problems, problem, nu, work.trial, work.trial_logs, work.step)
            lowered = trial_value < value
            if lowered:
                value = trial_value
                break
            rate *= 0.4
        if not lowered:
            return step
        accept(problems, nu, work, work.step)
    return n_steps


def accept(problems: Problems, nu: float, work: Work, product: Doubles) -> None:
    copy(work.trial, work.weights)
    copy(work.trial_logs, work.logs)
    copy(product, work.product)
    find_residual(problems, nu, work)


def exponentiate(logs: Doubles, weights: Doubles) -> None:
    """Set the weights from their logarithms, and normalise both."""
    highest = -INFINITY
    for member in range(logs.shape[0]):
        highest = max(highest, logs[member])
    for member in range(logs.shape[0]):
        # Stopping short of subnormal numbers keeps the arithmetic quick.
        weights[member] = exp(logs[member] - highest) if logs[member] > highest - 600 else 0.0
    excess = highest + log(rescale(weights))
    for member in range(logs.shape[0]):
        logs[member] -= excess


def project(weights: Doubles) -> None:
    """The nearest point of the simplex, by Michelot's method."""
    level, n_above = -INFINITY, weights.shape[0] + 1
    while True:
        mass, count = 0.0, 0
        for member in range(weights.shape[0]):
            if weights[member] > level:
                mass += weights[member]
                count += 1
        if count >= n_above or count == 0:
            break
        level, n_above = (mass - 1.0) / count, count
    for member in range(weights.shape[0]):
        weights[member] = max(weights[member] - level, 0.0)


def rounding_of(nu: float, work: Work) -> float:
    """How much of a change in the objective may be rounding."""
    std_bound = bound_on_std(work)
    return 4e-16 * (std_bound * std_bound + abs(nu) * (1.0 - dot(work.weights, work.logs)))


@never_inlined
def newton_step(
    problems: Problems, problem: int, work: Work, n_coupled: int, n_free: int, augmentation: float
) -> float:
    """Solve for `work.step` with 2Σ + diag(curvature); return the multiplier, or inf on failure.

    Of `work.order`, the first `n_coupled` members see each other's covariance, the others up to
    `n_free` only their own variance, and the rest do not move. As in an augmented Lagrangian,
    `augmentation` is added to every entry: that changes no step that sums to 0, but may make the
    matrix positive definite.
    """
    matrix = problems.matrix[problem]
    for row in range(n_free):
        member = work.order[row]
        own = 2.0 * variance_of(problems, matrix, member) + work.curvature[member]
        work.packed[row], work.packed_ones[row] = work.residual[member], 1.0
        if row < n_coupled:
            for column in range(row):
                work.factor[row, column] = (
                    2.0 * problems.covariances[matrix, member, work.order[column]] + augmentation
                )
            work.factor[row, row] = own + augmentation
        elif own > 0:
            work.packed[row] /= own
            work.packed_ones[row] /= own
        else:
            return INFINITY
    if not factorise(work.factor, 0, n_coupled):
        return INFINITY
    solve(work.factor, n_coupled, work.packed)
    solve(work.factor, n_coupled, work.packed_ones)
    pull, give = 0.0, 0.0
    for row in range(n_free):
        pull, give = pull + work.packed[row], give + work.packed_ones[row]
    for row in range(work.order.shape[0]):
        move = pull / give * work.packed_ones[row] - work.packed[row] if row < n_free else 0.0
        work.step[work.order[row]] = move
    return pull / give
