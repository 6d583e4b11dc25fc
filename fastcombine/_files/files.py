"""Opens the members' files and has their layout settled."""

from dataclasses import replace
from pathlib import Path

from .._inputs.problem import REGRESSION
from . import roles
from .declarations import with_declared
from .faults import FileError
from .formats import open_table, split_long
from .layout import Layout
from .options import Options
from .settle import Settling
from .table import FileTable
from .truth_file import TruthFile


class Files:
    """The members' files. Each is examined once, however many layouts are tried."""

    def __init__(self, paths: dict[str, Path]) -> None:
        self.paths = paths
        self.tables: dict[tuple[object, ...], FileTable] = {}
        self.long_tables: dict[tuple[FileTable, str], dict[str, FileTable]] = {}

    def open(self, path: Path, options: Options, use: str) -> FileTable:
        key = use, path, options.header, options.decimal, path.suffix == ".npz" and options.ignore
        if key not in self.tables:
            self.tables[key] = open_table(path, options)
        return self.tables[key]

    def split(self, tables: dict[str, FileTable], column: str) -> dict[str, FileTable]:
        members: dict[str, FileTable] = {}
        for table in tables.values():
            if (table, column) not in self.long_tables:
                self.long_tables[table, column] = split_long(table, column)
            for name in members.keys() & self.long_tables[table, column].keys():
                cause = (
                    f"another file has the member {name!r} too. To stack them, give their folder."
                )
                raise FileError(table.path, cause)
            members |= self.long_tables[table, column]
        return members

    def settle(self, options: Options) -> Layout:
        tables = {name: self.open(path, options, name) for name, path in self.paths.items()}
        options = with_declared(options, [table.names for table in tables.values()])
        if options.is_online:
            options = replace(options, nan_policy="omit", task=options.task or REGRESSION)
        if options.like and options.is_arranged:
            raise FileError(options.like, "--like cannot lay out quantiles, or rows in time order.")
        truth, like = (
            self.open(x, options, "") if x else None for x in (options.truth, options.like)
        )
        for name in options.columns:
            roles.find_anywhere(list(tables.values()), name)
        if options.member:
            tables = self.split(tables, options.member)
        if not (options.is_online and truth):
            return Settling(tables, truth, like, options).layout()
        first = next(iter(tables.values()))
        lacking = [name for name in options.context_columns if first.find(name) is None]
        own = replace(options, truth=None, target=())
        layout = Settling(tables, None, like, own, lacking).layout()
        truth_file = TruthFile.of(truth, first.titles(layout.keys[first]), lacking, options)
        return replace(layout, options=options, truth_file=truth_file)
