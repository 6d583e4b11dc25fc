"""Greedy k-means++: each new centre is the best of a few rows drawn by squared distance."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch
from .._engine.launch import run
from .._inputs.block import Block
from .._inputs.dataset import Dataset, open_source
from .._inputs.reader import Reader
from .._kernels.centres.seeding import try_seeds
from .._scoring.centres import pack
from .._summaries.base import Floats, padded
from .._summaries.sample import Sample

SAMPLE_ROWS = 2**16
BUCKET_ROWS = 1024  # a draw first picks a bucket, which spares a running sum over all rows


def within_reach(data: Dataset) -> Dataset:
    """The data if any row can be read at will, and else a sample of it."""
    if data.source.is_random_access:
        return data
    sample = data.numbered().reduce(functools.partial(Sample.of, max_rows=SAMPLE_ROWS))
    source = open_source(sample.profiles[..., 0], None, sample.block(data.schema).weight)
    return Dataset(source, Reader(data.schema.loaded))


def plus_plus(data: Dataset, n_clusters: int, rng: Any) -> Floats:
    batch, precision = data.source.first, data.precision
    n_rows, n_trials = batch.table.n_rows, 2 + int(np.log(n_clusters))
    weights = np.zeros(padded(n_rows + 8, BUCKET_ROWS), precision)
    weights[:n_rows] = 1
    if batch.weight is not None:
        given = batch.weight.matrix(slice(None))[:, 0].astype(float)
        weights[:n_rows] = given / given.max()
    nearest = np.full(len(weights), np.finfo(precision).max, precision)
    trials = np.zeros((n_trials, len(weights)), precision)
    buckets = weights.reshape(-1, BUCKET_ROWS)

    def draw(count: int, scores: NDArray[Any], masses: Floats) -> Floats:
        rows = []
        for uniform in rng.random(count):
            bucket, rest = pick(masses, uniform)
            inside = buckets[bucket] * scores.reshape(buckets.shape)[bucket].astype(np.float64)
            rows.append(bucket * BUCKET_ROWS + pick(inside, rest)[0])
        return np.vstack([batch.table.matrix(slice(row, row + 1)) for row in rows]).astype(float)

    def try_on(seeds: Floats, block: Block) -> int:
        tile_rows = block.tile_rows()
        run(
            try_seeds,
            block.job(tile_rows, seeds.shape[1] * (1 + len(seeds) / 2) + 2 * len(seeds)),
            rows=block.rows(tile_rows),
            seeds=np.ascontiguousarray(pack(seeds), precision),
            nearest=nearest,
            offset=block.offset,
            sums=Scratch(1, padded(len(seeds))),
            out=trials[: len(seeds)],
        )
        return block.n_rows

    centres: list[Floats] = []
    seeds = draw(1, np.ones_like(weights), buckets.sum(axis=1, dtype=np.float64))
    while True:
        data.reduce(functools.partial(try_on, seeds))
        masses = np.vecdot(trials[: len(seeds)].reshape(-1, *buckets.shape), buckets).astype(float)
        best = masses.sum(axis=1).argmin()
        centres.append(seeds[best])
        if len(centres) == n_clusters or not masses[best].any():  # or every row is a centre
            return np.array(centres + centres[-1:] * (n_clusters - len(centres)))
        nearest[:n_rows] = trials[best, :n_rows]
        seeds = draw(n_trials, nearest, masses[best])


def pick(masses: Floats, uniform: float) -> tuple[int, float]:
    """The item in whose share of the mass a number from [0, 1) falls, and where in that share."""
    running = masses.cumsum()
    at = int(np.searchsorted(running, uniform * running[-1], side="right"))
    rest = 1 - (running[at] - uniform * running[-1]) / masses[at]
    return at, float(np.clip(rest, 0, 1 - 1e-12))
