"""Counts of how often members agree with each other and with the truth."""

from dataclasses import dataclass

import numpy as np

from .._engine.arguments import Scratch, Summed
from .._engine.launch import run
from .._inputs.block import Block
from .._kernels.moments.agreement import count_agreement
from .base import Floats, Summary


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
        sums = run(
            count_agreement,
            block.job(tile_rows, 2 * block.vote_width + n_members**2 / 4),
            rows=block.rows(tile_rows, votes_as_codes=True),
            truth=block.truth(tile_rows),
            votes=Scratch(n_members, n_groups + 1),
            right=Scratch(n_members, n_groups + 1),
            weights=Scratch(n_groups),
            n_right=Scratch(n_groups),
            both_right=Summed(n_members, n_members),
            differ=Summed(n_members, n_members),
            histogram=Summed(n_members + 1),
        )
        both_right, differ = sums["both_right"], sums["differ"]
        return cls(both_right + np.tril(both_right, -1).T, differ + differ.T, sums["histogram"])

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
