"""Greedy k-means++: each new centre is the best of a few rows drawn by squared distance."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.frame import Scratch
from .._engine.launch import run
from .._inputs.arrays import read_rows
from .._inputs.block import Block
from .._inputs.dataset import Dataset, open_source
from .._inputs.reader import Reader
from .._inputs.schema import Schema
from .._kernels.seeding import try_seeds
from .._scoring.centres import pack
from .._summaries.base import Floats, padded
from .._summaries.sample import Sample

SAMPLE_ROWS = 2**16
BUCKET_ROWS = 1024  # a draw first picks a bucket, which spares a running sum over all rows


def within_reach(data: Dataset) -> Dataset:
    """The data if any row can be read at will, and else a sample of it."""
    if data.source.is_random_access:
        return data
    sample = data.reduce(functools.partial(Sample.of, max_rows=SAMPLE_ROWS))
    source = open_source(sample.profiles[..., 0], None, sample.weight)
    return Dataset(source, Reader(Schema("numbers", data.schema.n_members)))


def plus_plus(data: Dataset, n_clusters: int, rng: Any) -> Floats:
    batch, precision = data.source.first, data.precision
    n_rows, n_trials = batch.table.n_rows, 2 + int(np.log(n_clusters))
    weights = np.zeros(padded(n_rows + 8, BUCKET_ROWS), precision)
    weights[:n_rows] = 1 if batch.weight is None else read_rows(batch.weight, slice(None))
    nearest = np.full(len(weights), np.finfo(precision).max, precision)
    trials = np.zeros((n_trials, len(weights)), precision)
    buckets = weights.reshape(-1, BUCKET_ROWS)

    def row_at(row: int) -> Floats:
        parts = [read_rows(source, slice(row, row + 1)).ravel() for source in batch.table.sources]
        return np.concatenate(parts).astype(np.float64)

    def draw(count: int, scores: NDArray[Any], masses: Floats) -> Floats:
        rows = []
        for bucket in pick(masses, rng.random(count)):
            inside = buckets[bucket] * scores.reshape(buckets.shape)[bucket].astype(np.float64)
            rows.append(bucket * BUCKET_ROWS + pick(inside, rng.random(1))[0])
        return np.array([row_at(row) for row in rows])

    def try_on(seeds: Floats, block: Block) -> int:
        tile_rows, packed = block.tile_rows(), np.ascontiguousarray(pack(seeds), precision)
        arguments = (
            block.rows(tile_rows),
            packed,
            nearest,
            block.offset,
            Scratch(1, padded(len(seeds))),
            trials[: len(seeds)],
        )
        row_cost = seeds.shape[1] * (1 + len(seeds) / 2) + 2 * len(seeds)
        run(try_seeds, precision, block.n_rows, row_cost, *arguments, granule=tile_rows)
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


def pick(masses: Floats, uniforms: Floats) -> NDArray[np.intp]:
    running = masses.cumsum()
    return np.asarray(np.searchsorted(running, uniforms * running[-1], side="right"))
