"""The stack for classifiers: a log pool, averaged with a greedy blend, and a decision rule."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.dataset import Scorer
from .._inputs.schema import Schema
from .._metrics.decision import Decision
from .._metrics.metric import Metric, outputs_of
from .._metrics.tuning import tune
from .._scoring.blend import blend_scorer
from .._scoring.members import score_members
from .._summaries.base import Floats
from .._summaries.folded import Folded
from .base import Fit
from .greedy import Greedy
from .log_pool import LogPool, LogPoolFit
from .pool_path import PoolPath, Trial

# The blend's share bounds the loss on rows where the pool is sure and wrong. Such rows are rare, so
# the held-out ones cannot be trusted to call for it: each step from the usual share has a cost.
SHARES, USUAL_SHARE, SHARE_COST = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75), 2, 0.5
FEW_MEMBERS = 32  # with more, leaving one out moves the pool so little that a step will do


@dataclass(frozen=True, eq=False)
class ClassStackFit(Fit):
    members: NDArray[np.bool_]  # those that it uses; the pool knows no others
    pool: LogPoolFit
    blend_weights: Floats
    blend_share: float
    decision: Decision | None

    SHAPES: ClassVar = {"blend_weights": ("L",), "blend_share": ("",)}

    def check(self, schema: Schema) -> None:
        super().check(schema)
        if self.members.dtype != bool or self.members.shape != (schema.n_members,):
            raise ValueError("members_ must say of each member whether it is used.")
        if not 0 <= self.blend_share <= 1:
            raise ValueError("blend_share_ must be from 0 to 1.")
        self.pool.check(Schema(schema.problem, schema.form, int(self.members.sum())))

    def scorer(self, schema: Schema) -> Scorer:
        blend = blend_scorer(schema.problem, self.blend_weights[self.members])
        average = partial(
            score_average, LogPool().scorer(self.pool, schema), blend, self.blend_share
        )
        return partial(score_members, self.members, average)


def score_average(
    pool: Scorer, blend: Scorer, share: float, block: Block, out: NDArray[Any]
) -> None:
    result = (
        out if out.ndim == 2 else np.empty((block.n_rows, block.schema.n_outputs), block.precision)
    )
    pool(block, result)
    blended = outputs_of(blend, block)
    blended -= result
    blended *= share
    result += blended
    if out.ndim == 1:
        result.argmax(axis=1, out=out)


class ClassStudy:
    """Cross-validates the pool's penalty and the blend's share together."""

    def __init__(self, folded: Folded, metric: Metric) -> None:
        self.metric, self.path = metric, PoolPath(folded, per_class=True)
        self.folded = self.path.folded
        self.log_loss = Metric.named("neg_log_loss", folded.rows.schema)
        self.losses: dict[float, Floats] = {}
        self.trials = self.path.trials()

    @cached_property
    def blends(self) -> list[NDArray[Any]]:
        """Each split's held-out probabilities from greedy selection."""
        folded, problem = self.folded, self.metric.problem
        scorers = (blend_scorer(problem, self._blend(folded.training(x))) for x in folded.splits)
        return [
            outputs_of(x, split.held_out) for x, split in zip(scorers, folded.splits, strict=True)
        ]

    def _blend(self, rows: Block) -> Floats:
        return Greedy().fit_rows(rows, self.log_loss).weights

    def _held_out(self, trial: Trial, share: float) -> list[NDArray[Any]]:
        return [x + share * (y - x) for x, y in zip(trial.held_out, self.blends, strict=True)]

    def _summed_losses(self, trial: Trial) -> Floats:
        """Shaped (share, split)."""
        if trial.alpha not in self.losses:
            losses = [self.path.summed_log_losses(self._held_out(trial, x)) for x in SHARES]
            self.losses[trial.alpha] = np.array(losses)
        return self.losses[trial.alpha]

    def _choice(self, splits: list[int]) -> tuple[Trial, float]:
        """By the log loss, which is less noisy than any metric of ranks or labels."""
        losses = np.array(
            [self._summed_losses(x)[:, splits].sum(axis=1) + x.cost for x in self.trials]
        )
        losses += SHARE_COST * (np.arange(len(SHARES)) - USUAL_SHARE) ** 2
        trial, share = np.unravel_index(losses.argmin(), losses.shape)
        return self.trials[trial], SHARES[share]

    def _decision(self, held_out: list[NDArray[Any]], splits: list[int]) -> Decision | None:
        if not (self.metric.takes_decisions and splits):
            return None
        rows = self.folded.held_out([self.folded.splits[at] for at in splits])
        return tune(self.metric, np.concatenate([held_out[at] for at in splits]), rows, True)

    @cached_property
    def every_split(self) -> list[int]:
        return list(range(len(self.folded.splits)))

    def fit(self, members: NDArray[np.bool_]) -> ClassStackFit:
        trial, share = self._choice(self.every_split)
        pool = LogPoolFit.of(
            self.path.terms, self.path.fit_all(trial.alpha, trial.whole), trial.alpha
        )
        weights = np.zeros(len(members))
        weights[members] = self._blend(self.folded.rows)
        decision = self._decision(self._held_out(trial, share), self.every_split)
        return ClassStackFit(members, pool, weights, share, decision)

    def losses_of(self, held_out: list[NDArray[Any]], decision: Decision | None = None) -> Floats:
        pairs = zip(held_out, self.folded.splits, strict=True)
        return np.array([self.metric.loss_of(x, split.held_out, decision) for x, split in pairs])

    def fold_losses(self) -> Floats:
        """Each split is judged under what the other splits would choose."""
        losses = []
        for at, split in enumerate(self.folded.splits):
            others = [other for other in self.every_split if other != at]
            held_out = self._held_out(*self._choice(others))
            decision = self._decision(held_out, others)
            losses.append(self.metric.loss_of(held_out[at], split.held_out, decision))
        return np.array(losses)

    def rises_without_each(self) -> Floats:
        """(member, split): how much worse the pool is when it is fitted without that member."""
        trial, n_members = self.path.best(self.trials), self.path.terms.n_members
        decision = self._decision(trial.held_out, self.every_split)

        max_steps = 30 if n_members <= FEW_MEMBERS else 1
        without = (self.path.held_out_without(x, trial, max_steps) for x in range(n_members))
        losses = np.array([self.losses_of(held_out, decision) for held_out in without])
        return np.asarray(losses - self.losses_of(trial.held_out, decision))
