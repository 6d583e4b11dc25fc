"""Scores a small array by repeating the kernel call of an earlier one that had its layout.

Checking an input and packing a call take some 60 µs, far longer than scoring a row. Neither
depends on the values, so both are done once. The kernel still checks every value.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._engine.frame import Frame, address_of
from .._engine.launch import repeat
from .._inputs.block import Block
from .._inputs.dataset import Dataset, Scorer
from .._kernels.language import Kernel
from .._kernels.tile import ADDRESS

MAX_VALUES = 2**19
MAX_KEPT = 8


class Job(NamedTuple):
    """The arguments of `Dataset.score`, with the dataset."""

    data: Dataset
    scorer: Scorer
    width: int | None
    labels: NDArray[Any] | None = None

    def run(self) -> Any:
        return self.data.score(self.scorer, self.width, self.labels)


class Shortcut(NamedTuple):
    kernel: Kernel
    precision: str
    frame: Frame
    runs: NDArray[np.int64]
    out: NDArray[Any]
    labels: NDArray[Any] | None

    def run(self, P: NDArray[Any]) -> bool:
        self.runs[0, ADDRESS] = address_of(P)
        return repeat(self.kernel, self.precision, self.frame)

    def result(self) -> NDArray[Any]:
        return self.out.copy() if self.labels is None else self.labels.take(self.out)


class Shortcuts:
    def __init__(self) -> None:
        self.kept: dict[Any, Shortcut | None] = {}

    def score(self, P: Any, settings: Any, plan: Callable[[], Job]) -> Any:
        """`settings` must hold everything but P that the plan depends on."""
        if type(P) is not np.ndarray or P.size > MAX_VALUES:
            return plan().run()
        key = settings, P.shape, P.strides, P.dtype
        shortcut = self.kept.pop(key, None)  # taken out, so that no other thread uses its frame
        if shortcut is not None and shortcut.run(P):
            result = shortcut.result()
        else:
            result, shortcut = record(P, plan())
        if len(self.kept) >= MAX_KEPT:
            self.kept.clear()
        self.kept[key] = shortcut
        return result


def record(P: NDArray[Any], job: Job) -> tuple[NDArray[Any], Shortcut | None]:
    """Score P. Only a single call that reads it where it lies, on one thread, can be repeated."""
    found = []

    def scorer(block: Block, out: NDArray[Any]) -> None:
        block.calls = []
        job.scorer(block, out)
        for kernel, frame, runs in block.calls:
            if block.arrays[0] is P and len(runs) == 1 and frame.rows.step >= len(P):
                shaped = out[:, 0] if out.ndim == 2 and job.width is None else out
                found.append(Shortcut(kernel, block.precision, frame, runs, shaped, job.labels))

    result = job._replace(scorer=scorer).run()
    return (result.copy(), found[0]) if found else (result, None)
