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
from .base import CheckRows, Floats, Summary

Kind = TypeVar("Kind", bound=Summary)

ORDINARY_SQUARE = 1e12  # weights of about 1e-6 to 1e6 are summed as they are
MAX_ROWS = 2.0**100  # as good as infinite, and still within float32
OLDEST_AGE = 600  # in half-lives; a weight of 0 would leave a row's values unchecked


@dataclass(frozen=True)
class Counted(Generic[Kind]):
    """A summary under weights that are divided by `unit`, so that their squares stay in range."""

    summary: Kind
    unit: float
    squares: float  # the sum of those weights' squares
    n_rows: int  # that had a weight above 0 and no gap
    half_life: float | None = None  # in such rows

    @classmethod
    def of(
        cls, summarise: Callable[[Block], Kind], half_life: float | None, block: Block
    ) -> "Counted[Kind]":
        if not block.weight.size and half_life is None:
            summary = summarise(block)
            total = summary.total_weight
            return cls(summary, 1.0, total, round(total))
        block, unit = block.without_gaps(), 1.0
        n_rows = int(np.count_nonzero(block.weight > 0)) if block.weight.size else block.n_rows
        squares = float(np.einsum("n,n", block.weight, block.weight))
        if block.weight.any() and not 1 / ORDINARY_SQUARE < squares / n_rows < ORDINARY_SQUARE:
            unit = math.ldexp(1.0, math.frexp(block.weight.max())[1] - 1)
            block = replace(block, weight=block.weight / unit)
        if half_life is not None:
            block = replace(block, weight=aged(block.weight, n_rows, half_life))
        if unit != 1 or half_life is not None:
            squares = float(np.einsum("n,n", block.weight, block.weight))
        return cls(summarise(block), unit, squares, n_rows, half_life)

    def __add__(self, other: "Counted[Kind]") -> "Counted[Kind]":
        """The other's rows are the later ones."""
        if self.half_life != other.half_life:
            raise ValueError(
                f"Cannot merge: the half-lives differ ({self.half_life} and {other.half_life})."
            )
        age = min(other.n_rows / self.half_life, OLDEST_AGE) if self.half_life else 0
        earlier = replace(self, unit=self.unit * 0.5**age)
        unit = max((part.unit for part in (earlier, other) if part.n_rows), default=1.0)
        ours, theirs = earlier._in_units_of(unit), other._in_units_of(unit)
        return Counted(
            ours.summary + theirs.summary,
            unit,
            ours.squares + theirs.squares,
            self.n_rows + other.n_rows,
            self.half_life,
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


def aged(weight: Floats, n_rows: int, half_life: float) -> Floats:
    """Each of the `n_rows` that count is halved for every `half_life` of them that follow it."""
    decay = decay_of(n_rows, half_life)
    if not weight.size:
        return decay
    result = weight.copy()
    result[weight > 0] *= decay
    return result


@functools.lru_cache(maxsize=1)  # the blocks of a pass are of one length
def decay_of(n_rows: int, half_life: float) -> Floats:
    """As products of two short series, since a power for each row would take as long as the fit."""
    width = math.isqrt(n_rows) + 1
    ages = np.arange(width - 1, -1, -1) / half_life
    coarse, fine = (np.exp2(-np.minimum(x, OLDEST_AGE / 2)) for x in (ages * width, ages))
    return np.outer(coarse, fine).ravel()[width * width - n_rows :]


def count(
    data: Dataset, summarise: Callable[[Block], Kind], half_life: float | None = None
) -> Counted[Kind]:
    return data.reduce(functools.partial(Counted.of, summarise, half_life))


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
