"""Opens a file by its suffix, a folder as its files stacked, and a long table as its members."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from .array_table import NpyTable, NpzTable
from .csv_table import CsvTable
from .faults import FileError, explained
from .members import files_in
from .names import is_counter_name, shown
from .options import Options
from .spool import Spool, SpooledTable
from .table import FileTable

MAX_MEMBERS = 10_000


def open_table(path: Path, options: Options) -> FileTable:
    if path.is_dir():
        return Stack(path, {file: open_table(file, options) for file in files_in(path)})
    with explained(path):
        if path.exists() and not path.is_file():
            raise FileError(path, "this is not a regular file.")
        if path.suffix.lower() in (".parquet", ".pq"):
            from .parquet_table import ParquetTable  # pyarrow is slow to import

            return ParquetTable(path)
        if path.suffix.lower() == ".npy":
            return NpyTable(path)
        if path.suffix.lower() == ".npz":
            return NpzTable(path, options.ignore)
        return CsvTable(path, options.header, options.decimal, options.column_names)


class Stack(FileTable):
    """Files with the same columns, one after another. A folder named `year=2024` adds a column."""

    is_one_file = False

    def __init__(self, path: object, parts: dict[Path, FileTable]) -> None:
        self.parts = list(parts.values())
        self.constants = [
            {name: x for name, x in partitions(file, path).items() if part.find(name) is None}
            for file, part in parts.items()
        ]
        first, headers = self.parts[0], [[*x.names, *y] for x, y in self.each_part()]
        for part, header in zip(self.parts, headers, strict=True):
            odd = [name for name in {*header} ^ {*headers[0]} if not is_counter_name(name)]
            if odd or list(part.shapes.values()) != list(first.shapes.values()):
                raise FileError(
                    part.path,
                    f"it cannot be stacked under {first.path}, since they differ in "
                    f"{shown(sorted(odd)) or 'shape'}. Name the files, and not their folder.",
                )
        names = [name for name in headers[0] if all(name in header for header in headers)]
        super().__init__(first.path if len(parts) == 1 else path, names, first.has_header)
        self.shapes = {names.index(first.names[at]): shape for at, shape in first.shapes.items()}
        self.ids |= {names.index(first.names[at]) for at in first.ids}
        self.opaque = {names.index(first.names[at]) for at in first.opaque}
        if None not in (counts := [part.n_rows for part in self.parts]):
            self.n_rows = sum(filter(None, counts))

    def decimal_mark(self, numbers: list[int]) -> str:
        first = self.parts[0]
        return first.decimal_mark(
            [x for x in map(first.find, self.titles(numbers)) if x is not None]
        )

    def each_part(self) -> Iterator[tuple[FileTable, dict[str, str]]]:
        return zip(self.parts, self.constants, strict=True)

    def _frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        for part, constants in self.each_part():
            stored = {at: part.find(self.names[at]) for at in texts + numbers}
            own = {at: place for at, place in stored.items() if place is not None}
            own_numbers = [own[at] for at in numbers if at in own]
            own_texts = [own[at] for at in texts if at in own] or [0] * (not own_numbers)
            for frame in part.frames(own_texts, own_numbers, n_rows) if part.n_rows != 0 else ():
                yield frame.select(
                    pl.col(str(own[at])).alias(str(at))
                    if at in own
                    else pl.repeat(constants[self.names[at]], frame.height).alias(str(at))
                    for at in stored
                )


def partitions(file: Path, folder: object) -> dict[str, str]:
    below = file.relative_to(folder).parts[:-1] if isinstance(folder, Path) else ()
    pairs = (name.partition("=") for name in below)
    return {unquote(name): unquote(value) for name, equals, value in pairs if equals}


def split_long(table: FileTable, name: str) -> dict[str, FileTable]:
    """Deal a long table's rows out to the members that one of its columns names."""
    column = table.require(name)
    others = [at for at in range(len(table.names)) if at != column]
    members: dict[str, SpooledTable] = {}
    spool = Spool()
    for frame in table.scan([column, *others]):
        frame = frame.with_columns(frame[str(column)].cast(pl.String).str.strip_chars())
        if frame[str(column)].n_unique() > MAX_MEMBERS or len(members) > MAX_MEMBERS:
            raise FileError(table.path, f"column {name!r} names more than {MAX_MEMBERS:,} members.")
        for (member,), rows in frame.partition_by(str(column), as_dict=True).items():
            if not member:
                raise FileError(table.path, f"a row has no member in column {name!r}.")
            if member not in members:
                members[member] = SpooledTable(f"{table.path} ({member})", table, others, spool)
            members[member].append(rows.drop(str(column)))
    return dict(members)
