"""What goes where an imitated file has one column for a choice: a label, or a probability."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl
from numpy.typing import NDArray

from .._files.faults import FileError
from .._files.layout import Layout, Place
from .._files.names import Matcher, shown
from .._files.table import REAL, TEXT

LABEL_METRIC = re.compile(
    r"(balanced_)?accuracy|error|f1|precision|recall|jaccard|matthews|mcc|qwk|.*(likelihood|kappa)"
)
NAME_PREFIX = re.compile(r"^(is|p|pred|prob|proba|probability)[\W_]+", re.IGNORECASE)
YES_AND_NO = ("false", "true"), ("no", "yes")


@dataclass(frozen=True)
class LoneColumn:
    labels: pl.Series | None  # as the file spells them, if it wants labels
    positive: int  # else, the class whose probability it wants
    are_classes: bool  # whether a row's values compete, or are each a choice of its own
    remark: str

    def cells(self, values: NDArray[Any], choose: Callable[[NDArray[Any]], Any]) -> list[pl.Series]:
        if self.are_classes and self.labels is None:
            return [pl.Series(values[:, self.positive])]
        values = values.reshape(len(values), -1)
        if self.labels is None:
            return list(map(pl.Series, values.T))
        if self.are_classes:
            return [self.labels.gather(choose(values))]
        if values.min() < 0 or values.max() > 1:
            raise ValueError("The file calls for labels, but the predictions are no probabilities.")
        return [self.labels.gather(column) for column in choose(values).T]


def lone_column(layout: Layout, like: Place, scoring: str | None) -> LoneColumn | None:
    """By the file's own cells, and then by the metric. None where there is nothing to choose."""
    meaning, (table, columns) = layout.meaning, like
    are_classes = meaning.classes is not None
    if meaning.form == "votes" or (are_classes and len(columns) > 1):
        return None
    contents = set().union(*map(table.contents, columns))
    judges_labels = scoring is not None and bool(LABEL_METRIC.match(scoring))
    # A blend of one column is taken for numbers, unless the file or the metric says otherwise.
    if meaning.task == "regression" and (
        layout.options.model or not (judges_labels or TEXT in contents)
    ):
        return None
    labels = [0, 1] if meaning.classes is None else sorted(meaning.classes.tolist())
    if len(labels) > 2 and REAL in contents:
        cause = (
            f"{like.titles[0]!r} is one column of fractions, but there are {len(labels)} classes."
        )
        raise FileError(table.path, cause)

    if len(labels) > 2 or contents & {REAL, TEXT}:
        wants_labels, reason = REAL not in contents, "as the file's own column calls for"
    elif scoring is not None:
        wants_labels, reason = judges_labels, f"as {scoring} calls for"
    elif wants_labels := len(table.labels(columns) or ()) > 1:
        reason = "as in the file (for probabilities, pass --scoring roc_auc)"
    else:
        reason = "as log loss calls for (for labels, pass --scoring accuracy)"
    subject = "Each column" if len(columns) > 1 else repr(like.titles[0])
    if wants_labels:
        labels = spelled_like(like) if labels == [0, 1] and TEXT in contents else labels
        remark = f"{subject} holds the predicted label, {reason}."
        return LoneColumn(pl.Series(labels), 1, are_classes, remark)
    positive = int(Matcher(labels).find(NAME_PREFIX.sub("", like.titles[0])) != 0)
    which = f" of class {labels[positive]!r}" * are_classes
    return LoneColumn(
        None, positive, are_classes, f"{subject} holds the probability{which}, {reason}."
    )


def spelled_like(like: Place) -> list[Any]:
    """The file's own words for 0 and 1."""
    seen = sorted(like.table.labels(like.columns) or ())
    for pair in YES_AND_NO:
        for style in str.title, str.upper, str.lower:
            if set(seen) <= set(map(style, pair)):
                return list(map(style, pair))
    raise FileError(
        like.table.path,
        f"it has the labels {shown(seen)}, but the predictions are for 0 and 1. Name those two "
        "with --classes when you fit or blend.",
    )
