"""A trained product of the members' probabilities.

It is fitted by Newton's method on a sample, and then by quasi-Newton steps on all rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch
from .._engine.launch import run
from .._inputs.block import Block
from .._inputs.dataset import Dataset, Scorer
from .._inputs.faults import require_rows
from .._inputs.parameters import check_number
from .._inputs.problem import CLASSIFICATION, MULTILABEL
from .._inputs.schema import Schema
from .._kernels.blends.log_pool import EPSILON, log_pool_scores
from .._scoring.alone import gaps_by_output
from .._scoring.output import SIGMOID, SOFTMAX, ByPrecision, output_into
from .._solvers.simplex import warn_unconverged
from .._summaries.base import Floats
from .._summaries.counted import count, weighted_in_rows
from .._summaries.limits import Size, refuse_oversized
from .._summaries.losses import log_pool_loss
from .._summaries.sample import Sample
from .base import Fit, Method

# The penalty on each kind of parameter, relative to `alpha`. Probabilities span a far smaller
# range than their logarithms, and the last two kinds are few and well determined.
LOG_PENALTY, LINEAR_PENALTY, CONSENSUS_PENALTY, INTERCEPT_PENALTY = 1, 1 / 10, 1 / 50, 1 / 1000
MAX_STEPS = 200
REFRESH = 12


@dataclass(frozen=True, eq=False)
class LogPoolFit(Fit):
    weights: Floats
    linear_weights: Floats
    consensus_weight: float
    intercept: Floats
    n_iter: int

    SHAPES: ClassVar = {
        "weights": ("L",),
        "linear_weights": ("L",),
        "consensus_weight": ("",),
        "intercept": ("K",),
    }


@dataclass(frozen=True, eq=False)
class LogPool(Method[LogPoolFit]):
    alpha: float = 50.0

    name = "LogPool"
    tasks = (CLASSIFICATION, MULTILABEL)

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0)

    def learn(self, data: Dataset) -> LogPoolFit:
        schema, n_members = data.schema, data.schema.n_members
        size = 2 * n_members + 1 + schema.n_outputs
        refuse_oversized(Size(size**2, "GreedyClassifier", schema.n_cells), 40 * size**3)
        parameters, n_steps = self._minimise(data.numbered())
        logs, linear, consensus, intercept = np.split(
            parameters, np.cumsum([n_members, n_members, 1])
        )
        return LogPoolFit(logs, linear, consensus[0], intercept, n_steps)

    def scorer(self, fit: LogPoolFit, schema: Schema) -> Scorer:
        def scorer_of(intercept: Floats) -> Scorer:
            parts = fit.weights, fit.linear_weights, [fit.consensus_weight], intercept
            return partial(score_pool, ByPrecision(np.concatenate(parts)))

        return gaps_by_output(
            schema.problem, scorer_of(fit.intercept), lambda at: scorer_of(fit.intercept[[at]])
        )

    def _minimise(self, data: Dataset) -> tuple[Floats, int]:
        """The parameters, laid out as the kernel takes them, and the steps taken on all rows."""
        counted, schema = count(data, Sample.of), data.schema
        require_rows(counted.n_rows)
        sample, objective = counted.in_rows(), Objective(schema, self.alpha)
        block = sample.block(schema)
        curvature = LabelCurvature(block) if schema.problem.is_multilabel else Curvature(block)
        parameters, n_steps = objective.minimise(
            lambda point: log_pool_loss(point, block), curvature, objective.prior, refresh_gain=0.02
        )
        if sample.is_whole:
            return parameters, n_steps
        data, ratio = weighted_in_rows(data, counted), sample.total_weight / block.weight.sum()
        return objective.minimise(
            lambda point: data.reduce(partial(log_pool_loss, point)),
            lambda point: curvature(point) * ratio,
            parameters,
            refresh_gain=0.001,
        )


def score_pool(parameters: ByPrecision, block: Block, out: NDArray[Any]) -> None:
    schema, tile_rows = block.schema, block.tile_rows()
    mode = SOFTMAX if schema.problem.is_classification else SIGMOID
    run(
        log_pool_scores,
        block.job(tile_rows, 4 * schema.n_cells),
        rows=block.rows(tile_rows),
        out=output_into(out, block, tile_rows, mode),
        parameters=parameters[block.precision],
        logs=Scratch(schema.n_cells + schema.n_outputs),
    )


class Objective:
    """The summed log loss, plus a ridge penalty that pulls toward the plain mean."""

    def __init__(self, schema: Schema, alpha: float) -> None:
        self.is_multilabel = schema.problem.is_multilabel
        sizes = schema.n_members, schema.n_members, 1, schema.n_outputs
        # As two classes, a label would split its intercept between them.
        intercept_penalty = INTERCEPT_PENALTY / 2 if self.is_multilabel else INTERCEPT_PENALTY
        kinds = LOG_PENALTY, LINEAR_PENALTY, CONSENSUS_PENALTY, intercept_penalty
        self.stiffness = 2 * alpha * np.repeat(kinds, sizes)
        self.prior = np.repeat([0.0, 0.0, 1.0, 0.0], sizes)

    def minimise(
        self,
        loss: Callable[[Floats], Floats],
        curvature: Callable[[Floats], Floats],
        parameters: Floats,
        refresh_gain: float,
    ) -> tuple[Floats, int]:
        """BFGS from a given Hessian.

        That is taken afresh after many steps, or after one that gains `refresh_gain` of the loss.
        """

        def evaluate(point: Floats) -> tuple[float, Floats, Floats]:
            sums, pull = loss(point), self.stiffness * (point - self.prior)
            value = sums[-1] + pull @ (point - self.prior) / 2
            return value, sums[: len(point)] + pull, sums[len(point) : -1]

        value, gradient, bends = evaluate(parameters)
        hessian = None
        for n_steps in range(MAX_STEPS):
            if hessian is None:
                hessian = with_intercept_curvature(curvature(parameters), bends, self.is_multilabel)
                hessian[np.diag_indices_from(hessian)] *= 1 + 1e-6
                hessian[np.diag_indices_from(hessian)] += self.stiffness + 1e-9
            step = -np.linalg.solve(hessian, gradient)
            gain = -gradient @ step
            if gain <= 1e-9 * value + 1e-9:
                return parameters + step, n_steps
            step /= max(1, np.abs(step).max() / 10)
            for _ in range(30):
                new_value, new_gradient, bends = evaluate(parameters + step)
                if new_value <= value * (1 + 1e-6) + 1e-4 * gradient @ step:  # allow for float32
                    break
                step /= 3
            change, bent = new_gradient - gradient, hessian @ step
            if gain > refresh_gain * value or n_steps % REFRESH == REFRESH - 1:
                hessian = None
            elif change @ step > 0:
                hessian += np.outer(change, change / (change @ step)) - np.outer(
                    bent, bent / (bent @ step)
                )
            parameters, value, gradient = parameters + step, new_value, new_gradient
        warn_unconverged(f"The log pool had not converged after {MAX_STEPS} steps; raise alpha.")
        return parameters, MAX_STEPS


def with_intercept_curvature(hessian: Floats, bends: Floats, is_multilabel: bool) -> Floats:
    """A sample holds few rows of each class, so rescale the intercepts to their true curvature."""
    scales = np.ones(len(hessian))
    scales[-len(bends) :] = np.sqrt((bends + 1e-9) / (np.diag(hessian)[-len(bends) :] + 1e-9))
    if is_multilabel:
        return np.asarray(hessian * scales * scales[:, None])
    # Raising all intercepts alike changes nothing. Rescaling tilts that flat direction, which
    # would invite long false steps, so it is stiffened.
    flat = np.zeros(len(hessian))
    flat[-len(bends) :] = 1 / scales[-len(bends) :]
    stiffening = np.outer(flat, flat) * (bends.mean() / (flat @ flat))
    return np.asarray(hessian * scales * scales[:, None] + stiffening)


def pool_inputs(profiles: NDArray[Any]) -> NDArray[np.float32]:
    """What the weights multiply, shaped (weight, output, row)."""
    n_members = profiles.shape[1]
    inputs = np.empty((2 * n_members + 1, profiles.shape[2], len(profiles)), np.float32)
    inputs[n_members:-1] = profiles.transpose(1, 2, 0)
    inputs[:n_members] = inputs[n_members:-1]
    inputs[-1] = inputs[:n_members].mean(axis=0)
    for logs in inputs[:n_members], inputs[-1]:
        np.log(logs + np.float32(EPSILON), out=logs)
    return inputs


class Curvature:
    """The Hessian of a sample's summed log loss."""

    def __init__(self, sample: Block) -> None:
        self.inputs = pool_inputs(sample.arrays[0])
        self.root_weight = np.sqrt(sample.weight).astype(np.float32)

    def __call__(self, parameters: Floats) -> Floats:
        n_inputs = len(self.inputs)
        single = parameters.astype(np.float32)
        scores = np.tensordot(single[:n_inputs], self.inputs, 1) + single[n_inputs:, None]
        shares = np.exp(np.maximum(scores - scores.max(axis=0), -30))
        shares /= shares.sum(axis=0)
        roots, scaled = np.sqrt(shares) * self.root_weight, shares * self.root_weight
        spread = self.inputs - np.einsum("icn,cn->in", self.inputs, shares)[:, None]
        spread *= roots
        flat, mixed = spread.reshape(n_inputs, -1), np.einsum("icn,cn->ic", spread, roots)
        between = (scaled @ scaled.T).astype(np.float64)
        hessian = np.block(
            [[flat @ flat.T, mixed], [mixed.T, np.diag(between.sum(axis=0)) - between]]
        )
        return hessian.astype(np.float64)


class LabelCurvature:
    """The same for labels, each of which scores the difference between its two sides."""

    def __init__(self, sample: Block) -> None:
        self.inputs = pool_inputs(sample.arrays[0]) - pool_inputs(1 - sample.arrays[0])
        self.weight = sample.weight.astype(np.float32)

    def __call__(self, parameters: Floats) -> Floats:
        n_inputs = len(self.inputs)
        single = parameters.astype(np.float32)
        scores = np.tensordot(single[:n_inputs], self.inputs, 1) + single[n_inputs:, None]
        odds = np.exp(np.maximum(-np.abs(scores), -30))
        roots = np.sqrt(odds * self.weight) / (1 + odds)
        spread = self.inputs * roots
        flat, mixed = spread.reshape(n_inputs, -1), np.einsum("ikn,kn->ik", spread, roots)
        own = np.diag(np.square(roots).sum(axis=1))
        return np.block([[flat @ flat.T, mixed], [mixed.T, own]]).astype(np.float64)
