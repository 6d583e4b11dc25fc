"""Minimises w'(Σ + νI)w on the simplex, for ν ≥ 0.

With A = (Σ + νI) / s + 11', the answer is the minimiser of v'Av - 2·1'v over v ≥ 0, divided by
its sum. That is non-negative least squares, and A is singular only where the answer is not
unique. Lawson and Hanson's method admits and drops one member at a time; this one does so in
bold batches, and falls back on theirs when a batch fails to lower the objective.
"""

from ..language import INFINITY, kernel
from ..primitives import sqrt
from .cholesky import factorise, solve
from .problems import (
    MAYBE_TIED,
    TOLERANCE,
    Problems,
    Work,
    certify,
    copy,
    dot,
    rescale,
    times_covariance,
    variance_of,
)

# Added to the factor's diagonal so that copies are harmless; later steps remove its bias.
RIDGE = 1e-13


@kernel
def minimise_quadratic(start: int, stop: int, problems: Problems, work: Work) -> int:
    for problem in range(start, stop):
        unit = set_up(problems, problem, work)
        size = work.weights.shape[0]
        n_free, n_factorised, batch, value = 0, 0, 4, 0.0
        n_iter, converged = 0, False
        while n_iter < problems.max_iter + 4 * size:
            n_admitted = admit(work, n_free, batch)
            if n_admitted == 0 and is_stationary(work, n_free):
                converged = True
                break
            n_iter += 1
            is_bold = batch > 1 and n_admitted > 0
            copy(work.weights, work.trial)
            n_kept = settle(
                problems, problem, unit, work, n_free + n_admitted, n_factorised, is_bold
            )
            if n_kept < 0:
                break
            lowered = 0.0
            for member in range(size):
                lowered -= work.weights[member] * (1.0 + work.residual[member])
            if is_bold and not lowered < value:
                copy(work.trial, work.weights)
                update_residual(problems, problem, unit, work)
                n_free, n_factorised, batch = gather_free(work), 0, 1
            else:
                batch = max(4, 3 * (n_kept - n_free), batch if batch > 1 else 0)
                n_free, n_factorised, value = n_kept, n_kept, lowered
        if converged and n_factorised == n_free and not has_small_pivot(work, n_free):
            refine(problems, problem, unit, work, n_free)
        problems.report[problem, MAYBE_TIED] = tidy(work, n_free)
        certify(problems, problem, work, n_iter, converged)
    return stop


def set_up(problems: Problems, problem: int, work: Work) -> float:
    """Start from v = 0. Return 1 / s, where s is about the least positive variance."""
    least, largest = INFINITY, 0.0
    for member in range(work.weights.shape[0]):
        variance = variance_of(problems, problems.matrix[problem], member) + problems.nu[problem]
        work.roots[member] = max(variance, 0.0)
        least, largest = min(least, variance) if variance > 0 else least, max(largest, variance)
    unit = 1.0 / max(least, 1e-100 * largest) if largest > 0 else 1.0
    for member in range(work.weights.shape[0]):
        work.roots[member] = sqrt(work.roots[member] * unit + 1.0)
        work.weights[member], work.residual[member], work.order[member] = 0.0, 1.0, member
    return unit


def update_residual(problems: Problems, problem: int, unit: float, work: Work) -> None:
    """1 - Av."""
    times_covariance(problems, problems.matrix[problem], work.weights, work.product)
    left = 1.0
    for member in range(work.weights.shape[0]):
        left -= work.weights[member]
    for member in range(work.weights.shape[0]):
        pull = work.product[member] + problems.nu[problem] * work.weights[member]
        work.residual[member] = left - pull * unit


def admit(work: Work, n_free: int, batch: int) -> int:
    """Move the most promising members to just after the free ones; return how many."""
    noise = TOLERANCE * dot(work.roots, work.weights)
    n_candidates = 0
    for place in range(n_free, work.order.shape[0]):
        member = work.order[place]
        work.step[member] = work.residual[member] / work.roots[member]
        if work.step[member] > noise:
            swap(work, place, n_free + n_candidates)
            n_candidates += 1
    rank(work, n_free, n_free + n_candidates)
    return min(batch, n_candidates)


def swap(work: Work, a: int, b: int) -> None:
    member = work.order[a]
    work.order[a] = work.order[b]
    work.order[b] = member


def rank(work: Work, first: int, stop: int) -> None:
    """Shell-sort part of the order by falling `work.step`."""
    gap = stop - first
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for place in range(first + gap, stop):
            member, at = work.order[place], place
            while at >= first + gap and work.step[work.order[at - gap]] < work.step[member]:
                work.order[at] = work.order[at - gap]
                at -= gap
            work.order[at] = member


def is_stationary(work: Work, n_free: int) -> bool:
    noise = TOLERANCE * dot(work.roots, work.weights)
    for place in range(n_free):
        if abs(work.residual[work.order[place]]) > noise * work.roots[work.order[place]]:
            return False
    return n_free > 0


def settle(
    problems: Problems,
    problem: int,
    unit: float,
    work: Work,
    n_free: int,
    n_factorised: int,
    is_bold: bool,
) -> int:
    """Minimise over the free members, dropping those that reach 0. Return how many stay, or -1."""
    while n_free > 0:
        if not extend_factor(problems, problem, unit, work, n_factorised, n_free):
            return -1
        find_step(work, n_free)
        length, blocker = 1.0, -1
        if not is_bold:
            length, blocker = find_blocker(work, n_free)

        n_kept, n_factorised = 0, n_free
        for place in range(n_free):
            member = work.order[place]
            weight = work.weights[member] + length * work.packed[place]
            if weight > 0 and place != blocker:
                work.weights[member], work.step[member] = weight, weight
                swap(work, place, n_kept)
                n_kept += 1
            else:
                work.weights[member] = 0.0
                n_factorised = min(n_factorised, place)
        update_residual(problems, problem, unit, work)
        if n_kept == n_free:
            break
        # Light members go last, where dropping them spoils little of the factor.
        n_free = n_kept
        rank(work, n_factorised, n_free)
    return n_free


def find_blocker(work: Work, n_free: int) -> tuple[float, int]:
    """How much of the step keeps all weights at 0 or above, and the place that limits it, or -1."""
    length, blocker = 1.0, -1
    for place in range(n_free):
        weight = work.weights[work.order[place]]
        if weight + length * work.packed[place] < 0:
            length, blocker = -weight / work.packed[place], place
    return length, blocker


def extend_factor(
    problems: Problems, problem: int, unit: float, work: Work, first: int, size: int
) -> bool:
    """A covariance that rounding left slightly indefinite needs a larger ridge."""
    matrix, ridge = problems.matrix[problem], RIDGE
    if first == size and size % 4 == 0:
        return True
    first = first // 4 * 4
    while ridge < 1.0:
        for row in range(first, size):
            member = work.order[row]
            for column in range(row):
                work.factor[row, column] = (
                    problems.covariances[matrix, member, work.order[column]] * unit + 1.0
                )
            work.factor[row, row] = work.roots[member] * work.roots[member] * (1.0 + ridge)
        if factorise(work.factor, first, size):
            return True
        first, ridge = 0, ridge * 100.0
    return False


def gather_free(work: Work) -> int:
    n_free = 0
    for place in range(work.order.shape[0]):
        if work.weights[work.order[place]] > 0:
            swap(work, place, n_free)
            n_free += 1
    return n_free


def tidy(work: Work, n_free: int) -> bool:
    """Zero the dust and scale to sum 1. Return whether other weights might do as well."""
    noise = 100.0 * TOLERANCE * dot(work.roots, work.weights)
    maybe_tied = has_small_pivot(work, n_free)
    for place in range(work.order.shape[0]):
        member = work.order[place]
        maybe_tied |= place >= n_free and work.residual[member] > -noise * work.roots[member]
        if work.weights[member] * work.roots[member] < noise:
            work.weights[member] = 0.0
    rescale(work.weights)
    return maybe_tied


@kernel
def minimise_free_sign(start: int, stop: int, problems: Problems, work: Work) -> int:
    """Without the bounds, the answer is A⁻¹1."""
    size = work.weights.shape[0]
    for problem in range(start, stop):
        unit = set_up(problems, problem, work)
        if not extend_factor(problems, problem, unit, work, 0, size):
            return problem
        for _ in range(3):
            refine(problems, problem, unit, work, size)
        problems.report[problem, MAYBE_TIED] = has_small_pivot(work, size)
        rescale(work.weights)
        certify(problems, problem, work, 0, True)
    return stop


def refine(problems: Problems, problem: int, unit: float, work: Work, n_free: int) -> None:
    find_step(work, n_free)
    for place in range(n_free):
        work.weights[work.order[place]] += work.packed[place]
    update_residual(problems, problem, unit, work)


def find_step(work: Work, n_free: int) -> None:
    for place in range(n_free):
        work.packed[place] = work.residual[work.order[place]]
    solve(work.factor, n_free, work.packed)


def has_small_pivot(work: Work, n_free: int) -> bool:
    for place in range(n_free):
        if work.factor[place, place] * work.roots[work.order[place]] > 1e4:
            return True
    return False
