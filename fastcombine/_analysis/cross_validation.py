"""Cross-validates methods side by side."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from .._inputs.dataset import Dataset, Scorer
from .._inputs.faults import NoRowsError, require_rows
from .._methods.base import Method
from .._methods.model import fit_model
from .._methods.score_maps import with_score_maps
from .._summaries.base import CheckRows, Floats, add_up
from .._summaries.counted import Counted, count
from .._summaries.limits import refuse_oversized
from .candidates import Candidates
from .comparison import Comparison, standard_error
from .metrics import Metric
from .splits import Splits, make_splits

ROUNDING = 1e-6
MAX_EXCESS = 0.01  # however noisy the folds, simplicity is not worth more loss than this share


class TooFewRowsError(ValueError):
    """No fold could be scored."""


def checked_for(scoring: str | None, data: Dataset) -> tuple[Dataset, Metric]:
    """Numbered rows and their metric. Any fault in the rows shows here, and not as a method's."""
    metric, data = Metric.named(scoring, data.schema.problem), data.numbered()
    require_rows(count(data, CheckRows()).n_rows)
    return data, metric.scaled_for(data)


def cross_validate(data: Dataset, candidates: Candidates, cv: Any, metric: Metric) -> Comparison:
    """A method that cannot be fitted or scored is left out, with the reason."""
    splits = make_splits(data, cv)
    trainer = Trainer(data, splits)
    skipped: dict[str, str] = {}
    folds: list[dict[str, float]] = []
    for split in range(len(splits.pairs)):
        remaining = {name: method for name, method in candidates.items() if name not in skipped}
        try:
            losses, faults = trainer.held_out_losses(remaining, split, metric)
        except NoRowsError:
            continue
        skipped |= faults
        if not np.isnan(list(losses.values())).all():
            folds.append(losses)
    for name in candidates:
        if name not in skipped and not all(np.isfinite(fold[name]) for fold in folds):
            skipped[name] = f"Its {metric.title} is not finite on some fold."

    names = [name for name in candidates if name not in skipped]
    if not names:
        raise ValueError(f"No combiner could be scored. {next(iter(skipped.values()))}")
    if not folds:
        raise TooFewRowsError(
            f"There are too few rows to cross-validate, or {metric.name} is undefined on every "
            "fold, for which use a stratified splitter."
        )
    table = np.array([[fold[name] for fold in folds] for name in names])
    order = np.argsort(table.mean(axis=1), kind="stable")
    ranked = tuple(names[at] for at in order)
    return Comparison(metric.title, ranked, table[order], names[choose(table, order[0])], skipped)


def choose(losses: Floats, best: int) -> int:
    """The first combiner whose excess over the best is within its own standard error."""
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
    ) -> tuple[dict[str, float], dict[str, str]]:
        """Each method's loss, or why it has none."""
        train, held_out = map(self.data.select, self.splits.pairs[split])
        train = with_score_maps(train)
        if not self.shares_folds:
            self.summaries.clear()
        scorers, losses, faults = {}, {}, {}
        for name, method in candidates.items():
            try:
                scorers[name] = self._scorer(method, train, split)
            except NoRowsError:
                raise
            except (ValueError, MemoryError) as error:
                faults[name] = str(error) or "There is not enough memory."
        for name, tallies in metric.tallies(held_out.with_schema(train.schema), scorers).items():
            require_rows(len(tallies))
            try:
                losses[name] = metric.loss(tallies)
            except ValueError as error:
                faults[name] = str(error)
        return losses, faults

    def _scorer(self, method: Method[Any], train: Dataset, split: int) -> Scorer:
        method.check_problem(train.schema)
        schema, summariser = train.schema, method.summariser(train.schema)
        if summariser is None:
            return fit_model(method, train).scorer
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
        return method.scorer(method.solve_counted(counted, schema), schema)

    def _summary(self, method: Method[Any], rows: Dataset, split: int) -> Counted[Any]:
        key = method.summariser(rows.schema), split
        if key not in self.summaries:
            self.summaries[key] = method.summarise(rows)
        return self.summaries[key]
