"""How many rows some weighted rows stand for.

Weights of 1 or more count rows. Weights that were scaled down, say to sum to 1, cannot. So the
number of rows is taken as max(Σw, (Σw)² / Σw²), and the weights are rescaled to sum to it.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from .._inputs.block import Block
from .._inputs.dataset import Dataset
from .base import CheckRows, Summary

Kind = TypeVar("Kind", bound=Summary)

ORDINARY_SQUARE = 1e12  # weights of about 1e-6 to 1e6 are summed as they are
MAX_ROWS = 2.0**100  # as good as infinite, and still within float32


@dataclass(frozen=True)
class Counted(Generic[Kind]):
    """A summary under weights that are divided by `unit`, so that their squares stay in range."""

    summary: Kind
    unit: float
    squares: float  # the sum of those weights' squares
    n_rows: int  # that had a weight above 0 and no gap

    @classmethod
    def of(cls, summarise: Callable[[Block], Kind], block: Block) -> "Counted[Kind]":
        if not block.weight.size:
            summary = summarise(block)
            total = summary.total_weight
            return cls(summary, 1.0, total, round(total))
        block, unit = block.without_gaps(), 1.0
        squares = float(np.einsum("n,n", block.weight, block.weight))
        n_rows = int(np.count_nonzero(block.weight > 0))
        if n_rows and not 1 / ORDINARY_SQUARE < squares / n_rows < ORDINARY_SQUARE:
            unit = math.ldexp(1.0, math.frexp(block.weight.max())[1] - 1)
            block = replace(block, weight=block.weight / unit)
            squares = float(np.einsum("n,n", block.weight, block.weight))
        return cls(summarise(block), unit, squares, n_rows)

    def __add__(self, other: "Counted[Kind]") -> "Counted[Kind]":
        unit = max((part.unit for part in (self, other) if part.n_rows), default=1.0)
        ours, theirs = self._in_units_of(unit), other._in_units_of(unit)
        return Counted(
            ours.summary + theirs.summary,
            unit,
            ours.squares + theirs.squares,
            self.n_rows + other.n_rows,
        )

    def _in_units_of(self, unit: float) -> "Counted[Kind]":
        if unit == self.unit or not self.n_rows:
            return self
        ratio = self.unit / unit
        return Counted(self.summary.scaled(ratio), unit, self.squares * ratio**2, self.n_rows)

    @property
    def total_weight(self) -> float:
        """Of the weights as they were given."""
        return self.summary.total_weight * self.unit

    @property
    def rows_per_unit(self) -> float:
        if not self.n_rows:
            return 1.0
        total = self.summary.total_weight
        factor = min(max(self.unit, total / self.squares), MAX_ROWS / total)
        return 1.0 if abs(factor - 1) < 1e-14 else factor

    def in_rows(self) -> Kind:
        """The summary under weights that count rows."""
        factor = self.rows_per_unit
        return self.summary if factor == 1 else self.summary.scaled(factor)


def count(data: Dataset, summarise: Callable[[Block], Kind]) -> Counted[Kind]:
    return data.reduce(functools.partial(Counted.of, summarise))


def weighted_in_rows(data: Dataset, counted: Counted[Any] | None = None) -> Dataset:
    """The data under weights that count rows, for methods that take several passes."""
    if not data.is_weighted:
        return data
    known: Counted[Any] = counted or count(data, CheckRows())
    return data.then(functools.partial(rescale_weights, known.unit, known.rows_per_unit))


def rescale_weights(unit: float, rows_per_unit: float, block: Block) -> Block:
    if unit == rows_per_unit:
        return block
    block = block.without_gaps()  # a row that does not exist may have any weight
    return replace(block, weight=block.weight / unit * rows_per_unit)
