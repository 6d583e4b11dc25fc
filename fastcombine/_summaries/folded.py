"""A bounded, even sample of the rows, with its splits: what methods tune themselves on."""

import functools
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block, plain_block
from .._inputs.dataset import Dataset, Selector
from .._inputs.faults import require_rows
from .._inputs.schema import Schema
from .base import CheckRows
from .counted import count, weighted_in_rows
from .sample import copy_rows, priorities
from .splits import make_splits

MAX_ROWS, MAX_CELLS = 2**16, 2**21
WIDE_ROWS, WIDE_CELLS = 4096, 2**24  # wide rows get more room


class Split(NamedTuple):
    train: NDArray[np.bool_]
    test: NDArray[np.intp]
    held_out: Block


@dataclass(frozen=True, eq=False)
class Folded:
    data: Dataset  # all the rows, numbered, under weights that count rows
    rows: Block  # the sample, as one array (rows, members, outputs), with weights
    splits: list[Split]  # those that have rows on both sides
    n_rows: int  # in `data`
    total_weight: float

    @property
    def is_whole(self) -> bool:
        return self.rows.n_rows == self.n_rows

    def training(self, split: Split) -> Block:
        return replace(self.rows, weight=self.rows.weight * split.train)

    def held_out(self, splits: list[Split]) -> Block:
        """The truth of these splits' held-out rows, one after another."""
        test = np.concatenate([split.test for split in splits])
        return replace(
            self.rows,
            arrays=[],
            n_rows=len(test),
            target=self.rows.target[test],
            weight=self.rows.weight[test],
        )

    def with_rows(self, rows: Block) -> "Folded":
        splits = [Split(train, test, rows.take(test)) for train, test, _ in self.splits]
        return replace(self, rows=rows, splits=splits)

    def in_float32(self) -> "Folded":
        rows = self.rows
        if rows.precision == "float32":
            return self
        return self.with_rows(
            replace(rows, arrays=[rows.arrays[0].astype(np.float32)], precision="float32")
        )

    def only(self, members: NDArray[np.bool_]) -> "Folded":
        if members.all():
            return self
        rows, schema = self.rows, replace(self.rows.schema, n_members=int(members.sum()))
        narrow = plain_block(schema, rows.arrays[0][:, members].copy(), rows.target, rows.weight)
        data = self.data.then(functools.partial(Block.only, members=members))
        return replace(self.with_rows(narrow), data=data)


def capacity_for(schema: Schema) -> int:
    n_cells = schema.n_cells
    return max(min(MAX_ROWS, MAX_CELLS // n_cells), min(WIDE_ROWS, WIDE_CELLS // n_cells), 64)


def fold(data: Dataset, cv: Any, in_stretches: bool = False) -> Folded:
    """With `in_stretches`, a number of folds cuts the rows into so many stretches, in order."""
    data = data.numbered()
    counted = count(data, CheckRows())  # any fault in the rows shows here
    require_rows(counted.n_rows)
    pairs, data = make_splits(data, cv).pairs, weighted_in_rows(data, counted)
    parts = data.reduce(functools.partial(draw, capacity_for(data.schema) / counted.n_rows, pairs))
    values, target, weight, sides = map(np.concatenate, zip(*parts, strict=True))
    rows = plain_block(data.schema.loaded, values, target, weight)

    if in_stretches and isinstance(cv, Integral) and data.groups is None:
        is_held_out = (np.arange(len(values)) * int(cv) // len(values))[:, None] == range(int(cv))
        sides = np.stack([~is_held_out, is_held_out], axis=-1)
    splits = []
    for train, test in sides.transpose(1, 2, 0):
        if train.any() and test.any():
            splits.append(Split(train, np.flatnonzero(test), rows.take(np.flatnonzero(test))))
    return Folded(data, rows, splits, counted.n_rows, counted.in_rows().total_weight)


def draw(
    share: float, pairs: list[tuple[Selector, Selector]], block: Block
) -> list[tuple[Any, ...]]:
    rows = block.counted_rows()
    if share < 1:
        rows = rows[priorities(block.position, len(rows)) < share * 2.0**32]
    copy = copy_rows(block, rows)
    sides = np.array([[selects(block)[rows] for selects in pair] for pair in pairs], bool)
    sides = sides.reshape(len(pairs), 2, len(rows)).transpose(2, 0, 1)
    return [(copy.arrays[0], copy.target, copy.weight, sides)]
