"""Lloyd's iterations around the compiled step."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch, Summed
from .._engine.launch import run
from .._inputs.block import NOTHING, Block
from .._inputs.dataset import Dataset
from .._kernels.centres.lloyd import Centres, Changes, lloyd_step
from .._kernels.centres.products import GROUPS
from .._scoring.centres import pack, pad_outputs
from .._summaries.base import Floats, padded
from .._summaries.sample import copy_rows


@dataclass(frozen=True)
class Totals:
    sums: Floats
    weights: Floats
    counts: Floats
    n_moved: float
    inertia: float

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(ours + vars(other)[name] for name, ours in vars(self).items()))


@dataclass(frozen=True)
class Outliers:
    """The rows that lie farthest from their centres, farthest first."""

    distances: Floats
    points: Floats
    weights: Floats
    labels: NDArray[Any]
    wanted: int

    def __add__(self, other: "Outliers") -> "Outliers":
        names = "distances", "points", "weights", "labels"
        joined = {name: np.concatenate([vars(self)[name], vars(other)[name]]) for name in names}
        keep = np.argsort(-joined["distances"], kind="stable")[: self.wanted]
        return Outliers(
            **{name: values[keep] for name, values in joined.items()}, wanted=self.wanted
        )


@dataclass(frozen=True)
class Step:
    """Assigns rows to `positions`, which are relative to `origin`.

    `labels` and `margins` cover all rows and carry over between steps. Without them, as on Dask,
    every step starts afresh.
    """

    origin: Floats
    positions: Floats
    labels: NDArray[Any] | None = None
    margins: NDArray[Any] | None = None
    drift: Floats | None = None
    measure: bool = False

    def __call__(self, block: Block) -> Totals:
        if self.labels is None or self.margins is None:
            return self.run(block, *fresh_state(block.n_rows, block.precision))
        rows = slice(block.offset, block.offset + block.n_rows)
        return self.run(block, self.labels[rows], self.margins[rows])

    def run(self, block: Block, labels: NDArray[Any], margins: NDArray[Any]) -> Totals:
        (n_clusters, n_features), precision = self.positions.shape, block.precision
        if not len(labels) == len(margins) == block.n_rows:
            raise ValueError("The rows have changed since they were first read.")
        width = padded(n_features)
        positions = np.zeros((n_clusters, width))
        positions[:, :n_features] = self.positions
        tile_rows = block.tile_rows(at_least=192, multiple=GROUPS)
        added = run(
            lloyd_step,
            block.job(tile_rows, n_features * (2 + n_clusters / 8) + 16),
            rows=block.rows(tile_rows),
            weights=block.weight,
            centres=Centres(
                origin=self.origin.astype(precision),
                positions=positions,
                packed=np.ascontiguousarray(pack(-2 * self.positions), precision),
                squares=pad_outputs((self.positions**2).sum(axis=1), np.inf).astype(precision),
                drift=(NOTHING if self.drift is None else self.drift).astype(precision),
                rounding=(8 + np.sqrt(n_features)) * float(np.finfo(precision).eps),
            ),
            labels=labels,
            margins=margins,
            measure=self.measure,
            sparse_share=0.1 if block.is_columnar else 0.8,
            scores=Scratch(tile_rows // block.lanes, padded(n_clusters)),
            points=Scratch(block.lanes, width),
            movers=Scratch(tile_rows),
            changes=Changes(
                sums=Summed(n_clusters, width),
                weights=Summed(n_clusters),
                counts=Summed(n_clusters),
                totals=Summed(2),
            ),
        )
        sums, (n_moved, inertia) = added["changes.sums"][:, :n_features], added["changes.totals"]
        return Totals(sums, added["changes.weights"], added["changes.counts"], n_moved, inertia)

    def label(self, block: Block, out: NDArray[Any]) -> None:
        labels, margins = fresh_state(block.n_rows, block.precision)
        replace(self, measure=True).run(block, labels, margins)
        out[:] = labels

    def outliers(self, wanted: int, block: Block) -> Outliers:
        labels, distances = fresh_state(block.n_rows, block.precision)
        Step(self.origin, self.positions, measure=True).run(block, labels, distances)
        rows = block.counted_rows()
        if len(rows) > wanted:
            rows = rows[np.argpartition(-distances[rows], wanted)[:wanted]]
        rows = rows[np.argsort(-distances[rows], kind="stable")]
        copy = copy_rows(block, rows)
        points = copy.arrays[0][..., 0] - self.origin
        return Outliers(
            distances[rows].astype(float), points, copy.weight, labels[rows].astype(int), wanted
        )


def fresh_state(n_rows: int, precision: str) -> tuple[NDArray[Any], NDArray[Any]]:
    return np.full(n_rows, -1, precision), np.empty(n_rows, precision)


def iterate(
    data: Dataset, origin: Floats, positions: Floats, max_iter: int, tolerance: float
) -> tuple[Step, float, int]:
    """Return the last step, whose labels match its positions; the inertia; and the steps taken."""
    step, carried = Step(origin, positions), None
    if data.source.is_local:
        step = Step(origin, positions, *fresh_state(data.source.count_rows(), data.precision))
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        change = data.reduce(step)
        carried = change if carried is None or step.labels is None else carried + change
        positions = new_positions(data, step, carried)
        moves = np.linalg.norm(positions - step.positions, axis=1)
        # A row's own centre moves away, and the fastest of the others comes closer.
        runner_up, farthest = np.sort(np.append(moves, 0))[-2:]
        drift = (moves + np.where(moves == farthest, runner_up, farthest)) * (1 + 1e-5)
        step = replace(step, positions=positions, drift=None if step.labels is None else drift)
        if change.n_moved == 0 or moves @ moves <= tolerance:
            break
    step = replace(step, drift=None, measure=True)
    return step, float(data.reduce(step).inertia), n_iter


def new_positions(data: Dataset, step: Step, totals: Totals) -> Floats:
    """Each cluster's mean. An empty one takes over a row that lies far from its own centre."""
    sums, weights, counts = totals.sums.copy(), totals.weights.copy(), totals.counts.copy()
    empty = np.flatnonzero(counts == 0)
    if empty.size:
        stateless = Step(step.origin, step.positions)
        far = data.reduce(functools.partial(stateless.outliers, len(empty)))
        # Rows that are on their centre, to rounding, would only split a point from itself.
        noise = (16 * np.finfo(data.precision).eps) ** 2 * (
            (far.points + step.origin) ** 2 + far.points**2
        ).sum(axis=1)
        for row in np.flatnonzero(far.distances > noise):
            weight, donor, cluster = far.weights[row], far.labels[row], empty[row]
            sums[cluster], weights[cluster], counts[cluster] = weight * far.points[row], weight, 1
            sums[donor] -= sums[cluster]
            weights[donor] -= weight
            counts[donor] -= 1
    filled = (counts > 0) & (weights > 0)
    return np.divide(sums, weights[:, None], out=step.positions.copy(), where=filled[:, None])
