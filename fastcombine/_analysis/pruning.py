"""How few members a blend can do with."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.dataset import Dataset
from .._methods.score_maps import with_score_maps
from .._methods.stack import Stack, study_of
from .comparison import standard_error

COUNTS = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32
KEPT_GAIN = 0.9  # of the way from one member to the best number of them


class Pruning(NamedTuple):
    losses: dict[int, float]  # the stack's, held out, by its number of members
    kept: NDArray[np.bool_]  # the fewest that are about as good as any number


def prune(data: Dataset, scoring: Any, cv: Any) -> Pruning:
    stack, n_members = Stack(scoring, cv), data.schema.n_members
    folded, metric = stack.prepare(with_score_maps(data))
    counts = [*(count for count in COUNTS if count < n_members), n_members]
    subsets = [replace(stack, max_members=count).members(folded, metric) for count in counts]
    table = np.array([study_of(folded.only(members), metric).fold_losses() for members in subsets])
    table = table[:, np.isfinite(table).all(axis=0)]
    losses = table.mean(axis=1)
    excess = table - table[losses.argmin()]
    allowed = np.fmax((1 - KEPT_GAIN) * excess[0].mean(), standard_error(excess))
    fewest = int(np.argmax(excess.mean(axis=1) <= allowed))
    return Pruning(dict(zip(counts, losses.tolist(), strict=True)), subsets[fewest])
