"""The logarithmic pool: its scores, and its log loss with the gradient.

Class c scores ``Σ w ln(p + ε) + Σ v p + u ln(mean p + ε) + b``, summed over the members'
supports p for c. A label scores the difference between its two sides, p and 1 - p.

A class may also have terms of its own: a deviation from w for each member, and a weight for every
class's mean support and for its logarithm.
"""

from typing import NamedTuple

from ..arithmetic.elementary import exponential, logarithm
from ..arithmetic.shares import softmax
from ..language import LANES, Doubles, Reals, Reals2, Vec, Vecs, Vecs2, kernel, never_inlined
from ..primitives import absolute, fma, load, maximum, splat, total, where
from ..rows.output import Output, emit
from ..rows.tile import GAPS, MULTILABEL, REFUSED, Rows, count_groups, load_scoring, tile_rows
from ..rows.truth import Truth, load_training

EPSILON = 1e-4


class Pool(NamedTuple):
    shared: Reals  # w, v, u, b
    deviations: Reals2  # (class, member); may have no columns
    mixing: Reals2  # (class, each mean's logarithm and then each mean); may have no columns
    terms: Vecs  # scratch: each cell's logarithm, each mean's, and each mean


@kernel
def log_pool_scores(start: int, stop: int, rows: Rows, out: Output, pool: Pool) -> int:
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_scoring(rows, first, count)
        if state == REFUSED:
            return first
        for group in range(count_groups(count)):
            if state == GAPS:
                fill_gaps(rows, group)
            score_group(rows, group, pool, out.scores, group)
        emit(out, first, count)
    return stop


def fill_gaps(rows: Rows, group: int) -> None:
    """A missing member is taken to say what the others say on average."""
    n_present = splat(0)
    for member in range(rows.n_members):
        n_present += rows.present[group, member]
    for label in range(rows.n_outputs):
        mass = splat(0)
        for member in range(rows.n_members):
            mass += rows.tile[group, member * rows.n_outputs + label]
        for member in range(rows.n_members):
            gap = 1.0 - rows.present[group, member]
            rows.tile[group, member * rows.n_outputs + label] += gap * (mass / n_present)


def log_support(rows: Rows, value: Vec) -> Vec:
    raised = value + splat(EPSILON)
    if rows.task == MULTILABEL:
        raised /= (1.0 - value) + splat(EPSILON)
    return logarithm(raised)


def linear_support(rows: Rows, value: Vec) -> Vec:
    return 2.0 * value - 1.0 if rows.task == MULTILABEL else value


@never_inlined
def score_group(rows: Rows, group: int, pool: Pool, scores: Vecs2, slot: int) -> None:
    parameters, logs = pool.shared, pool.terms
    n_members, n_classes = rows.n_members, rows.n_outputs
    n_cells = n_members * n_classes
    if rows.task == MULTILABEL:
        for cell in range(n_cells):
            logs[cell] = log_support(rows, rows.tile[group, cell])
    else:  # the same, without a branch in the hottest loop
        for cell in range(n_cells):
            logs[cell] = logarithm(rows.tile[group, cell] + splat(EPSILON))
    for label in range(n_classes):
        pooled, linear, mass = splat(parameters[2 * n_members + 1 + label]), splat(0), splat(0)
        for member in range(n_members):
            cell = member * n_classes + label
            pooled = fma(logs[cell], parameters[member], pooled)
            linear = fma(
                linear_support(rows, rows.tile[group, cell]), parameters[n_members + member], linear
            )
            mass += rows.tile[group, cell]
        for member in range(pool.deviations.shape[1]):
            linear = fma(logs[member * n_classes + label], pool.deviations[label, member], linear)
        logs[n_cells + n_classes + label] = mass * splat(1.0 / n_members)
        scores[slot, label] = pooled + linear
    for label in range(n_classes):
        logs[n_cells + label] = log_support(rows, logs[n_cells + n_classes + label])
        scores[slot, label] = fma(
            logs[n_cells + label], parameters[2 * n_members], scores[slot, label]
        )
    if pool.mixing.shape[1] > 0:
        for label in range(n_classes):
            pooled, linear = scores[slot, label], splat(0)
            for other in range(n_classes):
                mean = n_classes + other
                pooled = fma(logs[n_cells + other], pool.mixing[label, other], pooled)
                linear = fma(logs[n_cells + mean], pool.mixing[label, mean], linear)
            scores[slot, label] = pooled + linear


@kernel
def log_pool_loss(
    start: int,
    stop: int,
    rows: Rows,
    truth: Truth,
    pool: Pool,
    scores: Vecs2,
    tile_sums: Vecs,
    sums: Doubles,
) -> int:
    """`sums` is the gradient, in the pool's order; the second derivative in each b; the loss."""
    for first in range(start, stop, tile_rows(rows)):
        count = load_training(rows, truth, first, min(first + tile_rows(rows), stop))
        if count < 0:
            return first
        for group in range(count_groups(count)):
            score_group(rows, group, pool, scores, 0)
            if rows.task == MULTILABEL:
                take_label_residuals(rows, truth, group, scores, tile_sums)
            else:
                take_residuals(rows, truth, group, scores, tile_sums)
            add_gradient(rows, group, pool.terms, scores, tile_sums)
            add_own_gradient(rows, pool, scores, tile_sums)
        for at in range(sums.shape[0]):
            sums[at] += total(tile_sums[at])
            tile_sums[at] = splat(0)
    return stop


def take_residuals(rows: Rows, truth: Truth, group: int, scores: Vecs2, sums: Vecs) -> None:
    """Add the loss, and replace the scores with its derivatives."""
    zero = splat(0)
    target, weight = load(truth.target, (0, group * LANES)), load(truth.weight, group * LANES)
    own = zero
    for label in range(rows.n_outputs):
        own = where(target == splat(label), scores[0, label], own)
    best, mass = softmax(scores, 0, 0, rows.n_outputs, 1.0)
    sums[sums.shape[0] - 1] += (logarithm(mass) - (own - best)) * weight
    curvatures = sums.shape[0] - 1 - rows.n_outputs
    for label in range(rows.n_outputs):
        share = scores[0, label]
        sums[curvatures + label] += share * (1.0 - share) * weight
        scores[0, label] = share * weight - where(target == splat(label), weight, zero)


def take_label_residuals(rows: Rows, truth: Truth, group: int, scores: Vecs2, sums: Vecs) -> None:
    zero, weight = splat(0), load(truth.weight, group * LANES)
    curvatures = sums.shape[0] - 1 - rows.n_outputs
    for label in range(rows.n_outputs):
        score, target = scores[0, label], load(truth.target, (label, group * LANES))
        odds = exponential(0.0 - absolute(score))  # of the less likely side
        loss = logarithm(1.0 + odds) + (maximum(score, zero) - score * target)
        share = where(score > zero, splat(1), odds) / (1.0 + odds)
        sums[sums.shape[0] - 1] += loss * weight
        sums[curvatures + label] += share * (1.0 - share) * weight
        scores[0, label] = (share - target) * weight


def add_gradient(rows: Rows, group: int, logs: Vecs, residuals: Vecs2, sums: Vecs) -> None:
    n_members, n_classes = rows.n_members, rows.n_outputs
    for member in range(n_members):
        pooled, linear = sums[member], sums[n_members + member]
        for label in range(n_classes):
            cell = member * n_classes + label
            pooled = fma(residuals[0, label], logs[cell], pooled)
            linear = fma(residuals[0, label], linear_support(rows, rows.tile[group, cell]), linear)
        sums[member], sums[n_members + member] = pooled, linear
    consensus = sums[2 * n_members]
    for label in range(n_classes):
        consensus = fma(residuals[0, label], logs[n_members * n_classes + label], consensus)
        sums[2 * n_members + 1 + label] += residuals[0, label]
    sums[2 * n_members] = consensus


def add_own_gradient(rows: Rows, pool: Pool, residuals: Vecs2, sums: Vecs) -> None:
    n_classes = rows.n_outputs
    at, n_cells = pool.shared.shape[0], rows.n_members * n_classes
    for label in range(n_classes):
        residual = residuals[0, label]
        for member in range(pool.deviations.shape[1]):
            sums[at] = fma(residual, pool.terms[member * n_classes + label], sums[at])
            at += 1
    for label in range(n_classes):
        residual = residuals[0, label]
        for term in range(n_cells, n_cells + pool.mixing.shape[1]):
            sums[at] = fma(residual, pool.terms[term], sums[at])
            at += 1
