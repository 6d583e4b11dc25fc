"""Cross-validates combiners side by side."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from .._combiners.base import Combiner
from .._combiners.one_pass import OnePass
from .._inputs.block import Block
from .._inputs.dataset import Dataset, Scorer, omits, open_source
from .._inputs.infer import infer_schema, infer_task
from .._inputs.progress import track
from .._inputs.reader import Reader
from .._summaries.base import Floats, NoRowsError, TooLargeError, add_up
from .._summaries.sample import plain_parts
from .candidates import default_candidates
from .metrics import Metric
from .splits import Splits, make_splits

ROUNDING = 1e-6
MAX_EXCESS = 0.01  # however noisy the folds, simplicity is not worth more loss than this share


class TooFewRowsError(ValueError):
    """No fold could be scored."""


def standard_error(folds: Floats) -> Floats:
    if folds.shape[1] < 2:
        return np.full(len(folds), np.nan)
    errors: Floats = folds.std(axis=1, ddof=1) / np.sqrt(folds.shape[1])
    return errors


@dataclass(frozen=True, repr=False)
class Comparison:
    """The table that `compare` returns. Print it, or look a loss up as ``table["mean"]``."""

    metric: str
    """The loss: a "neg_" scoring without its sign, or 1 minus any other."""
    names: tuple[str, ...]
    """The combiners, best first."""
    fold_losses: Floats
    """Shaped (combiners, folds)."""
    choice: str
    """The simplest combiner that is within noise of the best."""
    skipped: dict[str, str]
    """The combiners that were left out, each with the reason."""

    @property
    def losses(self) -> Floats:
        """Each combiner's mean over the folds."""
        losses: Floats = self.fold_losses.mean(axis=1)
        return losses

    @property
    def standard_errors(self) -> Floats:
        """The standard error of each mean, from the spread over the folds."""
        return standard_error(self.fold_losses)

    def __getitem__(self, name: str) -> float:
        return float(dict(zip(self.names, self.losses, strict=True))[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def to_frame(self) -> Any:
        """Return a pandas data frame indexed by combiner, with `loss` and `standard_error`."""
        import pandas as pd

        columns = {"loss": self.losses, "standard_error": self.standard_errors}
        return pd.DataFrame(columns, pd.Index(self.names, name="combiner"))

    def __repr__(self) -> str:
        width, span = max(map(len, ("combiner", *self.names))), max(len(self.metric), 11)
        lines = [f"{'combiner':<{width}}  {self.metric:>{span}}  {'std. error':>10}"]
        for name, loss, error in zip(self.names, self.losses, self.standard_errors, strict=True):
            mark = "  <- simplest within noise of the best" * (name == self.choice)
            lines.append(f"{name:<{width}}  {loss:>#{span}.5g}  {error:>10.2g}{mark}")
        return "\n".join(lines + [f"{name}: skipped. {why}" for name, why in self.skipped.items()])


def compare(
    P: Any,
    y: Any = None,
    cv: Any = 5,
    *,
    scoring: str | None = None,
    groups: Any = None,
    sample_weight: Any = None,
    combiners: Mapping[str, Combiner] | None = None,
    task: str | None = None,
    classes: Any = None,
    nan_policy: str = "raise",
    progress: bool = False,
) -> Comparison:
    """Cross-validate the best member, the fixed rules and every combiner that applies.

    Each is fitted, and tuned, on the training rows of a split alone.

    Parameters
    ----------
    P : array, data frame, mapping or `PredictionFiles`
    y : array of shape (n,)
    cv : int, splitter or pairs of index arrays
        A number deals runs of neighbouring rows to that many folds. To respect time strictly, pass
        scikit-learn's `TimeSeriesSplit`.
    scoring : str, optional
        A scikit-learn scoring name. The defaults are the log loss and the squared error.
    groups : array of shape (n,), optional
        For the splitter. With a number of folds, each group stays in one fold.
    sample_weight : array of shape (n,), optional
    combiners : mapping of name to estimator, optional
        fastcombine estimators to try in place of the defaults, the simplest first.
    task : {"classification", "regression"}, optional
        Needed unless P has a class axis, the labels are text, or y holds floats.
    classes : array, optional
    nan_policy : {"raise", "omit"}
        With "omit", incomplete rows are neither fitted nor scored.
    progress : bool
    """
    source = open_source(P, y, sample_weight)
    if source.first.y is None:
        raise ValueError("A comparison needs the truth: pass y.")
    schema = infer_schema(source, infer_task(source, task, classes), classes)
    data = Dataset(source, Reader(schema, omits(nan_policy)))
    with track(progress, "compare"):
        candidates = default_candidates(schema) if combiners is None else dict(combiners)
        return cross_validate(data, candidates, cv, scoring, groups)


def cross_validate(
    data: Dataset, candidates: dict[str, Combiner], cv: Any, scoring: str | None, groups: Any
) -> Comparison:
    task = "regression" if data.schema.classes is None else "classification"
    if not candidates or any(
        getattr(model, "_task", None) != task for model in candidates.values()
    ):
        raise ValueError(f"combiners must map names to fastcombine estimators for {task}.")
    for model in candidates.values():
        model._check_parameters()
        own, classes = getattr(model, "classes", None), data.schema.classes
        if (
            own is not None
            and classes is not None
            and list(own) != list(classes[list(data.schema.column_classes)])
        ):
            raise ValueError("A combiner has its own classes=; give the same to compare.")
    metric = Metric.named(scoring, task, data.schema.classes)
    trainer = Trainer(data, make_splits(data, cv, groups))
    skipped: dict[str, str] = {}
    folds: list[dict[str, float]] = []
    for split, (_, held_out) in enumerate(trainer.splits.pairs):
        scorers = {}
        try:
            for name in [name for name in candidates if name not in skipped]:
                try:
                    scorers[name] = trainer.fit(candidates[name], split)._scorer(
                        task == "classification"
                    )
                except TooLargeError as error:
                    skipped[name] = str(error)
        except NoRowsError:
            continue
        tallies = data.select(held_out).reduce(
            functools.partial(tally, metric, scorers), join_tallies
        )
        if any(tallies.values()):
            folds.append({name: metric.loss(parts) for name, parts in tallies.items()})
    if not folds:
        raise TooFewRowsError(
            " ".join(skipped.values()) or "There are too few rows to cross-validate."
        )

    names, losses = list(folds[0]), np.array([list(fold.values()) for fold in folds]).T
    losses = losses[:, ~np.isnan(losses).all(axis=0)]
    if not losses.size:
        raise TooFewRowsError(
            f"{metric.name} is undefined on every fold; use a stratified splitter."
        )
    order = np.argsort(losses.mean(axis=1), kind="stable")
    ranked = tuple(names[at] for at in order)
    return Comparison(metric.title, ranked, losses[order], names[choose(losses, order[0])], skipped)


def choose(losses: Floats, best: int) -> int:
    """The first combiner whose excess over the best is within its own standard error."""
    excess = losses - losses[best]
    noise = np.fmax(standard_error(excess), ROUNDING * abs(losses[best].mean()))
    return int(
        np.argmax(excess.mean(axis=1) <= np.minimum(noise, MAX_EXCESS * abs(losses[best].mean())))
    )


class Trainer:
    """Fits on the training rows of a split. Combiners that need the same summary share it."""

    def __init__(self, data: Dataset, splits: Splits) -> None:
        self.data, self.splits = data, splits
        self.summaries: dict[Any, Any] = {}

    def fit(self, candidate: Combiner, split: int) -> Combiner:
        model: Combiner = clone(candidate)
        if not (isinstance(model, OnePass) and hasattr(model, "merge")):
            return model._fit(self.data.select(self.splits.pairs[split][0]))
        if self.splits.is_partition:
            others = (at for at in range(len(self.splits.pairs)) if at != split)
            summary = add_up(self.summary(model, at, held_out=True) for at in others)
        else:
            summary = self.summary(model, split, held_out=False)
        return model._adopt(self.data.schema, model._from_summary(summary, self.data.schema, 0))

    def summary(self, model: OnePass, split: int, held_out: bool) -> Any:
        key = model._summariser(), split
        if key not in self.summaries:
            self.summaries[key] = model._summarise(
                self.data.select(self.splits.pairs[split][held_out])
            )
        return self.summaries[key]


def tally(metric: Metric, scorers: dict[str, Scorer], block: Block) -> dict[str, list[Any]]:
    tallies: dict[str, list[Any]] = {name: [] for name in scorers}
    for part in plain_parts(block):
        for name, scorer in scorers.items() if part.n_rows else ():
            outputs = np.empty((part.n_rows, block.schema.n_classes), part.precision)
            scorer(part, outputs)
            tallies[name] += metric.tally(outputs, part.target, part.weight)
    return tallies


def join_tallies(first: dict[str, list[Any]], second: dict[str, list[Any]]) -> dict[str, list[Any]]:
    return {name: parts + second[name] for name, parts in first.items()}
