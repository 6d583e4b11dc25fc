"""Moments of the members' errors, over all the rows and within each group of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch
from .._engine.launch import run
from .._engine.spans import Job
from .._inputs.block import Block
from .._inputs.groups import sort_by_group, unite_groups
from .._inputs.schema import Schema
from .._kernels.moments.covariance import Sums
from .._kernels.moments.group_moments import group_moments
from .base import Summariser, Summary, padded
from .errors import KINDS, ErrorMoments
from .limits import Size, refuse_oversized
from .moments import Moments


@dataclass(frozen=True)
class GroupedMoments(Summary):
    overall: Moments  # stacked (fold, output)
    labels: NDArray[Any]  # sorted
    groups: Moments  # stacked (group, output)

    @property
    def total_weight(self) -> float:
        return self.overall.total_weight

    def __add__(self, other: "GroupedMoments") -> "GroupedMoments":
        labels, (ours, theirs) = unite_groups(self.labels, other.labels)
        refuse_many_groups(len(labels), self.groups.scatter.shape[1:])
        groups = spread(self.groups, ours, len(labels))
        merged = groups[theirs] + other.groups
        for name, values in vars(groups).items():
            values[theirs] = getattr(merged, name)
        return GroupedMoments(self.overall + other.overall, labels, groups)

    def scaled(self, factor: float) -> "GroupedMoments":
        return GroupedMoments(self.overall.scaled(factor), self.labels, self.groups.scaled(factor))


def spread(moments: Moments, places: NDArray[np.int64], n_groups: int) -> Moments:
    """A copy with each group at its place, among others that have no rows."""
    arrays = [np.zeros((n_groups, *values.shape[1:])) for values in vars(moments).values()]
    for array, values in zip(arrays, vars(moments).values(), strict=True):
        array[places] = values
    return Moments(*arrays)


def refuse_many_groups(n_groups: int, shape: tuple[int, ...]) -> None:
    cheaper = f"fewer groups than {n_groups:,}, fewer members, or covariance='diagonal'"
    refuse_oversized(Size(n_groups * float(np.prod(shape)), cheaper))


@dataclass(frozen=True)
class GroupErrorMoments(Summariser):
    overall: ErrorMoments

    @property
    def goes_by_position(self) -> bool:
        return self.overall.goes_by_position

    def size(self, schema: Schema) -> Size:
        return self.overall.size(schema)

    def __call__(self, block: Block) -> GroupedMoments:
        assert block.context is not None
        overall, by = self.overall(block), block.context["by"]  # any fault in the rows shows here
        n_groups, (n_sets, size) = len(by.labels), self.overall.shape(block.schema)
        depth = 1 if self.overall.kind == "diagonal" else size
        matrix = (1, size) if self.overall.kind == "diagonal" else (padded(size),) * 2
        refuse_many_groups(n_groups, (n_sets, *matrix))
        sums = Sums(
            mass=np.zeros(n_groups),
            heaviest=np.zeros(n_groups),
            shift=np.zeros((n_groups * n_sets, size)),
            linear=np.zeros((n_groups * n_sets, size)),
            products=np.zeros((n_groups * n_sets, *matrix)),
        )
        order, starts = sort_by_group(by.codes, n_groups)
        tile_rows = block.tile_rows(at_least=128)
        group_rows = block.n_rows / max(n_groups, 1) + 16
        run(
            group_moments,
            Job(block.precision, n_groups, group_rows * (50 + n_sets * size * (2 + depth / 8))),
            rows=block.rows(tile_rows),
            truth=block.truth(tile_rows),
            kind=KINDS[self.overall.kind],
            order=order,
            starts=starts,
            goal=Scratch(tile_rows),
            errors=Scratch(padded(size), tile_rows + 8),
            sums=sums,
        )
        mass: Any = sums.mass
        groups = Moments(
            mass[:, None].repeat(n_sets, axis=1),
            np.asarray(sums.shift).reshape(n_groups, n_sets, size, 1),
            np.asarray(sums.products).reshape(n_groups, n_sets, *matrix)[..., :depth, :size],
        )
        if mass.all():
            return GroupedMoments(overall, by.labels, groups)
        return GroupedMoments(overall, by.labels[mass > 0], groups[mass > 0])
