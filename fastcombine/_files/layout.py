"""The role of every column of every file. Reading follows it, and decides nothing."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.schema import sum_tolerance
from .._summaries.base import Floats
from .faults import Reading
from .keys import Keys
from .names import shown
from .options import Options
from .table import FileTable

if TYPE_CHECKING:
    from .truth_file import TruthFile

CONTEXT_NOUNS = {
    "by": "Weights follow each",
    "time": "Forecasts are made at",
    "known_at": "Their truth is known at",
    "level": "Quantile levels are",
}


class Place(NamedTuple):
    table: FileTable
    columns: tuple[int, ...]

    @property
    def titles(self) -> tuple[str, ...]:
        return self.table.titles(self.columns)


@dataclass(frozen=True)
class Member:
    """A member's outputs are some columns, a column of arrays, or one part of those arrays."""

    name: str
    table: FileTable
    columns: tuple[int, ...]
    part: int | None = None
    order: tuple[int | None, ...] = ()  # for each output, which of the member's values it is

    @property
    def is_array(self) -> bool:
        return self.columns[0] in self.table.shapes

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one row."""
        if self.is_array:
            return self.table.shapes[self.columns[0]][self.part is not None :]
        return () if len(self.columns) == 1 else (len(self.columns),)

    @property
    def width(self) -> int:
        return math.prod(self.shape)

    @property
    def titles(self) -> tuple[str, ...] | None:
        """The names of its values, if they have any."""
        return (
            self.table.titles(self.columns) if self.table.has_header and not self.is_array else None
        )

    @property
    def head(self) -> Floats:
        return self.own_part(np.hstack([self.table.head_numbers(at) for at in self.columns]))

    def own_part(self, values: NDArray[Any]) -> NDArray[Any]:
        start = (self.part or 0) * self.width
        return values[:, start : start + self.width]


@dataclass(frozen=True)
class Meaning:
    task: str
    form: str  # as in a schema: "numbers", "profiles", "binary" or "votes"
    inputs: str = "probabilities"
    classes: NDArray[Any] | None = None  # in the order of unnamed columns
    output_names: tuple[str, ...] | None = None
    is_presumed: bool = False  # whether the outputs are classes only since rows sum to 1
    levels: tuple[float, ...] | None = None  # if a member's columns are quantiles

    @property
    def names(self) -> list[str]:
        return list(map(str, (self.output_names or ()) if self.classes is None else self.classes))


@dataclass(frozen=True)
class Layout:
    options: Options  # with what a known tool's header adds to them
    members: list[Member]
    meaning: Meaning
    keys: Keys  # for every table that is read, beginning with the one whose rows lead
    is_joined: bool  # by the keys, and not by position
    keys_must_differ: bool
    may_lack_rows: bool
    truths: list[Place]  # every copy is read, since they must agree
    weights: Place | None
    groups: Place | None
    context: dict[str, list[list[Place]]]  # for each kind and each of its columns, every copy
    copies: list[list[Place]]  # columns that are passed over because every file has the same
    rivals: list[Reading]  # if the outputs were found by elimination, each choice of them
    like: Place | None  # the columns to fill in the file to imitate
    renamed: dict[str, str]  # members that the model knows under another name
    truth_file: "TruthFile | None" = None  # for forecasts, in place of `truths`

    def __str__(self) -> str:
        def titles(places: Iterable[Place]) -> str:
            return shown((title for place in places for title in place.titles), 8)

        first = self.members[0]
        outputs = titles(Place(member.table, member.columns) for member in self.members)
        if first.is_array and not first.table.has_header:
            outputs = f"arrays shaped {('rows', *first.shape)}".replace("'", "")
        key = titles(Place(*item) for item in self.keys.items())
        roles = [
            f"{noun} {titles(filter(None, places))}"
            for noun, places in (
                ("The truth is", self.truths),
                ("Row weights are", [self.weights]),
                ("Groups are", [self.groups]),
            )
            if any(places)
        ]
        if self.truth_file:
            roles.append(str(self.truth_file))
        roles += [f"{CONTEXT_NOUNS[x]} {shown(y)}" for x, y in self.options.context.items()]
        if not self.is_joined and len(self.keys) > 1:
            roles.append("Rows are matched by position")
        elif key:
            roles.append(f"Rows are {'matched' if self.is_joined else 'named'} by {key}")
        if self.renamed:
            pairs = [f"{given} is {own}" for given, own in self.renamed.items()]
            roles.append("In the model, " + ", ".join(pairs[:3]) + ", and so on" * (len(pairs) > 3))
        whose = f"{len(self.members)} member{'s' * (len(self.members) > 1)}"
        subject = "Votes" if self.meaning.form == "votes" else "Predictions"
        return ". ".join([f"{subject} of {whose} are in {outputs}", *roles]) + "."


def sums_to_one(values: Floats) -> bool:
    """Rows with a gap and rows of zeros aside."""
    sums = values.sum(axis=1)
    has_rows = values.shape[1] > 1 and np.any(sums > 0)
    return bool(has_rows and not is_off_one(sums, values.shape[1]).any() and is_unit(values))


def is_off_one(sums: Floats, n_classes: int) -> NDArray[np.bool_]:
    return np.where(sums == 0, False, np.abs(sums - 1) > sum_tolerance(n_classes))


def is_unit(values: Floats) -> bool:
    return not np.isnan(values).all() and not (np.abs(values - 0.5) > 0.5001).any()
