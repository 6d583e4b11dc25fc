"""Decides which columns of a file hold the id and the members' outputs."""

import os
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .names import FileError, Matcher, loose
from .table import FileTable

ID_NAME = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|index|key)|.*[a-z]I[dD]")
PREDICTION_NAME = re.compile(
    r"(.*[\W_])?(pred(ict(ion|ed))?s?|prob(a|ability|s)?|oof|y_?hat)([\W_].*)?", re.IGNORECASE
)
BOOKKEEPING_NAME = re.compile(
    r"(cv|k)?[\W_]?fold|split|(sample[\W_])?weight|unnamed: \d+|", re.IGNORECASE
)
COUNTER_NAME = re.compile(r"index|unnamed: \d+|", re.IGNORECASE)
TRUTH_NAME = re.compile(r"y|y_?true|label|target|truth|actual", re.IGNORECASE)
PROBABILITY_PREFIX = re.compile(r"^p(red|rob(a|ability)?)?([\W_]+|(?=\d+$))", re.IGNORECASE)
ASK_FOR_COLUMNS = "Name them with --columns, or the truth with --target."


@dataclass(frozen=True)
class Member:
    """Where one member's outputs are: one column, or one for each class."""

    name: str
    table: FileTable
    columns: list[int]
    class_names: list[str] | None = None  # None if there is one column, or they are unnamed

    @property
    def sample(self) -> Any:
        return self.table.numbers(self.columns[0])


def find_column(table: FileTable, names: list[str]) -> int | None:
    return next((at for at in map(table.matcher.find, names) if at is not None), None)


def require_column(table: FileTable, names: list[str]) -> int:
    if (column := find_column(table, names)) is None:
        there = f"it has {shown(table.names)}" if table.has_header else "it has no header"
        raise FileError(table.path, f"there is no column {' or '.join(map(repr, names))}; {there}.")
    return column


def shown(names: list[Any]) -> str:
    return ", ".join(map(repr, names[:12])) + ", ..." * (len(names) > 12)


def has_fractions(values: NDArray[np.float64] | None) -> bool:
    return values is not None and bool((values[np.isfinite(values)] % 1).any())


def is_unit(values: NDArray[np.float64] | None) -> bool:
    return values is not None and not (np.abs(values[np.isfinite(values)] - 0.5) > 0.5001).any()


def sums_to_one(table: FileTable, columns: list[int]) -> bool:
    """Whether most rows do. A few bad ones get their own, more exact, error later."""
    values = [x for x in map(table.numbers, columns) if x is not None]
    if len(values) < max(len(columns), 2):
        return False
    sums = np.sum(values, axis=0)
    sums = sums[np.isfinite(sums) & (sums != 0)]
    return bool(sums.size and np.mean(np.abs(sums - 1) < 0.011) > 0.9)


def guess_id(table: FileTable, taken: set[int], is_wide: bool) -> int | None:
    """A column that names the rows, so that files in different orders are not mixed up."""
    free = [at for at in range(len(table.names)) if at not in taken]
    first = table.numbers(0)
    if len(table.names) == 1 or sums_to_one(table, free):
        return None
    is_output = first is not None and (is_wide or is_unit(first))
    if not table.has_header and is_output and not sums_to_one(table, free[1:]):
        return None
    has_scores = any(has_fractions(table.numbers(at)) for at in free)
    counts = {
        at: len(set(table.texts(at)))
        for at in free
        if not has_fractions(table.numbers(at)) and table.texts(at)
    }
    named = [at for at in counts if ID_NAME.fullmatch(table.names[at])]
    distinct = [
        at
        for at, count in counts.items()
        if count == table.sample.height and not PREDICTION_NAME.fullmatch(table.names[at])
    ]
    keys = named + [at for at in distinct if has_scores and table.numbers(at) is None]
    if 0 in counts and not named:
        could_be_member = is_wide and first is not None and not (has_scores and is_rising(first))
        if table.names[0] == "" or (0 in distinct and not could_be_member):
            keys.insert(0, 0)
    if table.index_column in counts and not named:
        keys.append(table.index_column)

    def merit(at: int) -> tuple[bool, bool, int]:
        # A saved row counter agrees in all the files, whatever the order of their rows.
        is_key = counts[at] == table.sample.height and not COUNTER_NAME.fullmatch(table.names[at])
        return is_key, at in named, counts[at]

    return max(keys, key=merit, default=None)


def is_rising(values: NDArray[np.float64]) -> bool:
    return bool((np.diff(values) > 0).all())


def class_columns(table: FileTable, free: list[int], classes: NDArray[Any] | None) -> list[int]:
    """The columns that hold one member's probabilities, if there are several."""
    matcher = Matcher([] if classes is None else classes.tolist())
    numeric = [at for at in free if table.numbers(at) is not None]
    matched = [at for at in numeric if matcher.find(table.names[at]) is not None]
    if not table.has_header:
        return numeric if len(numeric) > 1 else []
    bounded = [at for at in numeric if is_unit(table.numbers(at))]
    fractional = [at for at in bounded if has_fractions(table.numbers(at))]
    numbered = [at for at in numeric if isinstance(loose(table.names[at]), int)]
    # A class that is rare enough to look like a column of zeros sits among the others.
    span = [at for at in bounded if fractional and not BOOKKEEPING_NAME.fullmatch(table.names[at])]
    for group in (
        sorted({*matched, *numbered}),
        span,
        sorted({*matched, *fractional}),
        fractional,
        bounded,
    ):
        if sums_to_one(table, group):
            return group
    return matched if len(matched) > 1 else []


def without_prefix(names: list[str], classes: NDArray[Any] | None) -> list[str]:
    """Drop what all the names start with, as in "prob_cat" and "prob_dog", to match the classes."""
    matcher = Matcher([] if classes is None else classes.tolist())
    common = os.path.commonprefix(names)  # noqa: RUF071
    options = [[name[length:] for name in names] for length in range(len(common) + 1)]
    scores = [sum(matcher.find(name) is not None for name in option) for option in options]
    if max(scores):
        return options[scores.index(max(scores))]
    if all(map(PROBABILITY_PREFIX.match, names)):
        bare = [PROBABILITY_PREFIX.sub("", name) for name in names]
        return bare if len(set(bare) - {""}) == len(names) else names
    return names


def find_member(
    name: str,
    table: FileTable,
    free: list[int],
    classes: NDArray[Any] | None,
    is_chosen: bool,
    single: bool,
) -> Member:
    """The one member in a file. `is_chosen` says that the user named the free columns."""
    group = (
        []
        if single
        else free
        if is_chosen and len(free) > 1
        else class_columns(table, free, classes)
    )
    if group:
        names = without_prefix([table.names[at] for at in group], classes)
        return Member(name, table, group, names if table.has_header else None)
    free = [at for at in free if table.texts(at)] or free
    plausible = [at for at in free if not BOOKKEEPING_NAME.fullmatch(table.names[at])]
    named = [at for at in plausible if PREDICTION_NAME.fullmatch(table.names[at])]
    fractional = [at for at in named or plausible if has_fractions(table.numbers(at))]
    n_fractional = sum(has_fractions(table.numbers(at)) for at in plausible)
    if not named and not n_fractional and any(has_fractions(table.numbers(at)) for at in free):
        plausible = []  # a column named "weight" may be the very thing that is predicted
    for choice in free, plausible, fractional, named if n_fractional < 2 else []:
        if len(choice) == 1:
            return Member(name, table, choice)
    if not free:
        raise no_predictions(table)
    raise FileError(
        table.path,
        f"cannot tell which of {shown([table.names[at] for at in free])} hold the predictions "
        f"(class probabilities must lie in [0, 1] and sum to 1). {ASK_FOR_COLUMNS}",
    )


def no_predictions(table: FileTable) -> FileError:
    return FileError(
        table.path,
        "there is no column of predictions beside the id and the truth. If they stand under the "
        "target's name, leave out --target, and give any truth with --truth.",
    )


def find_wide_members(
    table: FileTable, free: list[int], classes: NDArray[Any] | None, is_chosen: bool
) -> list[Member]:
    """A member in each column or, under names such as "forest_cat", in each group of columns."""
    if table.class_axis:
        groups = np.reshape(free, (-1, table.class_axis)).tolist()
        return [Member(str(at), table, group) for at, group in enumerate(groups)]
    if not is_chosen:
        free = [at for at in free if not BOOKKEEPING_NAME.fullmatch(table.names[at])]
        numeric = [at for at in free if table.numbers(at) is not None]
        matcher = Matcher([] if classes is None else classes.tolist())
        votes = [
            at
            for at in free
            if any(matcher.find(text) is not None for text in table.texts(at)[:50])
        ]
        text_votes = [at for at in votes if at not in numeric]
        is_scores = any(has_fractions(table.numbers(at)) for at in numeric)
        free = numeric if is_scores else text_votes or numeric or free
    if not free:
        raise no_predictions(table)
    return find_groups(table, free, classes) or [
        Member(table.names[at], table, [at]) for at in free
    ]


def find_groups(table: FileTable, free: list[int], classes: NDArray[Any] | None) -> list[Member]:
    labels = "" if classes is None else "|".join(re.escape(str(x)) for x in classes.tolist())
    for pattern in rf"(.+?)[\W_]+({labels})", r"(.+)[\W_]([^\W_]+)":
        groups: dict[str, dict[str, int]] = {}
        for at in free:
            if parts := re.fullmatch(pattern, table.names[at], re.IGNORECASE):
                groups.setdefault(parts[1], {})[parts[2]] = at
        members = [Member(name, table, list(x.values()), list(x)) for name, x in groups.items()]
        members = [member for member in members if len(member.columns) > 1]
        if any(sums_to_one(table, member.columns) for member in members):
            return members
    return []
