"""The table of held-out losses."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._summaries.base import Floats


def standard_error(folds: Floats) -> Floats:
    if folds.shape[1] < 2:
        return np.full(len(folds), np.nan)
    errors: Floats = folds.std(axis=1, ddof=1) / np.sqrt(folds.shape[1])
    return errors


@dataclass(frozen=True, repr=False)
class Comparison:
    """The table that `compare` returns. Print it, or look a loss up as ``table["mean"]``.

    `names`, `losses` and the rows of `fold_losses` are in one order, best first. A fold on which
    the metric is undefined is left out.
    """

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
