"""Descends from equal weights to a stationary point, for either penalty with ν < 0.

Gradient steps choose the basin, and projected Newton steps find its floor.
"""

from ..language import INFINITY, kernel
from ..primitives import log
from .descent import accept, gradient_steps, newton_step, rounding_of
from .problems import (
    TOLERANCE,
    Problems,
    Work,
    bound_on_std,
    certify,
    find_residual,
    objective,
    rescale,
    start_evenly,
)

GRADIENT_STEPS = 400
DUST = 1e-14

# Under the entropy, 0 traps a weight for ever. Until the end, weights rest just above it.
ENTROPY_FLOOR = 1e-30


@kernel
def descend_concave(start: int, stop: int, problems: Problems, work: Work) -> int:
    floor = ENTROPY_FLOOR if problems.is_entropy else 0.0
    for problem in range(start, stop):
        nu = problems.nu[problem]
        start_evenly(problems, problem, work)
        for member in range(work.weights.shape[0]):
            work.trial_logs[member] = work.logs[member]
        n_iter = gradient_steps(problems, problem, nu, work, min(GRADIENT_STEPS, problems.max_iter))
        converged = False
        while n_iter < problems.max_iter:
            n_free = free_members(problems, problem, floor, work)
            if n_free == 0:
                converged = True
                break
            n_iter += 1
            if not newton(problems, problem, floor, work, n_free):
                n_iter += gradient_steps(problems, problem, nu, work, 10)
        for member in range(work.weights.shape[0]):
            if work.weights[member] <= floor:
                work.weights[member] = 0.0
        certify(problems, problem, work, n_iter, converged)
    return stop


def free_members(problems: Problems, problem: int, floor: float, work: Work) -> int:
    """Order the members that may move first; return how many, or 0 at a stationary point."""
    size, nu = work.weights.shape[0], problems.nu[problem]
    for member in range(size):
        work.weights[member] *= work.weights[member] > DUST
    rescale(work.weights)
    for member in range(size):
        work.weights[member] = max(work.weights[member], floor)
        work.logs[member] = log(max(work.weights[member], ENTROPY_FLOOR))
    objective(problems, problem, nu, work.weights, work.logs, work.product)
    find_residual(problems, nu, work)
    std_bound = bound_on_std(work)
    n_free, n_resting, is_stationary = 0, 0, True
    for member in range(size):
        noise = 100.0 * TOLERANCE * (std_bound * (std_bound + work.roots[member]) - nu)
        if work.weights[member] > floor or work.residual[member] < -noise:
            work.order[n_free] = member
            n_free += 1
            is_stationary &= abs(work.residual[member]) <= noise
        else:
            n_resting += 1
            work.order[size - n_resting] = member
    return 0 if is_stationary else n_free


def newton(problems: Problems, problem: int, floor: float, work: Work, n_free: int) -> bool:
    nu, size = problems.nu[problem], work.weights.shape[0]
    # A resting member that the step would push lower must not move; try again without it.
    while True:
        if not find_direction(problems, problem, work, n_free):
            return False
        n_moving = 0
        for place in range(n_free):
            member = work.order[place]
            if work.weights[member] > floor or work.step[member] > 0:
                work.order[place] = work.order[n_moving]
                work.order[n_moving] = member
                n_moving += 1
        if n_moving == n_free:
            break
        n_free = n_moving

    value = objective(problems, problem, nu, work.weights, work.logs, work.product)
    length, to_boundary = 1.0, 1.0
    for member in range(size):
        if work.step[member] < 0:
            to_boundary = min(to_boundary, -work.weights[member] / work.step[member])
    for _ in range(60):
        for member in range(size):
            work.trial[member] = max(work.weights[member] + length * work.step[member], 0.0)
        rescale(work.trial)
        for member in range(size):
            work.trial_logs[member] = log(max(work.trial[member], ENTROPY_FLOOR))
        trial_value = objective(problems, problem, nu, work.trial, work.trial_logs, work.curvature)
        if trial_value <= value + 8.0 * rounding_of(nu, work):
            accept(problems, nu, work, work.curvature)
            return True
        length = max(0.25 * length, to_boundary) if length > to_boundary else 0.5 * length
    return False


def find_direction(problems: Problems, problem: int, work: Work, n_free: int) -> bool:
    """Use the penalty's negative curvature if the matrix can bear it, and else leave it out."""
    nu, std_bound = problems.nu[problem], bound_on_std(work)
    n_coupled = n_free if problems.covariances.shape[1] > 1 else 0
    augmentation = 100.0 * (std_bound * std_bound - nu)
    share, ridge = 1.0, TOLERANCE
    while ridge < 1.0:
        for place in range(n_free):
            member = work.order[place]
            penalty_curvature = nu / work.weights[member] if problems.is_entropy else 2.0 * nu
            variance = work.roots[member] * work.roots[member]
            work.curvature[member] = share * penalty_curvature + ridge * (variance + augmentation)
        if newton_step(problems, problem, work, n_coupled, n_free, augmentation) < INFINITY:
            return True
        share, ridge = 0.0, 10.0 * ridge
    return False
