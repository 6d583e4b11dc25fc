"""The members' files as a stream of rows that can be read again and again."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._inputs.faults import BadValueError
from .._inputs.source import Part, Stream
from .advice import advised
from .arrange import arrange
from .faults import FileError, UnclearError
from .files import Files
from .members import files_in, name_members
from .options import Options
from .reader import FileRows, RowReader

MAX_TRIAL_BYTES = 2**27  # advice on larger files is tried on their layout, and not on every row


class FileStream(Stream):
    def __init__(self, files: Any, options: Options) -> None:
        paths, options = name_members(files), options.for_model()
        if not paths:
            raise ValueError("No prediction files were given.")
        if options.truth and options.truth.resolve() in map(Path.resolve, paths.values()):
            raise FileError(
                options.truth, "this is both the truth and a member. Give it only once."
            )
        given = filter(None, [*paths.values(), options.truth, options.like])
        self._stamps = {file: stamp_of(file) for path in given for file in files_in(path)}
        self._files, self._options = Files(paths), options
        with self._advising():
            self.layout = self._files.settle(options)
        self._reader, meaning = RowReader(self.layout), self.layout.meaning
        self.members = [member.name for member in self.layout.members]
        self.task, self.classes, self.inputs = meaning.task, meaning.classes, meaning.inputs
        self.n_rows, self.levels = self._reader.sides[0].table.n_rows, meaning.levels
        self.remarks: list[str] = []
        self._arranged: FileRows | None = None
        if self.layout.options.is_arranged:
            (rows,) = self.rows(all_at_once=True)
            self._arranged, self.levels, self.remarks = arrange(rows, self.layout)
            self.n_rows = self._arranged.n_rows

    @contextlib.contextmanager
    def _advising(self) -> Iterator[None]:
        try:
            yield
        except UnclearError as doubt:
            raise advised(doubt, self._options, self._try) from None

    def _try(self, options: Options) -> None:
        layout = self._files.settle(options)
        if sum(stamp[0] for stamp in self._stamps.values() if stamp) <= MAX_TRIAL_BYTES:
            for _ in RowReader(layout).rows():
                pass

    def rows(self, all_at_once: bool = False) -> Iterator[FileRows]:
        if self._arranged is not None:
            yield self._arranged
            return
        self._refuse_changes()
        with self._advising():
            for rows in self._reader.rows(all_at_once):
                self._refuse_changes()
                yield rows
        self._refuse_changes()
        self.n_rows = self._reader.n_rows

    def parts(self) -> Iterator[Part]:
        return (rows.part for rows in self.rows())

    def first_part(self) -> Part:
        if self._arranged is not None:
            return self._arranged.part
        self._refuse_changes()
        with self._advising():
            return self._reader.unjoined_rows().part

    def groups(self) -> Any:
        if self.layout.groups is None:
            return None
        return np.concatenate([np.asarray(rows.groups) for rows in self.rows()])

    def _refuse_changes(self) -> None:
        for path, stamp in self._stamps.items():
            if stamp_of(path) != stamp:
                raise FileError(path, "the file has changed since it was opened. Open it again.")

    def locate(self, error: BadValueError, member: str | None, first_row: int = 0) -> FileError:
        """Restate an error about a row and a member as one about a file and an id."""
        layout, row = self.layout, first_row + error.row
        if self._arranged is None:
            place = self._reader.describe_row(row)
        else:
            place = f"at {self._arranged.describe(row)}"
        if member in self.members:
            table = layout.members[self.members.index(member)].table
            return FileError(table.path, f"{place}, member {member!r}: {error.fault}")
        if error.subject == "y" and layout.truths:
            return FileError(layout.truths[0].table.path, f"{place}, the truth: {error.fault}")
        if error.subject == "sample_weight" and layout.weights:
            return FileError(layout.weights.table.path, f"{place}, the weight: {error.fault}")
        return FileError(layout.members[0].table.path, f"{place}, {error.fault}")


def stamp_of(path: Path) -> tuple[int, ...] | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ino
