"""The Hessian of the log pool's summed loss, estimated from a few thousand rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._kernels.blends.log_pool import EPSILON
from .._scoring.log_pool import Terms
from .._summaries.base import Floats

MIN_ROWS, ROWS_PER_PARAMETER, MAX_ROWS, MAX_CELLS = 512, 12, 4096, 2**21


def shared_inputs(profiles: NDArray[Any]) -> NDArray[np.float32]:
    """What w, v and u multiply, shaped (output, row, weight)."""
    supports = np.ascontiguousarray(profiles.transpose(2, 0, 1), np.float32)
    mean = supports.mean(axis=2, keepdims=True)
    return np.concatenate([np.log(supports + EPSILON), supports, np.log(mean + EPSILON)], axis=2)


class Curvature:
    def __init__(self, rows: Block, terms: Terms) -> None:
        n_wanted = max(MIN_ROWS, ROWS_PER_PARAMETER * terms.size)
        n_wanted = min(n_wanted, MAX_ROWS, max(MAX_CELLS // rows.schema.n_cells, 64))
        kept = np.linspace(0, rows.n_rows - 1, min(n_wanted, rows.n_rows)).round().astype(np.intp)
        profiles, self.terms = rows.arrays[0][kept], terms
        self.weight = (rows.weight[kept] / rows.weight[kept].sum()).astype(np.float32)
        self.is_multilabel = rows.schema.problem.is_multilabel
        self.shared = shared_inputs(profiles)
        if self.is_multilabel:  # a label scores the difference between its two sides
            self.shared -= shared_inputs(1 - profiles)

        own = [np.ones_like(self.shared[..., :1])]
        if terms.has_deviations:
            own.append(self.shared[..., : terms.n_members])
        if terms.has_mixing:
            means = np.hstack([self.shared[..., -1].T, profiles.mean(axis=1, dtype=np.float32)])
            own.append(np.broadcast_to(means, (terms.n_outputs, *means.shape)))
        self.own = np.concatenate(own, axis=2)
        places = np.arange(terms.size)
        self.places = np.hstack([places[x].reshape(terms.n_outputs, -1) for x in terms.parts[3:]])

    def __call__(self, parameters: Floats, total_weight: float, curvatures: Floats) -> Floats:
        """`curvatures` is the true second derivative in each intercept."""
        hessian = self._of_sample(parameters.astype(np.float32)) * total_weight
        # A sample holds few rows of each class, so its own terms are rescaled to fit.
        intercepts, scales = self.terms.parts[3], np.ones(len(hessian))
        ratios = (curvatures + 1e-9) / (hessian.diagonal()[intercepts] + 1e-9)
        scales[self.places] = np.sqrt(ratios)[:, None]
        hessian *= np.outer(scales, scales)
        if not self.is_multilabel:
            # Raising one term of every class alike changes nothing. Rescaling tilts those flat
            # directions, which would invite long false steps, so they are stiffened.
            for places in self.places.T:
                flat, typical = 1 / scales[places], hessian.diagonal()[places].mean()
                hessian[np.ix_(places, places)] += np.outer(flat, flat) * (typical / (flat @ flat))
        return hessian

    def _of_sample(self, parameters: NDArray[np.float32]) -> Floats:
        n_shared, places, shared = self.shared.shape[2], self.places, self.shared
        scores = shared @ parameters[:n_shared] + (self.own @ parameters[places, None])[..., 0]
        hessian = np.zeros((len(parameters), len(parameters)))
        if self.is_multilabel:
            odds = np.exp(np.maximum(-np.abs(scores), -30))
            spreads = shares = odds / (1 + odds) ** 2
        else:
            shares = np.exp(np.maximum(scores - scores.max(axis=0), -30))
            shares /= shares.sum(axis=0)
            spreads = shares * (1 - shares)
            shared = shared - (shares.T[:, None] @ shared.transpose(1, 0, 2))[:, 0]
            pulls = (self.own * (shares * np.sqrt(self.weight))[..., None]).transpose(1, 0, 2)
            pulls = pulls.reshape(len(self.weight), -1)
            hessian[np.ix_(places.ravel(), places.ravel())] = -(pulls.T @ pulls)

        roots = np.sqrt(shares * self.weight)[..., None]
        weighted = shared * roots
        flat = weighted.reshape(-1, n_shared)
        hessian[:n_shared, :n_shared] = flat.T @ flat
        hessian[places, :n_shared] = (self.own * roots).transpose(0, 2, 1) @ weighted
        hessian[:n_shared, n_shared:] = hessian[n_shared:, :n_shared].T
        own = (self.own * (spreads * self.weight)[..., None]).transpose(0, 2, 1) @ self.own
        hessian[places[:, :, None], places[:, None]] = own
        return hessian
