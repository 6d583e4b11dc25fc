"""Cross-validation splits, as selectors of rows."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.dataset import Dataset
from .._inputs.reader import Selector
from .._summaries.folds import InFold


@dataclass(frozen=True)
class Splits:
    pairs: list[tuple[Selector, Selector]]  # training rows, held-out rows
    is_partition: bool  # whether each training set is just the other held-out sets


class Among:
    """Selects listed rows, at a bit for each row."""

    def __init__(self, mask: NDArray[np.bool_]) -> None:
        self.bits = np.packbits(mask)

    def __call__(self, offset: int, n_rows: int) -> NDArray[np.bool_]:
        bits = np.unpackbits(self.bits[offset // 8 : (offset + n_rows + 7) // 8])
        return bits[offset % 8 :][:n_rows].view(bool)


def targets_of(block: Block) -> list[Any]:
    return [block.target]


def make_splits(data: Dataset, cv: Any, groups: Any) -> Splits:
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise ValueError(f"cv must be at least 2; got {cv}.")
        if groups is None:
            folds = [(fold, int(cv), data.schema.n_classes) for fold in range(int(cv))]
            return Splits([(InFold(*fold, inside=False), InFold(*fold)) for fold in folds], True)
        from sklearn.model_selection import GroupKFold

        cv = GroupKFold(cv)
    n_rows = data.source.count_rows()
    if hasattr(cv, "split") and not isinstance(cv, str):
        target = np.concatenate(data.reduce(targets_of))
        target = target if data.schema.classes is None else target.astype(np.intp)
        cv = cv.split(np.empty((n_rows, 0)), target, groups)
    elif isinstance(cv, str) or not np.iterable(cv):
        raise ValueError(
            f"cv must be a number of folds, a splitter or pairs of indices; got {cv!r}."
        )

    pairs: list[tuple[Selector, Selector]] = []
    times_held_out, is_partition = np.zeros(n_rows, np.int32), True
    for train_rows, test_rows in cv:
        train, test = np.zeros((2, n_rows), bool)
        train[train_rows] = test[test_rows] = True
        if (train & test).any():
            raise ValueError("A split of cv holds out a row that it also trains on.")
        times_held_out += test
        is_partition &= bool((train | test).all())
        pairs.append((Among(train), Among(test)))
    return Splits(pairs, is_partition and bool((times_held_out == 1).all()))
