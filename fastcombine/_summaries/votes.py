"""Counts of the members' votes against the truth."""

import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch, Summed
from .._engine.launch import run
from .._inputs.block import Block
from .._inputs.index import RowIndex
from .._inputs.schema import Schema
from .._kernels.votes.tallies import count_votes, vote_patterns
from .base import Floats, Summariser, Summary
from .limits import Size
from .long_profiles import as_votes


@dataclass(frozen=True)
class VoteCounts(Summary):
    class_counts: Floats
    confusion: Floats  # (member, 1 + vote, class), or (member, 1, is right)

    @property
    def total_weight(self) -> float:
        return float(self.class_counts.sum())

    def __add__(self, other: "VoteCounts") -> "VoteCounts":
        return VoteCounts(self.class_counts + other.class_counts, self.confusion + other.confusion)

    def scaled(self, factor: float) -> "VoteCounts":
        return VoteCounts(self.class_counts * factor, self.confusion * factor)


@dataclass(frozen=True)
class CountVotes(Summariser):
    by_class: bool

    def shape(self, schema: Schema) -> tuple[int, int, int]:
        n_members, n_classes = schema.n_members, schema.n_outputs
        return (n_members, 1 + n_classes, n_classes) if self.by_class else (n_members, 1, 2)

    def size(self, schema: Schema) -> Size:
        return Size(math.prod(self.shape(schema)), "VoteClassifier")

    def __call__(self, block: Block) -> VoteCounts:
        block = as_votes(block)
        schema, width = block.schema, block.vote_width
        tile_rows = block.tile_rows(width=width)
        sums = run(
            count_votes,
            block.job(tile_rows, width + 4 * schema.n_members),
            rows=block.rows(tile_rows, votes_as_codes=True),
            truth=block.truth(tile_rows),
            votes=Scratch(tile_rows // block.lanes, schema.n_members),
            class_counts=Summed(schema.n_outputs),
            confusion=Summed(*self.shape(schema)),
        )
        return VoteCounts(**sums)


def patterns_of(block: Block, weights: Floats) -> NDArray[np.int32]:
    """Each row's votes, packed into words. `weights` is empty, or receives the row weights."""
    schema = block.schema
    bits = schema.n_outputs.bit_length()
    patterns = np.zeros((block.n_rows, -(-schema.n_members // (24 // bits))), np.int32)
    tile_rows = block.tile_rows(width=block.vote_width)
    run(
        vote_patterns,
        block.job(tile_rows, block.vote_width + 2 * schema.n_members),
        rows=block.rows(tile_rows, votes_as_codes=True),
        truth=block.truth(tile_rows),
        bits=bits,
        votes=Scratch(tile_rows // block.lanes, schema.n_members),
        patterns=patterns,
        weights=weights,
    )
    return patterns


@dataclass(frozen=True)
class PatternCounts(Summary):
    """The weight of each pairing of a tuple of votes with a class, in parts not yet grouped."""

    keys: tuple[NDArray[np.int32], ...]  # a pattern's words, then the class
    weights: tuple[Floats, ...]

    @property
    def total_weight(self) -> float:
        return float(sum(part.sum() for part in self.weights))

    def __add__(self, other: "PatternCounts") -> "PatternCounts":
        joined = PatternCounts(self.keys + other.keys, self.weights + other.weights)
        # Grouping only when the parts have doubled keeps the whole pass linear.
        has_doubled = sum(map(len, joined.keys)) > 2 * len(joined.keys[0])
        return joined.grouped() if has_doubled else joined

    def grouped(self) -> "PatternCounts":
        keys = np.concatenate(self.keys)
        is_first, group = RowIndex(keys).groups()
        weights: Any = np.bincount(group, np.concatenate(self.weights))
        return PatternCounts((keys[is_first],), (weights,))

    def scaled(self, factor: float) -> "PatternCounts":
        return PatternCounts(self.keys, tuple(part * factor for part in self.weights))

    def without_rows(self) -> "PatternCounts":
        """One sorted entry for each pairing, which shows neither the rows nor their order."""
        (keys,), (weights,) = astuple(self.grouped())
        order = np.lexsort(keys.T)
        return PatternCounts((keys[order],), (weights[order],))


@dataclass(frozen=True)
class CountPatterns(Summariser):
    def size(self, schema: Schema) -> Size:
        """The table grows with the rows, not with the schema."""
        return Size(0, "VoteClassifier")

    def __call__(self, block: Block) -> PatternCounts:
        weights = np.zeros(block.n_rows)
        patterns = patterns_of(as_votes(block), weights)
        keys = np.column_stack([patterns, block.target.astype(np.int32)])
        if not weights.all():
            keys, weights = keys[weights > 0], weights[weights > 0]
        return PatternCounts((keys,), (weights,))
