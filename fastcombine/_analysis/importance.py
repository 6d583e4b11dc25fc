"""What each member adds to the blend."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._inputs.dataset import Dataset
from .._methods.score_maps import with_score_maps
from .._methods.stack import Stack, study_of
from .._summaries.base import Floats
from .comparison import Ranking, TooFewRowsError


@dataclass(frozen=True, repr=False)
class Importance(Ranking):
    """What `importance` returns. Print it, or look a member up as ``table["forest"]``.

    `losses` holds how much the held-out loss rises without each member, the greatest first, and
    `standard_errors` is paired over the folds.
    """

    def to_frame(self) -> Any:
        """Return a pandas data frame indexed by member, with `importance` and `standard_error`."""
        return self._frame("member", "importance")

    def __repr__(self) -> str:
        return "\n".join(self._lines("member", f"rise in {self.metric}"))


def importance_of(data: Dataset, scoring: Any, cv: Any) -> Importance:
    if data.schema.n_members < 2:
        raise ValueError("Importance needs at least two members.")
    folded, metric = Stack(scoring, cv).prepare(with_score_maps(data))
    rises: Floats = (
        study_of(folded, metric).rises_without_each() if folded.splits else np.empty((1, 0))
    )
    rises = rises[:, np.isfinite(rises).all(axis=0)]
    if not rises.size:
        raise TooFewRowsError(metric.title)
    order = np.argsort(-rises.mean(axis=1), kind="stable")
    return Importance(
        metric.title, tuple(data.schema.member_titles[at] for at in order), rises[order]
    )
