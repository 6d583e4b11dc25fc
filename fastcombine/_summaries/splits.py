"""Cross-validation splits, as selectors of rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.dataset import Dataset, Selector
from .._inputs.source import beside
from .folds import InFold


@dataclass(frozen=True)
class Splits:
    pairs: list[tuple[Selector, Selector]]  # training rows, held-out rows
    is_partition: bool  # whether each training set is just the other held-out sets


class Among:
    """Selects listed rows, at a bit for each row."""

    def __init__(self, mask: NDArray[np.bool_]) -> None:
        self.bits = np.packbits(mask)

    def __call__(self, block: Block) -> NDArray[np.bool_]:
        offset, n_rows = block.offset, block.n_rows
        bits = np.unpackbits(self.bits[offset // 8 : (offset + n_rows + 7) // 8])
        return bits[offset % 8 :][:n_rows].view(bool)


def with_groups(data: Dataset, groups: Any) -> Dataset:
    groups = data.source.groups() if groups is None else groups
    if groups is None:
        return data
    if data.source.is_random_access:
        groups = beside(data.source.first.table, groups, "groups").matrix(slice(None)).squeeze(1)
    groups = np.asarray(groups)
    if groups.dtype == object:  # which may not sort, if a row has no group
        groups = groups.astype(str)
    return replace(data, groups=groups)


def targets_of(block: Block) -> list[Any]:
    return [block.target]


def existing_rows(block: Block) -> list[Any]:
    return [block.offset + block.counted_rows()]


def split_with(splitter: Any, data: Dataset, n_rows: int) -> Iterator[tuple[Any, Any]]:
    """Rows that do not count have no say in the split, unless the splitter knows rows by number."""
    problem, rows = data.schema.problem, np.arange(n_rows)
    is_general = type(splitter).__module__.startswith("sklearn.") and not hasattr(
        splitter, "test_fold"
    )
    if is_general and data.is_weighted:
        rows = np.concatenate(data.reduce(existing_rows))
    target = np.concatenate(data.reduce(targets_of))[rows]
    target = target if problem.is_regression else target.astype(np.intp)
    target = target[:, 0] if problem.n_truth_columns == 1 else target
    groups = None if data.groups is None else data.groups[rows]
    absent = np.delete(np.arange(n_rows), rows)
    for at, (train, test) in enumerate(splitter.split(np.empty((len(rows), 0)), target, groups)):
        # The absent rows are held out once, so that a partition stays one.
        if at == 0:
            yield rows[train], np.append(rows[test], absent)
        else:
            yield np.append(rows[train], absent), rows[test]


def make_splits(data: Dataset, cv: Any) -> Splits:
    if isinstance(cv, Integral) and int(cv) < 2:
        raise ValueError(f"cv must be at least 2; got {cv}.")
    if isinstance(cv, Integral) and data.groups is None:
        folds = [(fold, int(cv)) for fold in range(int(cv))]
        return Splits([(InFold(*fold, inside=False), InFold(*fold)) for fold in folds], True)
    n_rows = data.source.count_rows()
    if data.groups is not None and len(data.groups) != n_rows:
        raise ValueError(f"P has {n_rows} rows but groups has {len(data.groups)}.")
    if isinstance(cv, Integral):
        from sklearn.model_selection import GroupKFold

        if (n_groups := len(np.unique(data.groups))) < int(cv):
            raise ValueError(
                f"There are {n_groups} groups, which is too few for {cv} folds. Lower cv."
            )
        cv = GroupKFold(int(cv))
    if hasattr(cv, "split") and not isinstance(cv, str):
        cv = split_with(cv, data, n_rows)
    elif isinstance(cv, str) or not np.iterable(cv):
        raise ValueError(
            f"cv must be a number of folds, a splitter or pairs of indices; got {cv!r}."
        )

    pairs: list[tuple[Selector, Selector]] = []
    times_held_out, is_partition = np.zeros(n_rows, np.int32), True
    for train_rows, test_rows in cv:
        train, test = np.zeros((2, n_rows), bool)
        train[train_rows] = test[test_rows] = True
        if train.sum() + test.sum() < sum(n_listed(rows) for rows in (train_rows, test_rows)):
            raise ValueError("A split of cv lists a row twice. To repeat rows, use sample_weight.")
        if (train & test).any():
            raise ValueError("A split of cv holds out a row that it also trains on.")
        times_held_out += test
        is_partition &= bool((train | test).all())
        pairs.append((Among(train), Among(test)))
    return Splits(pairs, is_partition and bool((times_held_out == 1).all()))


def n_listed(rows: Any) -> int:
    indices = np.asarray(rows)
    return indices.size if indices.dtype.kind in "iu" else 0
