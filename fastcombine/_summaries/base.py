"""What all summaries have in common. Each is immutable, small and mergeable."""

import functools
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.schema import Schema
from .limits import Size

Floats = NDArray[np.float64]


class Summary(Protocol):
    @property
    def total_weight(self) -> float: ...

    def __add__(self, other: Self) -> Self:
        """The summary of this one's rows followed by the other's."""

    def scaled(self, factor: float) -> Self:
        """What it would be if every row's weight were multiplied by `factor`."""

    def without_rows(self) -> Self:
        """As it may leave the process: with nothing that shows a single row."""
        return self


class Summariser(Protocol):
    """A hashable description of a summary, which makes one from a block."""

    @property
    def goes_by_position(self) -> bool:
        """Whether it deals the rows to folds or samples them, and so needs them numbered."""
        return False

    def size(self, schema: Schema) -> Size: ...
    def __call__(self, block: Block) -> Any: ...


@dataclass(frozen=True)
class Total(Summary):
    """The least summary: the weight of the rows."""

    weight: float

    @property
    def total_weight(self) -> float:
        return self.weight

    def __add__(self, other: "Total") -> "Total":
        return Total(self.weight + other.weight)

    def scaled(self, factor: float) -> "Total":
        return Total(self.weight * factor)


@dataclass(frozen=True)
class CheckRows(Summariser):
    """The cheapest pass that looks at every value."""

    def size(self, schema: Schema) -> Size:
        return Size(0, "fewer members")

    def __call__(self, block: Block) -> Total:
        weights = block.checked().weight
        return Total(float(weights.sum()) if weights.size else block.n_rows)


def add_up(parts: Iterable[Any]) -> Any:
    return functools.reduce(operator.add, parts)


def padded(size: int, multiple: int = 4) -> int:
    return -(-size // multiple) * multiple
