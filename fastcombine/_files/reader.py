"""Reads the members' files by their layout, a batch at a time."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .._inputs.source import Part
from .advice import other_joins
from .context import context_of
from .faults import FileError, MissingKeyError, RepeatedKeyError, UnclearError
from .join import Cursor, Join, Side, stacked
from .keys import describe_key, united_keys
from .layout import Layout, Place, is_off_one
from .names import shown
from .spool import Spool, Ticket
from .table import FileTable
from .values import first_difference, outputs_of, truth_of

Frames = dict[FileTable, pl.DataFrame]
ROUNDING = 1e-4  # how far two copies of a number may differ


class FileRows(NamedTuple):
    """`lead` has the key's columns, or all but the predictions' in a file that is imitated."""

    lead: dict[str, pl.Series]
    P: dict[str, Any]
    y: Any
    weights: pl.Series | None
    groups: pl.Series | None
    context: dict[str, Any]
    carried: dict[str, pl.Series]  # all of a table that the output extends

    @property
    def part(self) -> Part:
        return Part(self.P, self.y, self.weights, self.context)

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.P.values())))

    def take(self, rows: NDArray[Any]) -> "FileRows":
        def taken(field: Any) -> Any:
            if isinstance(field, dict):
                return {name: column[rows] for name, column in field.items()}
            return None if field is None else field[rows]

        return FileRows(*map(taken, self))

    def describe(self, row: int) -> str:
        key = pl.DataFrame([cells[row : row + 1] for cells in self.lead.values()])
        return describe_key(key) if self.lead else f"row {row + 1} in the order of time"


class RowReader:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.sides = layout, sides_of(layout)
        self.n_rows: int | None = None
        self._join = Join(self.sides, layout.keys_must_differ)
        self._n_passes = 0
        self._spool: tuple[Spool, list[list[Ticket]]] | None = None

    def rows(self, all_at_once: bool = False) -> Iterator[FileRows]:
        batches, n_rows = self._frames(), 0
        try:
            if all_at_once:
                batches = iter([[stacked(list(parts)) for parts in zip(*batches, strict=True)]])
            for batch in batches:
                frames = {side.table: frame for side, frame in zip(self.sides, batch, strict=True)}
                self._check_copies(frames, n_rows)
                rows = self._as_rows(frames)
                if self.layout.meaning.is_presumed:
                    self._check_sums(rows.P, n_rows)
                n_rows += batch[0].height
                yield rows
        except (MissingKeyError, RepeatedKeyError) as fault:
            raise UnclearError(fault.path, fault.cause, other_joins(fault, self.layout)) from None
        self.n_rows = n_rows

    def unjoined_rows(self) -> FileRows:
        """A few rows, for their shapes and types alone."""
        n_rows = min(self._join.batch_rows, 256)
        heads = {side.table: Cursor(side.frames(n_rows)).take(n_rows) for side in self.sides}
        n_rows = min(frame.height for frame in heads.values())
        return self._as_rows({table: frame.head(n_rows) for table, frame in heads.items()})

    def _frames(self) -> Iterator[list[pl.DataFrame]]:
        """A third pass shows a method that needs many: the later ones read a parsed copy."""
        self._n_passes += 1
        if self._spool is not None:
            spool, tickets = self._spool
            yield from ([spool.get(ticket) for ticket in batch] for batch in tickets)
        elif self._n_passes < 3:
            yield from self._join
        else:
            spool, tickets = Spool(), []
            for frames in self._join:
                tickets.append([spool.put(frame) for frame in frames])
                yield frames
            self._spool = spool, tickets

    def _check_sums(self, outputs: dict[str, Any], n_before: int) -> None:
        for member in self.layout.members:
            own = outputs[member.name]
            sums = own.sum_horizontal(ignore_nulls=False).to_numpy()
            for row in np.flatnonzero(is_off_one(sums, own.width))[:1]:
                raise UnclearError(
                    member.table.path,
                    f"{self.describe_row(n_before + row)}, the outputs sum to {sums[row]:.4g}. "
                    "They were taken for class probabilities, since earlier rows sum to 1.",
                    [{"task": "regression"}, {"task": "classification"}],
                )

    def _check_copies(self, frames: Frames, n_before: int) -> None:
        layout = self.layout
        for first, *others in filter(None, [layout.truths, *layout.copies]):
            for other in others:
                self._check_copy(first, other, frames, n_before)

    def _check_copy(self, first: Place, other: Place, frames: Frames, n_before: int) -> None:
        tolerance = 0 if first.columns == self.layout.keys[first.table] else ROUNDING
        for own, theirs in zip(first.columns, other.columns, strict=True):
            ours, copy = frames[first.table][str(own)], frames[other.table][str(theirs)]
            if (row := first_difference(ours, copy, tolerance)) is not None:
                cause = (
                    f"{self.describe_row(n_before + row)}, its {other.table.names[theirs]!r} is "
                    f"{copy[row]!r}, where {first.table.path} has {ours[row]!r}."
                )
                raise self._disagreement(other, cause)

    def _disagreement(self, place: Place, cause: str) -> FileError:
        layout = self.layout
        if not layout.is_joined:
            cause += " Rows are matched by position, since not every file has an id."
        if place in layout.truths:
            cure = " If this column holds predictions, give the truth in a file with --truth."
            return FileError(place.table.path, cause + cure)
        if place.columns == layout.keys[place.table] or not layout.rivals:
            return FileError(place.table.path, cause)
        cause += f" So {shown(place.titles)} may hold predictions."
        readings = layout.rivals if layout.is_joined else layout.rivals[1:]
        return UnclearError(place.table.path, cause, readings)

    def _as_rows(self, frames: Frames) -> FileRows:
        layout, lead = self.layout, self.sides[0]
        outputs = {m.name: outputs_of(m, layout.meaning, frames[m.table]) for m in layout.members}
        columns = lead.key or layout.keys.get(lead.table, ())
        if layout.like:
            columns = tuple(x for x in range(len(lead.table.names)) if x not in layout.like.columns)
        names = lead.table.titles(columns)
        if not lead.table.has_header and len(names) == 1:
            names = ("id",)
        y = weights = groups = None
        if layout.truths:
            y = truth_of(layout.truths[0], layout.meaning, completed(layout.truths, frames))
        if place := layout.weights:
            weights = frames[place.table][str(place.columns[0])]
        if place := layout.groups:
            groups = frames[place.table][str(place.columns[0])].cast(pl.String).fill_null("")
        ids = {
            x: frames[lead.table][str(at)].alias(x) for x, at in zip(names, columns, strict=True)
        }
        context = {
            name: context_of(
                name,
                [completed(copies, frames)[str(copies[0].columns[0])] for copies in places],
                places[0][0].table.path,
            )
            for name, places in layout.context.items()
        }
        carried = {}
        if extends_table(layout):
            own = frames[lead.table]
            carried = {x: own[str(at)].alias(x) for at, x in enumerate(lead.table.names)}
        return FileRows(ids, outputs, y, weights, groups, context, carried)

    def describe_row(self, row: int) -> str:
        first = self.sides[0]
        return f"at {first.describe_row(row)}" if first.key else f"in data row {row + 1}"


def extends_table(layout: Layout) -> bool:
    return layout.options.extends_table and len(layout.keys) == 1


def sides_of(layout: Layout) -> list[Side]:
    is_keyed = layout.is_joined or len(layout.keys) == 1
    sides = {x: Side(x, key if is_keyed else (), list(key)) for x, key in layout.keys.items()}
    has_votes, has_classes = layout.meaning.form == "votes", layout.meaning.classes is not None
    for member in layout.members:
        side = sides[member.table]
        (side.texts if has_votes else side.numbers).extend(member.columns)
        side.may_lack, side.may_exceed = layout.may_lack_rows, layout.like is not None
    for table, columns in layout.truths:
        (sides[table].texts if has_classes else sides[table].numbers).extend(columns)
    copies = chain(*layout.copies, *chain(*layout.context.values()))
    for table, columns in filter(None, [layout.groups, *copies]):
        sides[table].texts.extend(columns)
    for side in sides.values() if extends_table(layout) else ():
        side.texts.extend(range(len(side.table.names)))
    if layout.weights:
        sides[layout.weights.table].numbers.extend(layout.weights.columns)
    if layout.like:
        sides[layout.like.table].texts.extend(range(len(layout.like.table.names)))
    elif layout.may_lack_rows:
        united = united_keys({m.table: layout.keys[m.table] for m in layout.members})
        return [Side(united, tuple(range(len(united.names)))), *sides.values()]
    return list(sides.values())


def completed(copies: list[Place], frames: Frames) -> pl.DataFrame:
    """The first copy's frame, with any row that its file lacks taken from another."""
    frame = frames[copies[0].table]
    for position, at in enumerate(copies[0].columns):
        for table, columns in copies[1:] if frame[str(at)].has_nulls() else ():
            other = frames[table][str(columns[position])].cast(frame[str(at)].dtype, strict=False)
            frame = frame.with_columns(frame[str(at)].fill_null(other))
    return frame
