"""Scoring for every combiner that comes down to a weight for each member."""

import numpy as np
from numpy.typing import NDArray

from .._inputs.dataset import Scorer
from .._scoring.blend import Blend
from .._scoring.output import NORMALISED, RAW
from .._summaries.base import Floats
from .base import Combiner


class Weighted(Combiner):
    """A combiner that scores by `weights_`, shaped (L,) or (C, L), and perhaps `intercept_`."""

    weights_: Floats

    def _scorer(self, probabilities: bool) -> Scorer:
        return self._blend(self.weights_)

    def _blend(self, weights: Floats) -> Scorer:
        shape = self._schema.n_classes, self._schema.n_members
        intercept = np.broadcast_to(getattr(self, "intercept_", 0.0), shape[:1])
        return Blend(
            np.broadcast_to(weights, shape), intercept, NORMALISED if shape[0] > 1 else RAW
        )

    def _unused(self) -> NDArray[np.bool_]:
        return np.asarray(~np.atleast_2d(self.weights_).any(axis=0))

    def _why_no_gaps(self) -> str | None:
        return "negative weights cannot be renormalised" if self.weights_.min() < 0 else None
