"""Fits the log pool on a sample, for several penalties and on each split; then on all rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.schema import Schema
from .._metrics.metric import Metric, outputs_of
from .._scoring.log_pool import Terms
from .._solvers.quasi_newton import MAX_STEPS, Evaluation, Minimum, minimise
from .._solvers.simplex import warn_unconverged
from .._summaries.base import Floats
from .._summaries.folded import Folded
from .._summaries.limits import Size, refuse_oversized
from .pool_curvature import Curvature

# The penalty on each kind of parameter, relative to `alpha`. Probabilities span a far smaller
# range than their logarithms, and u and b are few and well determined.
LOG_PENALTY, LINEAR_PENALTY, CONSENSUS_PENALTY, INTERCEPT_PENALTY = 1, 1 / 10, 1 / 50, 1 / 1000
DEVIATION_PENALTY, LOG_MIXING_PENALTY, LINEAR_MIXING_PENALTY = 16, 1, 1 / 50
MAX_DEVIATIONS, MAX_MIXED_CLASSES = 400, 20  # beyond these, the Hessian would take most of the time

# The search starts from a penalty that suits most ensembles, and moves by a ratio at a time. Each
# move must gain some summed log loss: this much for the first, and by the square from there.
USUAL_ALPHA, ALPHA_RATIO, MAX_MOVES, MOVE_COST = 16.0, 2.5, 4, 1.0

# What a last step may still promise, in summed log loss. Chance alone costs 0.5 a parameter.
SPLIT_TOLERANCE, TOLERANCE_PER_PARAMETER = 0.05, 0.01


class Trial(NamedTuple):
    """One penalty's fits, on the whole sample and on each split."""

    alpha: float
    whole: Minimum
    points: list[Floats]
    held_out: list[NDArray[Any]]  # the probabilities
    cost: float  # of being this far from the usual penalty


class Objective:
    """The summed log loss, plus a ridge penalty that pulls toward the plain mean."""

    def __init__(self, terms: Terms, alpha: float, is_multilabel: bool) -> None:
        # As two classes, a label would split its intercept between them.
        intercept_penalty = INTERCEPT_PENALTY / 2 if is_multilabel else INTERCEPT_PENALTY
        kinds = LOG_PENALTY, LINEAR_PENALTY, CONSENSUS_PENALTY, intercept_penalty, DEVIATION_PENALTY
        self.stiffness, self.prior = np.empty(terms.size), np.zeros(terms.size)
        for part, penalty in zip(terms.parts, kinds, strict=False):
            self.stiffness[part] = penalty
        mixing = self.stiffness[terms.parts[-1]].reshape(-1, 2, terms.n_outputs)
        mixing[:, 0], mixing[:, 1] = LOG_MIXING_PENALTY, LINEAR_MIXING_PENALTY
        self.stiffness *= 2 * alpha
        self.prior[terms.parts[2]] = 1

    def over(self, loss: Callable[[Floats], Floats]) -> Callable[[Floats], Evaluation]:
        def evaluate(point: Floats) -> Evaluation:
            sums, pull = loss(point), self.stiffness * (point - self.prior)
            value = sums[-1] + pull @ (point - self.prior) / 2
            return Evaluation(value, sums[: len(point)] + pull, sums[len(point) : -1])

        return evaluate


class PoolPath:
    def __init__(self, folded: Folded, per_class: bool) -> None:
        schema, self.exact_rows = folded.rows.schema, folded.rows
        self.folded = folded.in_float32()  # twice as quick, and precise enough to choose by
        self.terms = Terms(
            schema.n_members,
            schema.n_outputs,
            per_class and schema.n_outputs > 1 and schema.n_cells <= MAX_DEVIATIONS,
            per_class
            and schema.problem.is_classification
            and schema.n_outputs <= MAX_MIXED_CLASSES,
        )
        self.is_multilabel = schema.problem.is_multilabel
        self.curvature = Curvature(folded.rows, self.terms)

    def fit_sample(
        self, rows: Block, alpha: float, start: Minimum | None, tolerance: float
    ) -> Minimum:
        objective = Objective(self.terms, alpha, self.is_multilabel)
        return minimise(
            objective.over(partial(self.terms.loss, block=rows)),
            objective.prior if start is None else start.point,
            None,
            partial(self._invert, objective, rows.weight.sum()),
            tolerance,
        )

    def fit_all(self, alpha: float, start: Minimum | None = None) -> Minimum:
        folded = self.folded
        start = start or self.fit_sample(folded.rows, alpha, None, SPLIT_TOLERANCE)
        if folded.is_whole:
            minimum = self.fit_sample(self.exact_rows, alpha, start, tolerance=0)
        else:
            objective = Objective(self.terms, alpha, self.is_multilabel)
            minimum = minimise(
                objective.over(lambda point: folded.data.reduce(partial(self.terms.loss, point))),
                start.point,
                None,
                partial(self._invert, objective, folded.total_weight),
                TOLERANCE_PER_PARAMETER * self.terms.size,
                refresh_gain=0.005,
            )
        if not minimum.converged:
            warn_unconverged(f"The log pool had not converged in {MAX_STEPS} steps; raise alpha.")
        return minimum

    def _invert(self, objective: Objective, weight: float, point: Floats, bends: Floats) -> Floats:
        hessian = self.curvature(point, weight, bends)
        hessian[np.diag_indices_from(hessian)] *= 1 + 1e-5
        hessian[np.diag_indices_from(hessian)] += objective.stiffness + 1e-9
        return np.asarray(np.linalg.inv(hessian), np.float64)

    def trial(self, moves: int, start: Minimum | None) -> Trial:
        """The problem is convex, so a split may start from the whole sample's answer."""
        alpha = USUAL_ALPHA * ALPHA_RATIO**moves
        whole = self.fit_sample(self.folded.rows, alpha, start, SPLIT_TOLERANCE)
        points, held_out = [], []
        objective = Objective(self.terms, alpha, self.is_multilabel)
        for split in self.folded.splits:
            evaluate = objective.over(partial(self.terms.loss, block=self.folded.training(split)))
            points.append(
                minimise(evaluate, whole.point, whole.inverse, None, SPLIT_TOLERANCE).point
            )
            held_out.append(outputs_of(partial(self.terms.score, points[-1]), split.held_out))
        return Trial(alpha, whole, points, held_out, MOVE_COST * moves**2)

    def trials(self) -> list[Trial]:
        """Walk away from the usual penalty while the summed held-out loss falls."""
        trials = [best := self.trial(0, None)]
        least = self.cost_of(best)
        for direction in -1, 1:
            for moves in range(1, MAX_MOVES + 1):
                trials.append(trial := self.trial(direction * moves, best.whole))
                if not (loss := self.cost_of(trial)) < least:
                    break
                best, least = trial, loss
            if best is not trials[0]:
                break
        return trials

    def cost_of(self, trial: Trial) -> float:
        return float(self.summed_log_losses(trial.held_out).sum() + trial.cost)

    def best(self, trials: list[Trial]) -> Trial:
        return min(trials, key=self.cost_of)

    def summed_log_losses(self, held_out: list[NDArray[Any]]) -> Floats:
        metric, losses = Metric.named("neg_log_loss", self.folded.rows.schema), []
        for outputs, split in zip(held_out, self.folded.splits, strict=True):
            n_truths = split.held_out.weight.sum() * metric.problem.n_truth_columns
            losses.append(metric.loss_of(outputs, split.held_out) * n_truths)
        return np.array(losses)

    def held_out_without(self, member: int, trial: Trial, max_steps: int) -> list[NDArray[Any]]:
        """Refit each split without a member, from where the Hessian expects the answer to be."""
        terms, inverse = self.terms, trial.whole.inverse
        is_own = np.zeros(terms.size, bool)
        for part in terms.parts[0], terms.parts[1], terms.parts[4]:
            is_own[part][member :: terms.n_members] = True
        own, others = np.flatnonzero(is_own), np.flatnonzero(~is_own)
        follow = np.linalg.solve(inverse[np.ix_(own, own)], inverse[own]).T
        inverse = (inverse - follow @ inverse[own])[others][:, others]

        terms, members = replace(terms, n_members=terms.n_members - 1), ~is_own[terms.parts[0]]
        objective, held_out = Objective(terms, trial.alpha, self.is_multilabel), []
        for split, point in zip(self.folded.splits, trial.points, strict=True):
            evaluate = objective.over(
                partial(terms.loss, block=self.folded.training(split).only(members))
            )
            start = (point - follow @ point[own])[others]
            point = minimise(
                evaluate, start, inverse, None, SPLIT_TOLERANCE, max_steps=max_steps
            ).point
            held_out.append(outputs_of(partial(terms.score, point), split.held_out.only(members)))
        return held_out


def refuse_oversized_pool(schema: Schema) -> None:
    size = 2 * schema.n_members + 1 + schema.n_outputs
    refuse_oversized(Size(size**2, "GreedyClassifier", schema.n_cells), 40 * size**3)
