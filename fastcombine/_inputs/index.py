"""A hash index over the bytes of an array's rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.launch import run
from .._engine.spans import Job
from .._kernels.votes.lookup import index_rows, look_up


def as_words(rows: NDArray[Any]) -> NDArray[np.int32]:
    """Each row's bytes, padded to whole 32-bit words."""
    raw = np.ascontiguousarray(rows[:, None] if rows.ndim == 1 else rows).view(np.uint8)
    if raw.shape[1] % 4:
        raw = np.pad(raw, ((0, 0), (0, -raw.shape[1] % 4)))
    return raw.view(np.int32)


class RowIndex:
    def __init__(self, keys: NDArray[Any]) -> None:
        self.keys = as_words(keys)
        self.slots = np.full(2 << len(keys).bit_length(), -1, np.int32)
        self.firsts = np.empty(len(keys), np.int64)  # for each key, the first that equals it
        one_span = Job("float64", len(keys), row_cost=0)
        run(index_rows, one_span, keys=self.keys, slots=self.slots, found=self.firsts)

    def find(self, rows: NDArray[Any]) -> NDArray[np.int64]:
        """The first key that equals each row, or -1."""
        words, found = as_words(rows), np.empty(len(rows), np.int64)
        if words.shape[1] != self.keys.shape[1]:
            raise ValueError("The rows to find are not as wide as the keys.")
        job = Job("float64", len(rows), row_cost=16 + 8 * words.shape[1])
        run(look_up, job, words=words, keys=self.keys, slots=self.slots, found=found)
        return found

    def groups(self) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
        """Which keys are the first of their kind, and the number of each key's kind."""
        is_first = self.firsts == np.arange(len(self.firsts))
        return is_first, (np.cumsum(is_first) - 1)[self.firsts]
