"""Decides what the members' columns mean, and turns frames into outputs and labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .._inputs.labels import MAX_CLASSES
from .columns import PROBABILITY_PREFIX, Member, has_fractions, is_unit, shown
from .names import MISSING, FileError, Matcher, as_classes, loose
from .table import FileTable

MAX_VOTED_NUMBERS = 100  # whole numbers of more kinds than this are taken as a regression
SCAN_ROWS = 2**18


def scan_labels(table: FileTable, columns: list[int]) -> set[str] | None:
    """Every distinct text in some columns; None if they are fractions, or too many for labels."""
    if any(has_fractions(table.numbers(at)) for at in columns):
        return None
    found: set[str] = set()
    for frame in table.frames(columns, [], SCAN_ROWS):
        for series in frame:
            found.update(series.unique().drop_nulls().cast(pl.String).str.strip_chars())
        if len(found) > MAX_CLASSES:
            return None
    return found


def infer_task(members: list[Member], labels: NDArray[Any] | None, has_truth: bool) -> str:
    if any(len(member.columns) > 1 or member.sample is None for member in members):
        return "classification"
    if not has_truth or labels is None:
        return "regression"
    is_whole = all(isinstance(loose(str(label)), int) for label in labels.tolist())
    if len(labels) <= 2 or not is_whole:
        return "classification"
    matcher = Matcher(labels.tolist())
    # One member that votes among a few labels is enough: the others are then refused by name.
    is_voting = any(
        all(
            matcher.find(text) is not None
            for text in set(m.table.texts(m.columns[0])) - set(MISSING)
        )
        for m in members
    )
    return "classification" if is_voting and len(labels) <= MAX_VOTED_NUMBERS else "regression"


def refuse_scores_among_votes(members: list[Member]) -> None:
    samples = [member.sample for member in members]
    if any(is_unit(x) and not has_fractions(x) and len(np.unique(x[x == x])) == 2 for x in samples):
        for member in members:
            if has_fractions(member.sample) and not is_unit(member.sample):
                raise not_votes(member)


def not_votes(member: Member) -> FileError:
    column = member.table.names[member.columns[0]]
    example = next(value for value in member.sample.tolist() if value % 1 > 0)
    return FileError(
        member.table.path,
        f"column {column!r} holds raw scores such as {example:g}, which are neither votes nor "
        "probabilities of a second class. To combine them as numbers, pass --task regression.",
    )


def infer_form(members: list[Member], classes: NDArray[Any] | None) -> str:
    if any(len(member.columns) > 1 for member in members):
        return "profiles"
    scores = [member for member in members if has_fractions(member.sample)]
    if not scores:
        return "votes"
    has_two = len(classes) == 2 if classes is not None else all(is_unit(m.sample) for m in members)
    for member in scores:
        if not has_two or not is_unit(member.sample):
            raise not_votes(next((m for m in scores if not is_unit(m.sample)), member))
    return "binary"


def find_classes(members: list[Member], form: str, labels: NDArray[Any] | None) -> NDArray[Any]:
    """The truth's labels, with those that only the members know."""
    texts = [] if labels is None else [str(label) for label in labels.tolist()]
    found = []
    if form == "votes" and labels is None:
        for member in members:
            if (votes := scan_labels(member.table, member.columns)) is None:
                raise FileError(member.table.path, "there are too many distinct values for votes.")
            found.append(sorted(votes))
    elif form == "profiles":
        found = [m.class_names for m in members if m.class_names and not is_numbering(m, labels)]
    for names in found:
        known = Matcher(texts)
        texts += [name for name in names if known.find(name) is None]
    if not texts:
        return np.arange(max(2, *(len(member.columns) for member in members)))
    return as_classes(texts)


def is_numbering(member: Member, classes: NDArray[Any] | None) -> bool:
    """Whether columns 0, 1, ... merely count the classes, and do not name them."""
    numbers = [str(at) for at in range(len(member.columns))]
    return member.class_names == numbers and classes is not None and len(classes) == len(numbers)


def in_class_order(member: Member, classes: NDArray[Any], is_alike: bool) -> Member:
    """The member with one column for each class, or with one for a class of two.

    `is_alike` says that all the members' columns have one name, which so cannot number them.
    """
    path, labels = member.table.path, [str(label) for label in classes.tolist()]
    matcher = Matcher(labels)
    if len(member.columns) == 1:
        if len(labels) > 2 or member.sample is None:
            raise FileError(
                path,
                f"member {member.name!r} has one column, but probabilities for {len(labels)} "
                "classes are expected.",
            )
        name = member.table.names[member.columns[0]]
        bare = name if matcher.find(name) is not None else PROBABILITY_PREFIX.sub("", name)
        # pandas names a lone column 0, and "pred_0" is as often the first fold or output.
        is_count = bare == "0" and not (is_alike and name.lower().startswith("prob"))
        is_first = matcher.find(bare) == 0 and not is_count
        return replace(member, class_names=[labels[not is_first]])
    if member.class_names is None or is_numbering(member, classes):
        if len(member.columns) != len(labels):
            raise FileError(
                path,
                f"member {member.name!r} has {len(member.columns)} unnamed columns, but there "
                f"are {len(labels)} classes. Give --classes if the truth lacks one.",
            )
        return replace(member, class_names=labels)
    places = {
        matcher.find(name): at for name, at in zip(member.class_names, member.columns, strict=True)
    }
    for place, label in enumerate(labels):
        if place not in places:
            raise FileError(
                path,
                f"member {member.name!r} has no column for class {label!r}; it has "
                f"{shown(member.class_names)}.",
            )
    if len(member.columns) > len(labels):
        extra = [name for name in member.class_names if matcher.find(name) is None]
        raise FileError(
            path,
            f"member {member.name!r} has columns beyond the classes: "
            f"{shown(extra or member.class_names)}.",
        )
    return replace(
        member, columns=[places[place] for place in range(len(labels))], class_names=labels
    )


@dataclass(frozen=True)
class Meaning:
    form: str
    classes: NDArray[Any] | None  # in the order of unnamed columns

    def outputs(self, member: Member, frame: pl.DataFrame) -> Any:
        if self.form == "votes":
            return self.labels(member.table, frame[str(member.columns[0])])
        if self.classes is None:
            return frame[str(member.columns[0])]
        assert member.class_names is not None
        named = {
            name: frame[str(at)]
            for name, at in zip(member.class_names, member.columns, strict=True)
        }
        if len(named) == 1:
            (only,) = named.values()
            named = {str(x): named.get(str(x), 1 - only) for x in self.classes.tolist()}
        return (
            named[str(max(self.classes.tolist()))] if self.form == "binary" else pl.DataFrame(named)
        )

    def labels(self, table: FileTable, cells: pl.Series) -> pl.Series:
        """Cells as the classes that they spell, and null where they are missing."""
        assert self.classes is not None
        classes = self.classes.tolist()
        cells = cells.cast(pl.String) if not cells.dtype.is_integer() else cells
        matcher, distinct = Matcher(classes), cells.unique().drop_nulls()
        labels = []
        for text in distinct.cast(pl.String).str.strip_chars():
            place = matcher.find(text)
            if place is None and text not in MISSING:
                column = table.names[int(cells.name)]
                raise FileError(
                    table.path,
                    f"column {column!r} holds {text!r}, which is not among the classes "
                    f"{shown(classes)}. When fitting or blending, list them all with --classes, "
                    "or pass --task regression for numbers.",
                )
            labels.append(None if place is None else classes[place])
        dtype = pl.Series(classes).dtype
        if labels == distinct.to_list():
            return cells.cast(dtype)
        return cells.replace_strict(
            distinct, pl.Series(labels, dtype=dtype), default=None, return_dtype=dtype
        )
