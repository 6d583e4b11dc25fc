"""Fits a logarithmic pool: Newton's method on a sample, then quasi-Newton steps on all rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._inputs.dataset import Dataset
from .._kernels.log_pool import EPSILON
from .._summaries.base import Floats, require_rows
from .._summaries.losses import log_pool_loss
from .._summaries.sample import Sample
from .simplex import warn_unconverged

# The penalty on each kind of parameter, relative to `alpha`. Probabilities span a far smaller
# range than their logarithms, and the last two kinds are few and well determined.
LOG_PENALTY, LINEAR_PENALTY, CONSENSUS_PENALTY, INTERCEPT_PENALTY = 1, 1 / 10, 1 / 50, 1 / 1000
MAX_STEPS = 200
REFRESH = 12


class Objective:
    """The summed log loss, plus a ridge penalty that pulls toward the plain mean."""

    def __init__(self, n_members: int, n_classes: int, alpha: float) -> None:
        sizes = n_members, n_members, 1, n_classes
        kinds = LOG_PENALTY, LINEAR_PENALTY, CONSENSUS_PENALTY, INTERCEPT_PENALTY
        self.stiffness = 2 * alpha * np.repeat(kinds, sizes)
        self.prior = np.repeat([0.0, 0.0, 1.0, 0.0], sizes)

    def minimise(
        self,
        loss: Callable[[Floats], Floats],
        curvature: Callable[[Floats], Floats],
        parameters: Floats,
        is_exact: bool,
    ) -> tuple[Floats, int]:
        """BFGS from a given Hessian, which is taken afresh after a long step or many short ones."""

        def evaluate(point: Floats) -> tuple[float, Floats, Floats]:
            sums, pull = loss(point), self.stiffness * (point - self.prior)
            value = sums[-1] + pull @ (point - self.prior) / 2
            return value, sums[: len(point)] + pull, sums[len(point) : -1]

        value, gradient, bends = evaluate(parameters)
        hessian = None
        for n_steps in range(MAX_STEPS):
            if hessian is None:
                hessian = with_intercept_curvature(curvature(parameters), bends)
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
            if gain > (0.02 if is_exact else 0.001) * value or n_steps % REFRESH == REFRESH - 1:
                hessian = None
            elif change @ step > 0:
                hessian += np.outer(change, change / (change @ step)) - np.outer(
                    bent, bent / (bent @ step)
                )
            parameters, value, gradient = parameters + step, new_value, new_gradient
        warn_unconverged(f"The log pool had not converged after {MAX_STEPS} steps; raise alpha.")
        return parameters, MAX_STEPS


def with_intercept_curvature(hessian: Floats, bends: Floats) -> Floats:
    """A sample holds few rows of each class, so rescale the intercepts to their true curvature."""
    scales = np.ones(len(hessian))
    scales[-len(bends) :] = np.sqrt((bends + 1e-9) / (np.diag(hessian)[-len(bends) :] + 1e-9))
    # Raising all intercepts alike changes nothing. Rescaling tilts that flat direction, which
    # would invite long false steps, so it is stiffened.
    flat = np.zeros(len(hessian))
    flat[-len(bends) :] = 1 / scales[-len(bends) :]
    stiffening = np.outer(flat, flat) * (bends.mean() / (flat @ flat))
    return np.asarray(hessian * scales * scales[:, None] + stiffening)


class Curvature:
    """The Hessian of a sample's summed log loss."""

    def __init__(self, sample: Sample) -> None:
        profiles = sample.profiles.astype(np.float32).transpose(1, 2, 0)
        n_members = len(profiles)
        self.inputs = np.empty((2 * n_members + 1, *profiles.shape[1:]), np.float32)
        self.inputs[n_members:-1] = profiles
        self.inputs[:n_members] = self.inputs[n_members:-1]
        self.inputs[-1] = self.inputs[:n_members].mean(axis=0)
        for logs in self.inputs[:n_members], self.inputs[-1]:
            np.log(logs + np.float32(EPSILON), out=logs)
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


def fit_log_pool(data: Dataset, alpha: float) -> tuple[Floats, int]:
    """The parameters, laid out as the kernel takes them, and the steps taken on all rows."""
    sample = data.reduce(Sample.of)
    require_rows(sample.weight.sum())
    objective = Objective(data.schema.n_members, data.schema.n_classes, alpha)
    curvature, block = Curvature(sample), sample.block()
    parameters, n_steps = objective.minimise(
        lambda point: log_pool_loss(point, block), curvature, objective.prior, is_exact=True
    )
    if sample.n_offered <= sample.capacity:
        return parameters, n_steps
    return objective.minimise(
        lambda point: data.reduce(partial(log_pool_loss, point)),
        lambda point: curvature(point) * (sample.n_offered / sample.capacity),
        parameters,
        is_exact=False,
    )
