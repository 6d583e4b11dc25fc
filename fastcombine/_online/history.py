"""The weights at evenly spaced steps of one call, however many steps it has."""

import numpy as np

from .._inputs.groups import Codes
from .._inputs.times import Times
from .._summaries.base import Floats

MAX_STEPS = 1000


class History:
    """It keeps every `stride`-th step, and doubles the stride when they grow too many."""

    def __init__(self, n_members: int, no_times: Times) -> None:
        self.n_steps, self.stride, self.last = 0, 1, no_times
        self.times, self.sums, self.counts = no_times, np.empty((0, n_members)), np.empty(0)

    def choose_rows(self, steps: Codes, times: Times) -> tuple[Codes, Codes]:
        """Take in some more steps. Return the rows to note, and the entry that each belongs to."""
        first = self.n_steps - int((self.last == times[0]).sum())  # which may go on from before
        self.n_steps, self.last = first + len(times), times[-1:]
        while self.n_steps > MAX_STEPS * self.stride:
            self.stride *= 2
            self.times, self.sums, self.counts = self.times[::2], self.sums[::2], self.counts[::2]
        added = times[len(self.times) * self.stride - first :: self.stride]
        self.times = np.append(self.times, added)
        self.sums = np.pad(self.sums, ((0, len(added)), (0, 0)))
        self.counts = np.pad(self.counts, (0, len(added)))
        rows = np.flatnonzero(steps & (self.stride - 1) == -first % self.stride)
        return rows, (steps[rows] + first) // self.stride

    def add(self, entries: Codes, weights: Floats) -> None:
        kept, starts, counts = np.unique(entries, return_index=True, return_counts=True)
        self.sums[kept] += np.add.reduceat(weights, starts)
        self.counts[kept] += counts

    @property
    def weights(self) -> Floats:
        return self.sums / self.counts[:, None]
