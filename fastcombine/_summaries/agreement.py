"""Counts of how often members agree with each other and with the truth."""

from dataclasses import dataclass

import numpy as np

from .._engine.frame import Partial, Scratch
from .._engine.launch import launch
from .._inputs.block import Block
from .._kernels.agreement import count_agreement
from .base import Floats, Summary, sum_spans


@dataclass(frozen=True)
class Agreement(Summary):
    both_right: Floats  # (L, L); the diagonal is how often each member is right
    differ: Floats  # (L, L)
    histogram: Floats  # rows by the number of members that are right

    @classmethod
    def of(cls, block: Block) -> "Agreement":
        n_members = block.schema.n_members
        tile_rows = block.tile_rows(at_least=128, width=block.vote_width)
        n_groups = tile_rows // block.lanes
        waves = launch(
            count_agreement,
            block.precision,
            block.n_rows,
            2 * block.vote_width + n_members**2 / 4,
            block.rows(tile_rows, votes_as_codes=True),
            block.truth(tile_rows),
            *[Scratch(n_members, n_groups + 1)] * 2,
            *[Scratch(n_groups)] * 2,
            *[Partial(n_members, n_members)] * 2,
            Partial(n_members + 1),
            granule=tile_rows,
        )
        both_right, differ, histogram = sum_spans(waves)
        return cls(both_right + np.tril(both_right, -1).T, differ + differ.T, histogram)

    @property
    def total_weight(self) -> float:
        return float(self.histogram.sum())

    def scaled(self, factor: float) -> "Agreement":
        return Agreement(self.both_right * factor, self.differ * factor, self.histogram * factor)

    def __add__(self, other: "Agreement") -> "Agreement":
        return Agreement(
            self.both_right + other.both_right,
            self.differ + other.differ,
            self.histogram + other.histogram,
        )
