"""Cross-validates methods side by side."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from .._inputs.dataset import Dataset
from .._inputs.faults import NoRowsError, require_rows
from .._methods.base import Method
from .._methods.model import fit_model
from .._methods.score_maps import with_score_maps
from .._metrics.metric import Metric, Predictor
from .._summaries.base import CheckRows, Floats, add_up
from .._summaries.counted import Counted, count
from .._summaries.limits import refuse_oversized
from .._summaries.splits import Splits, make_splits
from .candidates import BestMember, Candidates, member_losses
from .comparison import BEST_MEMBER, ROUNDING, Comparison, standard_error, tabulate

MAX_EXCESS = 0.01  # however noisy the folds, simplicity is not worth more loss than this share


def cross_validate(
    data: Dataset, candidates: Candidates, cv: Any, scoring: Any, choice: str | None = None
) -> Comparison:
    """A method that cannot be fitted or scored is left out, with the reason.

    `choice` is the combiner whose gain is wanted, if that is settled already.
    """
    Metric.named(scoring, data.schema)  # a mistyped name need not wait for a pass
    data = data.numbered()
    require_rows(count(data, CheckRows()).n_rows)  # any fault in the rows shows here
    metric, splits = Metric.of(scoring, data), make_splits(data, cv)
    remaining = {BEST_MEMBER: BestMember(scoring=scoring)} | candidates  # to measure the gain by
    trainer, folds, members = Trainer(data, splits), [], []
    skipped: dict[str, str] = {}
    for split in range(len(splits.pairs)):
        remaining = {name: method for name, method in remaining.items() if name not in skipped}
        try:
            losses, faults, own = trainer.held_out_losses(remaining, split, metric)
        except NoRowsError:
            continue
        skipped |= faults
        folds.append(losses)
        members.append(own)

    def losses_of(name: str) -> Floats:
        return np.array([fold.get(name, np.nan) for fold in folds])

    skipped = {name: why for name, why in skipped.items() if name in candidates}
    table = {name: losses_of(name) for name in candidates if name not in skipped}
    titles, by_member = data.schema.member_titles, np.transpose(members)
    return tabulate(
        metric.title,
        table,
        by_member,
        titles,
        functools.partial(choose, choice),
        skipped,
        losses_of(BEST_MEMBER),
    )


def choose(settled: str | None, names: list[str], losses: Floats) -> int:
    """The first combiner that the best one does not clearly beat."""
    if settled in names:
        return names.index(settled)
    best = losses.mean(axis=1).argmin()
    excess, least = losses - losses[best], abs(losses[best].mean())
    noise = np.fmax(standard_error(excess), ROUNDING * least)
    return int(np.argmax(excess.mean(axis=1) <= np.minimum(noise, MAX_EXCESS * least)))


class Trainer:
    """Fits on the training rows of a split. Methods that need the same summary share it."""

    def __init__(self, data: Dataset, splits: Splits) -> None:
        # Maps from scores are fitted too, so each split has its own and shares no summary.
        self.data = data.with_schema(replace(data.schema, score_maps=None))
        self.splits = splits
        self.shares_folds = splits.is_partition and data.schema.problem.inputs != "scores"
        self.summaries: dict[Any, Counted[Any]] = {}

    def held_out_losses(
        self, candidates: Candidates, split: int, metric: Metric
    ) -> tuple[dict[str, float], dict[str, str], Floats]:
        """Each method's loss, or why it has none; and each member's."""
        train, held_out = map(self.data.select, self.splits.pairs[split])
        train = with_score_maps(train)
        held_out = held_out.with_schema(train.schema)
        if not self.shares_folds:
            self.summaries.clear()
        predictors, losses, faults = {}, {}, {}
        for name, method in candidates.items():
            try:
                predictors[name] = self._predictor(method, train, split)
            except NoRowsError:
                raise
            except (ValueError, MemoryError) as error:
                faults[name] = str(error) or "There is not enough memory."
        for name, tallies in metric.tallies(held_out, predictors).items():
            require_rows(len(tallies))
            try:
                losses[name] = metric.loss(tallies)
            except ValueError as error:
                faults[name] = str(error)
        try:
            return losses, faults, member_losses(held_out, metric)
        except NoRowsError:
            raise
        except ValueError:  # a blend may still be judged
            return losses, faults, np.full(held_out.schema.n_members, np.nan)

    def _predictor(self, method: Method[Any], train: Dataset, split: int) -> Predictor:
        method.check_problem(train.schema)
        schema, summariser = train.schema, method.summariser(train.schema)
        if summariser is None or method.memory:  # folds that forget do not add up
            model = fit_model(method, train)
            return Predictor(model.scorer, model.decision)
        size, n_splits = summariser.size(schema), len(self.splits.pairs)
        refuse_oversized(size, method.solve_cost(schema), n_kept=n_splits * self.shares_folds)
        summary_of = functools.partial(self._summary, method)
        if self.shares_folds:
            others = (at for at in range(n_splits) if at != split)
            counted = add_up(
                summary_of(self.data.select(self.splits.pairs[at][1]), at) for at in others
            )
        else:
            counted = summary_of(train, split)
        return Predictor(method.scorer(method.solve_counted(counted, schema), schema))

    def _summary(self, method: Method[Any], rows: Dataset, split: int) -> Counted[Any]:
        key = method.summariser(rows.schema), split
        if key not in self.summaries:
            self.summaries[key] = method.summarise(rows)
        return self.summaries[key]
