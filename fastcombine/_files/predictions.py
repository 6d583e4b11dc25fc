"""The public reader of prediction files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from .._inputs.faults import BadValueError
from .._inputs.parameters import check_choice
from .._inputs.problem import TASKS
from .._inputs.source import Stream
from .._methods.model import Model
from .formats import open_table
from .join import Cursor, Join
from .names import FileError, name_members
from .plan import Plan
from .spool import Spool, Ticket
from .table import FileTable


class FileBatch(NamedTuple):
    """Some rows of `PredictionFiles`, as polars objects."""

    ids: Any
    """A series under the id column's own name, or None."""
    P: dict[str, Any]
    """For each member, a series or a frame with one column for each class."""
    y: Any
    """A series, or None."""


class PredictionFiles(Stream):
    """Members' outputs in CSV, gzipped CSV, Parquet or .npy files, read a batch at a time.

    Pass it wherever `P` is taken, without `y`. It needs the ``cli`` extra.

    Parameters
    ----------
    files : path, list of paths, or mapping of name to path
        One file for each member, or one wide table. A member is named by its file's stem, by its
        folder where stems are equal, or as ``"NAME=path"``.
    id : str or list of str, optional
        The column that joins the rows; with several names, each file uses the first that it has.
        By default, a column that plainly names the rows, or else their position.
    target : str, optional
        The column of the truth.
    truth : path, optional
        A file that holds the truth, if the members' files do not.
    columns : list of str, optional
        The columns of predictions, where they cannot be told from the others.
    task : {"classification", "regression"}, optional
    classes : list, optional
        All the labels, in the order of unnamed columns.
    model : estimator, optional
        Read the files as this fitted model's members. Any `target` is then passed over.
    header : bool, optional
        Whether CSV files have a header, where that is ambiguous.
    decimal : {".", ","}, optional
        The decimal mark in CSV files, where that is ambiguous.

    Attributes
    ----------
    members : list of str
    task : str
    classes : ndarray or None
    """

    def __init__(
        self,
        files: Any,
        *,
        id: str | Sequence[str] | None = None,
        target: str | None = None,
        truth: str | os.PathLike[str] | None = None,
        columns: Sequence[str] | None = None,
        task: str | None = None,
        classes: Any = None,
        model: Any = None,
        header: bool | None = None,
        decimal: str | None = None,
    ) -> None:
        check_choice("task", task, None, *TASKS[:2])
        check_choice("decimal", decimal, None, ".", ",")
        paths = name_members(files)
        if not paths:
            raise ValueError("No prediction files were given.")
        if truth and Path(truth).resolve() in {path.resolve() for path in paths.values()}:
            raise FileError(truth, "this is both the truth and a member. Give it only once.")
        id_names, targets = (
            [id] if isinstance(id, str) else list(id or ()),
            [target] if target else [],
        )
        tables = {
            name: open_table(path, header, decimal, id_names + targets)
            for name, path in paths.items()
        }
        truth_table = (
            open_table(Path(truth), header, decimal, id_names + targets) if truth else None
        )
        if model is not None and not isinstance(model, Model):
            from .._estimators.base import model_of

            model = model_of(model)
        self._stamps = {x.path: stamp_of(x.path) for x in (*tables.values(), truth_table) if x}
        plan = Plan(tables, truth_table, id_names, targets, columns, task, classes, model)
        self._readings, self._truths = plan.readings, plan.truths
        self._members, self._meaning = plan.members, plan.meaning
        self.members = [member.name for member in self._members]
        self.classes = self._meaning.classes
        self.task = "regression" if self.classes is None else "classification"
        self.n_rows = self._readings[0].table.n_rows
        self._join = Join(self._readings, ids_must_differ=bool(id_names))
        self._n_passes = 0
        self._spool: tuple[Spool, list[list[Ticket]]] | None = None

    def batches(self) -> Iterator[FileBatch]:
        """Yield the rows in the first file's order, with their ids."""
        n_rows = 0
        for frames in self._frames():
            n_rows += frames[0].height
            yield self._as_batch(frames)
        self.n_rows = n_rows

    def read(self) -> FileBatch:
        """Return all the rows at once."""
        return self._as_batch([pl.concat(parts) for parts in zip(*self._frames(), strict=True)])

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return ((batch.P, batch.y) for batch in self.batches())

    def first_batch(self) -> tuple[Any, Any]:
        self._refuse_changes()
        # Only the shapes and types of these rows matter, so they need not be joined.
        frames = [Cursor(reading.frames(256)).take(256) for reading in self._readings]
        n_rows = min(frame.height for frame in frames)
        batch = self._as_batch([frame.head(n_rows) for frame in frames], n_truths=1)
        return batch.P, batch.y

    def _frames(self) -> Iterator[list[pl.DataFrame]]:
        """A third pass shows a method that needs many: the later ones read a parsed copy."""
        self._n_passes += 1
        if self._spool is not None:
            spool, tickets = self._spool
            yield from ([spool.get(ticket) for ticket in batch] for batch in tickets)
        elif self._n_passes < 3:
            yield from self._joined()
        else:
            spool, tickets = Spool(), []
            for frames in self._joined():
                tickets.append([spool.put(frame) for frame in frames])
                yield frames
            self._spool = spool, tickets

    def _joined(self) -> Iterator[list[pl.DataFrame]]:
        self._refuse_changes()
        for frames in self._join:
            self._refuse_changes()
            yield frames
        self._refuse_changes()

    def _refuse_changes(self) -> None:
        for path, stamp in self._stamps.items():
            if not path.exists() or stamp_of(path) != stamp:
                raise FileError(path, "the file has changed since it was opened. Open it again.")

    def _as_batch(self, frames: list[pl.DataFrame], n_truths: int | None = None) -> FileBatch:
        by_table = dict(zip((reading.table for reading in self._readings), frames, strict=True))
        outputs = {m.name: self._meaning.outputs(m, by_table[m.table]) for m in self._members}
        first, ids = self._readings[0], None
        if first.id is not None:
            ids = first.ids(frames[0]).alias(
                first.table.names[first.id] if first.table.has_header else "id"
            )
        cells = [
            (reading.table, by_table[reading.table][str(at)])
            for reading, at in self._truths[:n_truths]
        ]
        return FileBatch(ids, outputs, self._truth(cells) if cells else None)

    def _truth(self, copies: list[tuple[FileTable, pl.Series]]) -> pl.Series:
        (table, cells), *others = copies
        y = cells if self.classes is None else self._meaning.labels(table, cells)
        for other, copy in others:
            if copy.equals(cells):
                continue
            if self.classes is None:
                differs = pl.Series(
                    ~np.isclose(copy.to_numpy(), y.to_numpy(), 1e-4, 0, equal_nan=True)
                )
            else:
                differs = self._meaning.labels(other, copy).ne_missing(y)
            for row in differs.arg_true().head(1):
                raise FileError(
                    other.path,
                    f"its truth is {copy[row]!r} in a row where {table.path} has {cells[row]!r}. "
                    "If this column holds predictions, give the truth in a file with --truth.",
                )
        return y

    def _locate(self, error: BadValueError, member: str | None, first_row: int = 0) -> FileError:
        """Restate an error about a row and a member as one about a file and an id."""
        first, row = self._readings[0], first_row + error.row
        place = f"in data row {row + 1}" if first.id is None else f"at the id {first.id_at(row)!r}"
        if member is not None:
            table = self._members[self.members.index(member)].table
            return FileError(table.path, f"{place}, member {member!r}: {error.fault}")
        if error.subject == "y":
            return FileError(self._truths[0][0].table.path, f"{place}, the truth: {error.fault}")
        return FileError(first.table.path, f"{place}, {error.fault}")


def stamp_of(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ino
