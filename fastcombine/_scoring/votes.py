"""Scores rows by the members' votes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch
from .._engine.launch import run
from .._inputs.block import NOTHING, Block
from .._inputs.index import RowIndex
from .._kernels.votes.tallies import sum_evidence, tally_votes
from .._summaries.base import Floats, padded
from .._summaries.long_profiles import as_votes
from .._summaries.votes import PatternCounts, patterns_of
from .output import NORMALISED, SOFTMAX, ByPrecision, output_into


def vote_tile_rows(block: Block) -> int:
    return block.tile_rows(width=max(block.vote_width, block.schema.n_outputs))


class Tally:
    def __init__(self, weights: Floats, mode: int) -> None:
        self.weights, self.mode = ByPrecision(weights), mode
        self.may_round = bool((weights != weights[0]).any())

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        block = as_votes(block)
        schema, tile_rows = block.schema, vote_tile_rows(block)
        n_groups = tile_rows // block.lanes
        run(
            tally_votes,
            block.job(tile_rows, block.vote_width + 4 * schema.n_members + schema.n_outputs),
            rows=block.rows(tile_rows, votes_as_codes=True),
            out=output_into(out, block, tile_rows, self.mode),
            votes=Scratch(n_groups, schema.n_members),
            weights=self.weights[block.precision],
            masses=Scratch(schema.n_members, n_groups | 1),
            may_round=self.may_round,
        )


class Evidence:
    """Naive Bayes, from log likelihoods shaped (member, vote, class). Abstaining adds nothing."""

    def __init__(self, log_likelihoods: Floats, log_prior: Floats) -> None:
        spare = 0, padded(len(log_prior), 8) - len(log_prior)
        self.evidence = ByPrecision(np.pad(log_likelihoods, ((0, 0), (1, 0), spare)))
        self.prior = ByPrecision(np.pad(log_prior, spare))

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        block = as_votes(block)
        schema, tile_rows = block.schema, vote_tile_rows(block)
        prior = self.prior[block.precision]
        run(
            sum_evidence,
            block.job(tile_rows, block.vote_width + 2 * schema.n_cells),
            rows=block.rows(tile_rows, votes_as_codes=True),
            out=output_into(out, block, tile_rows, SOFTMAX),
            votes=Scratch(tile_rows // block.lanes, schema.n_members),
            evidence=self.evidence[block.precision],
            prior=prior,
            sums=Scratch(block.lanes, len(prior)),
        )


class Behaviours:
    """Looks each row's tuple of votes up among those seen, and takes the vote where it is new."""

    def __init__(self, counts: PatternCounts, n_members: int, n_classes: int) -> None:
        from scipy.sparse import csr_array

        keys, weights = np.concatenate(counts.keys), np.concatenate(counts.weights)
        self.index = RowIndex(keys[:, :-1])
        if not 0 <= keys[:, -1].min() <= keys[:, -1].max() < n_classes:
            raise ValueError("The table of votes does not fit the classes.")
        # Row i of the table belongs to the pattern whose first key is i.
        self.table = csr_array((weights, (self.index.firsts, keys[:, -1])), (len(keys), n_classes))
        self.table.sum_duplicates()
        sizes, weights = np.diff(self.table.indptr), self.table.data
        starts, sizes = self.table.indptr[:-1][sizes > 0], sizes[sizes > 0]
        # Fractional row weights leave rounding between sums that are equal.
        highest = np.maximum.reduceat(weights, starts).repeat(sizes)
        is_best = weights >= highest * (1 - 1e-12)
        weights = np.where(is_best, highest, weights)
        self.best = np.zeros(len(keys), np.int64)
        self.best[np.diff(self.table.indptr) > 0] = np.minimum.reduceat(
            np.where(is_best, self.table.indices, n_classes), starts
        )
        self.table.data = weights / np.add.reduceat(weights, starts).repeat(sizes)
        self.vote = Tally(np.ones(n_members), NORMALISED)

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        block = as_votes(block)
        self.vote(block, out)
        found = self.index.find(patterns_of(block, NOTHING))
        seen = np.flatnonzero(found >= 0)
        if out.ndim == 1:
            out[seen] = self.best[found[seen]]
            return
        # SciPy's own indexing would take longer than all the rest of a small call.
        starts, table = self.table.indptr[found[seen]], self.table
        sizes = table.indptr[found[seen] + 1] - starts
        entries = np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)
        out[seen] = 0
        out[seen.repeat(sizes), table.indices[entries]] = table.data[entries]
