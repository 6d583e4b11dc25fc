"""The table of held-out losses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._summaries.base import Floats

BEST_MEMBER = "best_member"
ROUNDING = 1e-6  # losses that differ by less than this share are tied


class TooFewRowsError(ValueError):
    """No fold could be scored."""

    def __init__(self, metric: str) -> None:
        super().__init__(
            f"There are too few rows to cross-validate, or {metric} is undefined on every fold, "
            "for which use a stratified splitter."
        )


def standard_error(folds: Floats) -> Floats:
    if folds.shape[1] < 2:
        return np.full(len(folds), np.nan)
    errors: Floats = folds.std(axis=1, ddof=1) / np.sqrt(folds.shape[1])
    return errors


def interval(differences: Floats) -> tuple[float, float, float]:
    """The mean of paired differences over folds, with its 95% interval.

    The folds share training rows, so the variance is widened as by Nadeau and Bengio (2003).
    """
    n_folds, mean = len(differences), float(differences.mean())
    if n_folds < 2:
        return mean, -np.inf, np.inf
    variance = differences.var(ddof=1) * (1 / n_folds + 1 / (n_folds - 1))
    margin = float(student_quantile(n_folds - 1) * np.sqrt(variance))
    return mean, mean - margin, mean + margin


def student_quantile(freedom: int) -> float:
    """The 97.5% point, to 0.3%. Importing SciPy for it would double the time of a small fit."""
    return (
        12.706 if freedom == 1 else 1.96 + 2.372 / freedom + 2.63 / freedom**2 + 3.98 / freedom**3
    )


@dataclass(frozen=True, repr=False)
class Ranking:
    """Named rows of one figure for each fold."""

    metric: str
    """The loss: a "neg_" scoring without its sign, or 1 minus any other."""
    names: tuple[str, ...]
    """The rows, in the order of `losses`."""
    fold_losses: Floats
    """Shaped (rows, folds). A fold on which the metric is undefined is left out."""

    @property
    def losses(self) -> Floats:
        """Each row's mean over the folds."""
        losses: Floats = self.fold_losses.mean(axis=1)
        return losses

    @property
    def standard_errors(self) -> Floats:
        """The standard error of each mean, from the spread over the folds."""
        return standard_error(self.fold_losses)

    def __getitem__(self, name: str | int) -> float:
        return float(dict(zip(self.names, self.losses, strict=True))[str(name)])

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def _frame(self, index: str, column: str) -> Any:
        import pandas as pd

        columns = {column: self.losses, "standard_error": self.standard_errors}
        return pd.DataFrame(columns, pd.Index(self.names, name=index))

    def _lines(self, index: str, column: str) -> list[str]:
        width, span = max(map(len, (index, *self.names))), max(len(column), 11)
        rows = zip(self.names, self.losses, self.standard_errors, strict=True)
        return [
            f"{index:<{width}}  {column:>{span}}  {'std. error':>10}",
            *(f"{name:<{width}}  {loss:>#{span}.5g}  {error:>10.2g}" for name, loss, error in rows),
        ]


@dataclass(frozen=True, repr=False)
class Comparison(Ranking):
    """The table that `compare` returns. Print it, or look a loss up as ``table["mean"]``.

    The combiners are in order, best first.
    """

    choice: str
    """From `compare`, the simplest combiner within noise of the best; else what `Auto…` fitted."""
    skipped: dict[str, str]
    """The combiners that were left out, each with the reason."""
    members: dict[str, float] = field(default_factory=dict)
    """Each member's own held-out loss."""
    gain: tuple[float, float, float] | None = None
    """How much less loss `choice` has than the best member, and the ends of its 95% interval."""

    def to_frame(self) -> Any:
        """Return a pandas data frame indexed by combiner, with `loss` and `standard_error`."""
        return self._frame("combiner", "loss")

    def __repr__(self) -> str:
        lines = self._lines("combiner", self.metric)
        lines[1 + self.names.index(self.choice)] += "  <- chosen"
        lines += [f"{name}: skipped. {why}" for name, why in self.skipped.items()]
        if self.gain is not None:
            text = "Gain over the best member: {:.3g} (95% interval {:.3g} to {:.3g})"
            lines.append(text.format(*self.gain))
        return "\n".join(lines)


def tabulate(
    metric: str,
    losses: dict[str, Floats],
    member_losses: Floats,
    members: list[str],
    choose: Callable[[list[str], Floats], int],
    skipped: dict[str, str] | None = None,
    best_member: Floats | None = None,
) -> Comparison:
    """From losses for each fold. `best_member` stands in where `losses` has none of that name."""
    skipped = dict(skipped or {})
    if not losses:
        raise ValueError(f"No combiner could be scored. {next(iter(skipped.values()))}")
    is_defined = ~np.isnan(list(losses.values())).all(axis=0)
    if not is_defined.any():
        raise TooFewRowsError(metric)
    names = [name for name, row in losses.items() if np.isfinite(row[is_defined]).all()]
    skipped |= {x: f"Its {metric} is not finite on some fold." for x in losses if x not in names}
    if not names:
        raise ValueError(f"No combiner could be scored. {next(iter(skipped.values()))}")

    table = np.array([losses[name][is_defined] for name in names])
    order, choice = np.argsort(table.mean(axis=1), kind="stable"), choose(names, table)
    rival, gain = losses.get(BEST_MEMBER) if best_member is None else best_member, None
    if rival is not None and np.isfinite(rival[is_defined]).all():
        gain = interval(rival[is_defined] - table[choice])
    own = dict(zip(members, member_losses[:, is_defined].mean(axis=1).tolist(), strict=True))
    ranked = tuple(names[at] for at in order)
    return Comparison(metric, ranked, table[order], names[choice], skipped, own, gain)
