"""Rows in play: those being forecast, and those that have yet to teach."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine.launch import run
from .._inputs.block import Block
from .._inputs.groups import Codes
from .._inputs.times import Times
from .._kernels.forecasts.rounds import N_LIMITS, lay_out
from .._summaries.base import Floats, padded


@dataclass(frozen=True, eq=False)
class Ledger:
    """Each array has the rows as its first axis. `Rounds` describes the first four."""

    values: Floats
    limits: Floats
    inner: Floats  # the forecasts of the rules that the last one blends
    forecasts: Floats
    truth: Floats  # NaN while it is not known
    time: Times
    known_at: Times
    groups: Codes

    @classmethod
    def blank(
        cls, n_members: int, n_levels: int, n_inner: int, time: Times, known_at: Times
    ) -> "Ledger":
        """Rows of group 0, with no member and no truth."""
        n_rows, values = len(time), np.empty((len(time), n_levels, padded(n_members)))
        values[..., n_members:] = np.nan
        return cls(
            values,
            np.zeros((n_rows, N_LIMITS * bool(n_inner))),
            np.full((n_rows, n_levels, padded(n_inner)), np.nan),
            np.empty((n_rows, n_levels, 1)),
            np.full(n_rows, np.nan),
            time,
            known_at,
            np.zeros(n_rows, np.int64),
        )

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Any) -> "Ledger":
        return Ledger(*(array[rows] for array in vars(self).values()))

    def fill_from(self, block: Block) -> None:
        tile_rows = block.tile_rows()
        job = block.job(tile_rows, 6 * block.schema.n_cells)
        run(lay_out, job, rows=block.rows(tile_rows), values=self.values)
        if block.target.size:
            self.truth[:] = block.target[:, 0]
        if block.weight.size:  # the reader's mark of a truth that is missing
            self.truth[block.weight == 0] = np.nan


def join(parts: Sequence[Ledger]) -> Ledger:
    if len(parts) == 1:
        return parts[0]
    return Ledger(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
