"""Minimises w'Σw + ν Σ w ln w on the simplex, for ν > 0.

Exponentiated gradient steps come close, and Newton's method finishes. The state is ln w, since
weights shrink like exp(-1 / ν). A small ν is reached in stages from a large one.
"""

from ..language import INFINITY, kernel
from ..primitives import exp, log
from .descent import accept, exponentiate, gradient_steps, newton_step, rounding_of
from .problems import (
    TOLERANCE,
    Problems,
    Work,
    bound_on_std,
    certify,
    dot,
    find_residual,
    objective,
    start_evenly,
    times_covariance,
)

GRADIENT_STEPS = 12
STAGE_RATIO = 8.0


@kernel
def minimise_entropy(start: int, stop: int, problems: Problems, work: Work) -> int:
    for problem in range(start, stop):
        nu = problems.nu[problem]
        start_evenly(problems, problem, work)
        stage = max(
            nu, 0.1 * objective(problems, problem, 0.0, work.weights, work.logs, work.product)
        )
        n_iter = gradient_steps(
            problems, problem, stage, work, min(GRADIENT_STEPS, problems.max_iter)
        )
        converged = False
        while n_iter < problems.max_iter:
            if stage == nu and is_stationary(nu, work):
                converged = True
                break
            n_iter += 1
            length = newton(problems, problem, stage, work)
            if length == 0:
                n_iter += gradient_steps(problems, problem, stage, work, GRADIENT_STEPS)
            if stage > nu and (length == 1 or is_stationary(stage, work)):
                stage = max(nu, stage / STAGE_RATIO)
                find_residual(problems, stage, work)
        certify(problems, problem, work, n_iter, converged)
    return stop


def is_stationary(nu: float, work: Work) -> bool:
    std_bound = bound_on_std(work)
    for member in range(work.weights.shape[0]):
        size = std_bound * (std_bound + work.roots[member]) + nu * (1.0 - work.logs[member])
        if not abs(work.residual[member]) <= 10.0 * TOLERANCE * size:
            return False
    return True


def newton(problems: Problems, problem: int, nu: float, work: Work) -> float:
    """Take one damped step, and return its length."""
    size = work.weights.shape[0]
    # Members so light that the entropy's curvature drowns their covariance stay out of the factor.
    n_coupled, n_light = 0, 0
    for member in range(size):
        variance = work.roots[member] * work.roots[member]
        work.curvature[member] = nu / max(work.weights[member], 1e-200) + TOLERANCE * variance
        if problems.covariances.shape[1] > 1 and variance * size > 1e-3 * work.curvature[member]:
            work.order[n_coupled] = member
            n_coupled += 1
        else:
            n_light += 1
            work.order[size - n_light] = member
    multiplier = newton_step(problems, problem, work, n_coupled, size, 0.0)
    if multiplier == INFINITY:
        return 0.0

    # From here, `step` is the change in ln w, and `packed` the log of how stiff each member is.
    times_covariance(problems, problems.matrix[problem], work.step, work.trial)
    for place in range(size):
        member = work.order[place]
        variance = work.roots[member] * work.roots[member]
        if place < n_coupled or variance * work.weights[member] > nu:
            work.step[member] /= work.weights[member]
        else:
            work.step[member] = (multiplier - work.residual[member] - 2.0 * work.trial[member]) / nu
        work.packed[member] = work.logs[member] + log(2.0 * variance / nu + 1e-300)

    value = dot(work.weights, work.product) + nu * dot(work.weights, work.logs)
    length = 1.0
    for _ in range(40):
        for member in range(size):
            change = log_weight_change(length * work.step[member], work.packed[member])
            work.trial_logs[member] = work.logs[member] + change
        exponentiate(work.trial_logs, work.trial)
        trial_value = objective(problems, problem, nu, work.trial, work.trial_logs, work.curvature)
        if trial_value <= value + 8.0 * rounding_of(nu, work):
            accept(problems, nu, work, work.curvature)
            return length
        length *= 0.5
    return 0.0


def log_weight_change(step: float, log_stiffness: float) -> float:
    """The change u in ln w that solves a·exp(u) + u = a + (a + 1)·step, for stiffness a.

    A heavy weight then moves in a line, as the quadratic term wants, and a light one
    exponentially, as the entropy wants.
    """
    if abs(step) < 1e-4:
        return step - 0.5 * step * step / (1.0 + exp(min(-log_stiffness, 700.0)))
    stiffness = exp(log_stiffness)
    goal = stiffness + (stiffness + 1.0) * step
    change = min(step, log(goal) - log_stiffness) if step > 0 else min(step, goal)
    change = max(change, 0.0) if step > 0 else change
    for _ in range(60):
        curved = exp(log_stiffness + change)
        correction = (curved + change - goal) / (curved + 1.0)
        change -= correction
        if abs(correction) < 1e-6:
            break
    return change
