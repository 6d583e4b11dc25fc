"""Fits the stack, unless a simple combiner is clearly better."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.dataset import Dataset, Scorer
from .._inputs.schema import Schema
from .._methods.base import Fit, Method
from .._methods.greedy import Greedy
from .._methods.model import Model, fit_model, policy_of
from .._methods.rules import Rule
from .._methods.selection import UndefinedError
from .._methods.stack import Stack, study_of
from .._methods.stack_classes import ClassStudy
from .._metrics.decision import Decision
from .._metrics.metric import Metric, outputs_of
from .._summaries.base import Floats
from .._summaries.folded import Folded
from .candidates import own_outputs
from .comparison import BEST_MEMBER, ROUNDING, Comparison, standard_error, tabulate

EVIDENCE = 3  # the standard errors by which a challenger must beat the stack
MAX_SEARCHED_MEMBERS = 32  # for greedy selection through a function that is not ours


@dataclass(frozen=True, eq=False)
class AutoFit(Fit):
    best: Model
    comparison: Comparison

    def check(self, schema: Schema) -> None:
        schema.check_same(self.best.schema)


@dataclass(frozen=True, eq=False)
class Auto(Method[AutoFit]):
    scoring: Any = None
    cv: Any = 5
    max_members: int | None = None

    name = "Auto"

    def learn(self, data: Dataset) -> AutoFit:
        stack = Stack(self.scoring, self.cv, self.max_members)
        folded, metric = stack.prepare(data)
        members = stack.members(folded, metric)
        study = study_of(folded.only(members), metric)
        challengers, losses = self.challengers(data.schema, metric), {}
        for name, method in challengers.items():
            if name == "greedy" and isinstance(study, ClassStudy) and metric.name == "neg_log_loss":
                losses[name] = study.losses_of(study.blends)  # which the stack has fitted already
            else:
                losses[name] = fold_losses(method, folded, metric)
        comparison = tabulate(
            metric.title,
            losses | {"stack": study.fold_losses()},
            member_fold_losses(folded, metric),
            data.schema.member_titles,
            choose,
        )
        winner = challengers.get(comparison.choice)
        if winner is None:
            best = Model(stack, data.schema, study.fit(members), policy_of(data))
        elif isinstance(winner, Greedy) and not folded.is_whole:  # its few steps need no more rows
            best = Model(winner, data.schema, winner.fit_rows(folded.rows, metric), policy_of(data))
        else:
            best = fit_model(winner, data)
        return AutoFit(best, comparison)

    def challengers(self, schema: Schema, metric: Metric) -> dict[str, Rule | Greedy]:
        """What the stack cannot imitate, or may miss on few rows. The simplest comes first."""
        methods: dict[str, Rule | Greedy] = {}
        if (self.max_members or schema.n_members) >= schema.n_members and not metric.is_in_logs:
            methods |= {"mean": Rule(), "median": Rule("median")}
        methods[BEST_MEMBER] = Greedy(1, scoring=self.scoring, max_members=self.max_members)
        # A search on ranks or labels follows their noise, and is slow.
        is_searchable = metric.foreign and schema.n_members <= MAX_SEARCHED_MEMBERS
        if (metric.row_losses and metric.name != "accuracy") or (
            is_searchable and not metric.takes_decisions
        ):
            methods["greedy"] = Greedy(scoring=self.scoring, max_members=self.max_members)
        return methods

    def scorer(self, fit: AutoFit, schema: Schema) -> Scorer:
        return fit.best.scorer

    def decision(self, fit: AutoFit) -> Decision | None:
        return fit.best.decision

    def unused(self, fit: AutoFit) -> NDArray[np.bool_] | None:
        return fit.best.method.unused(fit.best.fit)

    def why_no_gaps(self, fit: AutoFit) -> str | None:
        return fit.best.method.why_no_gaps(fit.best.fit)

    def shareable(self, fit: AutoFit, summary: None, schema: Schema) -> tuple[AutoFit, None]:
        return AutoFit(fit.best.shareable(), fit.comparison), None


def fold_losses(method: Any, folded: Folded, metric: Metric) -> Floats:
    losses = np.full(len(folded.splits), np.nan)
    for at, split in enumerate(folded.splits):
        try:
            is_fixed = isinstance(method, Rule)
            fit = Fit() if is_fixed else method.fit_rows(folded.training(split), metric)
        except UndefinedError:
            continue
        outputs = outputs_of(method.scorer(fit, folded.rows.schema), split.held_out)
        losses[at] = metric.loss_of(outputs, split.held_out, method.decision(fit))
    return losses


def member_fold_losses(folded: Folded, metric: Metric) -> Floats:
    """Shaped (member, split)."""
    held_out = (split.held_out for split in folded.splits)
    losses = [
        [metric.loss_of(x, rows) for x in own_outputs(rows).swapaxes(0, 1)] for rows in held_out
    ]
    return np.transpose(losses)


def choose(names: list[str], losses: Floats) -> int:
    """The best challenger that clearly beats the stack, or the first that it never beats."""
    if "stack" not in names:
        return int(losses.mean(axis=1).argmin())
    stack = names.index("stack")
    gains, rounding = losses[stack] - losses, ROUNDING * abs(losses[stack].mean())
    is_better = gains.mean(axis=1) > EVIDENCE * standard_error(gains) + rounding
    if is_better.any():
        return int(np.where(is_better, losses.mean(axis=1), np.inf).argmin())
    return int((np.abs(gains) <= rounding).all(axis=1).argmax())
