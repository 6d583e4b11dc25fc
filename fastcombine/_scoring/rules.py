"""The fixed rules that look at one row at a time."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch
from .._engine.launch import run
from .._inputs.block import Block
from .._inputs.dataset import Scorer
from .._inputs.problem import Problem
from .._kernels.rules import order_statistics, pooling
from .._kernels.rules.borda import FEW_CLASSES, borda
from .._kernels.rules.profile_clusters import cluster_profiles
from .._kernels.rules.scalar_clusters import Partitions
from .._summaries.base import Floats
from .._summaries.limits import TooLargeError
from .alone import gaps_by_output
from .blend import blend_scorer
from .output import NORMALISED, SOFTMAX, ByPrecision, output_into
from .votes import Tally

POOLS = {
    "min": pooling.MINIMUM,
    "max": pooling.MAXIMUM,
    "product": pooling.PRODUCT,
    "geometric_mean": pooling.GEOMETRIC_MEAN,
}
ORDER_STATISTICS = {
    "median": order_statistics.MEDIAN,
    "trimmed_mean": order_statistics.TRIMMED_MEAN,
    "cluster": order_statistics.CLUSTER,
}
ROW_RULES = ("mean", "median", "trimmed_mean", *POOLS, "vote", "borda", "cluster")
MAX_ROW_STEPS = 2**27  # a tile of rows cannot be interrupted


def rule_scorer(
    rule: str, weights: Floats, problem: Problem, mode: int, levels: tuple[int, ...], trim: float
) -> Scorer:
    """`mode` applies to the rules whose supports need not sum to 1."""
    if rule == "mean":
        return blend_scorer(problem, weights / weights.sum(), mode=mode)
    if rule != "product":
        # A power of two keeps sums in range without disturbing the weights' ties.
        weights = np.ldexp(weights, -np.frexp(weights.sum())[1])
    if rule == "vote":
        return Tally(weights, NORMALISED)
    if rule == "borda":
        return functools.partial(score_borda, ByPrecision(weights))
    counts = np.minimum.accumulate([len(weights), *levels])[1:]
    scorer: Scorer
    if rule in POOLS:
        in_logs = POOLS[rule] >= pooling.PRODUCT and problem.is_classification
        scorer = functools.partial(
            score_pool, POOLS[rule], ByPrecision(weights), SOFTMAX if in_logs else mode
        )
    elif rule == "cluster" and problem.is_classification:
        scorer = functools.partial(score_profile_clusters, ByPrecision(weights), counts, mode)
    else:
        scorer = OrderStatistic(ORDER_STATISTICS[rule], weights, counts, trim, mode)
    return gaps_by_output(problem, scorer, lambda _: scorer)


@functools.lru_cache(maxsize=32)
def sorting_network(size: int, middle_only: bool = False) -> NDArray[np.int64]:
    """The pairs of Batcher's merge exchange (Knuth's algorithm 5.2.2 M)."""
    rounds = [np.empty((0, 2), np.int64)]
    for level in reversed(range((size - 1).bit_length())):
        bit, reach = 1 << level, 1 << (size - 1).bit_length()
        distance, wanted = bit, 0
        while reach > bit:
            lows = np.flatnonzero(np.arange(size - distance) & bit == wanted)
            rounds.append(np.column_stack([lows, lows + distance]))
            reach //= 2
            distance, wanted = reach - bit, bit
    if middle_only:
        matters = np.isin(np.arange(size), [(size - 1) // 2, size // 2])
        for at in reversed(range(len(rounds))):
            rounds[at] = rounds[at][matters[rounds[at]].any(axis=1)]
            matters[rounds[at]] = True
    return np.concatenate(rounds)


def by_member(block: Block, tile_rows: int, length: int | None = None) -> Scratch:
    """Scratch shaped (member, group); an odd row length spreads it over the cache's sets."""
    return Scratch(length or block.schema.n_members, tile_rows // block.lanes | 1)


def score_pool(rule: int, weights: ByPrecision, mode: int, block: Block, out: NDArray[Any]) -> None:
    schema, tile_rows = block.schema, block.tile_rows(multiple=2)
    run(
        pooling.pool,
        block.job(tile_rows, schema.n_cells * (4 if rule >= pooling.PRODUCT else 1.5)),
        rows=block.rows(tile_rows),
        out=output_into(out, block, tile_rows, mode),
        rule=rule,
        weights=weights[block.precision],
        masses=by_member(block, tile_rows),
        vetoes=Scratch(1, schema.n_outputs),
    )


def score_borda(weights: ByPrecision, block: Block, out: NDArray[Any]) -> None:
    schema, tile_rows = block.schema, block.tile_rows(at_least=4 * block.lanes)
    run(
        borda,
        block.job(tile_rows, schema.n_cells * min(schema.n_outputs, FEW_CLASSES)),
        rows=block.rows(tile_rows),
        out=output_into(out, block, tile_rows, NORMALISED),
        weights=weights[block.precision],
        network=sorting_network(schema.n_outputs),
        masses=by_member(block, tile_rows),
        line=by_member(block, tile_rows, schema.n_outputs),
        labels=by_member(block, tile_rows, schema.n_outputs),
        points=Scratch(1, schema.n_outputs),
    )


def score_profile_clusters(
    weights: ByPrecision, levels: NDArray[np.int64], mode: int, block: Block, out: NDArray[Any]
) -> None:
    schema, tile_rows = block.schema, block.tile_rows()
    run(
        cluster_profiles,
        block.job(tile_rows, schema.n_cells * 8 * int(levels.sum())),
        rows=block.rows(tile_rows),
        out=output_into(out, block, tile_rows, mode),
        weights=weights[block.precision],
        levels=levels,
        masses=by_member(block, tile_rows),
        centres=Scratch(int(levels[0]), schema.n_outputs),
        notes=Scratch(5, schema.n_members),
    )


class OrderStatistic:
    def __init__(
        self, rule: int, weights: Floats, levels: NDArray[np.int64], trim: float, mode: int
    ) -> None:
        self.rule, self.levels, self.mode = rule, levels, mode
        is_general = rule == order_statistics.CLUSTER and levels.tolist() != [2]
        self.n_clusters = int(levels[0]) if is_general else 0  # in the table that those need
        if self.n_clusters * len(weights) ** 2 > MAX_ROW_STEPS:
            raise TooLargeError(
                f"{self.n_clusters} clusters of {len(weights):,} members would take too long in "
                "each row. Use n_clusters=2, or fewer members."
            )
        self.is_equal = bool((weights == weights[0]).all())
        even = np.full_like(weights, 0.5 ** len(weights).bit_length())  # whose sums are exact
        self.weights = ByPrecision(even if self.is_equal else weights)
        self.cuts = ByPrecision(np.floor(trim * np.arange(len(weights) + 1)))
        self.network = self.plain_network = sorting_network(len(weights))
        if rule == order_statistics.MEDIAN:
            self.plain_network = sorting_network(len(weights), middle_only=True)

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        schema, tile_rows = block.schema, block.tile_rows(at_least=8 * block.lanes)
        n_members, precision = schema.n_members, block.precision
        line_cost = 2 * n_members + len(self.network) + self.n_clusters * n_members**2
        run(
            order_statistics.order_statistic,
            block.job(tile_rows, schema.n_outputs * line_cost),
            rows=block.rows(tile_rows),
            out=output_into(out, block, tile_rows, self.mode),
            order=order_statistics.Order(
                rule=self.rule,
                network=self.network,
                plain_network=self.plain_network,
                weights=self.weights[precision],
                equal_weights=self.is_equal,
                cuts=self.cuts[precision],
                levels=self.levels,
            ),
            masses=by_member(block, tile_rows),
            line=by_member(block, tile_rows),
            line_masses=by_member(block, tile_rows),
            partitions=Partitions(
                points=Scratch(4, n_members),
                costs=Scratch(self.n_clusters, n_members + 1),
                starts=Scratch(self.n_clusters, n_members + 1),
            ),
        )
