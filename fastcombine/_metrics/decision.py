"""A rule that turns probabilities into labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.problem import Problem
from .._summaries.base import Floats


@dataclass(frozen=True, eq=False)
class Decision:
    """One of three kinds:

    - "priors": the class whose probability, divided by its value, is greatest;
    - "cuts": the class whose rank is the number of values that the expected rank exceeds;
    - "thresholds": each label whose probability exceeds its value.
    """

    kind: str
    values: Floats
    ranks: NDArray[np.intp] | None = None  # for cuts, each class's place in their order

    @staticmethod
    def plain(problem: Problem) -> "Decision":
        return LIKELY_LABELS if problem.is_multilabel else LIKELIEST_CLASS

    def choose(self, probabilities: NDArray[Any]) -> Any:
        """Class indices, or 0 and 1 for each label."""
        if self.kind == "thresholds":
            return (probabilities > self.values).astype(np.int64)
        if self.ranks is None:
            return (probabilities / self.values).argmax(axis=1)
        expected = np.einsum("nc,c->n", probabilities, self.ranks.astype(float))
        return np.argsort(self.ranks)[np.searchsorted(self.values, expected)]

    def check(self, problem: Problem) -> None:
        kinds = ("thresholds",) if problem.is_multilabel else ("priors", "cuts")
        has_cuts = self.kind == "cuts"
        if not (
            self.kind in kinds
            and np.shape(self.values) == (problem.n_outputs - has_cuts,)
            and np.isfinite(self.values).all()
            and (self.ranks is not None) == has_cuts
            and (self.ranks is None or sorted(self.ranks) == list(range(problem.n_outputs)))
        ):
            raise ValueError("decision_ does not fit the model's outputs.")


LIKELIEST_CLASS = Decision("priors", np.ones(1))
LIKELY_LABELS = Decision("thresholds", np.full(1, 0.5))
