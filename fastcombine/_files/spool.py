"""Frames kept on disk, in a file that has no name and so cannot be left behind."""

import io
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence

import polars as pl

from .table import FileTable

Ticket = tuple[int, int]


class Spool:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self.lock = threading.Lock()
        weakref.finalize(self, self.file.close)

    def put(self, frame: pl.DataFrame) -> Ticket:
        content = frame.write_ipc_stream(None).getbuffer()
        with self.lock:
            return self.file.seek(0, io.SEEK_END), self.file.write(content)

    def get(self, ticket: Ticket) -> pl.DataFrame:
        with self.lock:
            self.file.seek(ticket[0])
            content = self.file.read(ticket[1])
        return pl.read_ipc_stream(content)


class SpooledTable(FileTable):
    """Rows gathered on disk, under some of another table's columns."""

    is_one_file = False

    def __init__(self, path: object, like: FileTable, columns: Sequence[int], spool: Spool) -> None:
        super().__init__(path, list(like.titles(columns)), like.has_header)
        self.shapes = {at: like.shapes[x] for at, x in enumerate(columns) if x in like.shapes}
        self.ids = {at for at, x in enumerate(columns) if x in like.ids}
        self.opaque = {at for at, x in enumerate(columns) if x in like.opaque}
        self.like, self.columns, self.spool, self.n_rows = like, columns, spool, 0
        self.tickets: list[Ticket] = []

    def append(self, rows: pl.DataFrame) -> None:
        self.tickets.append(
            self.spool.put(rows.rename({x: str(at) for at, x in enumerate(rows.columns)}))
        )
        self.n_rows = (self.n_rows or 0) + rows.height

    def decimal_mark(self, numbers: list[int]) -> str:
        return self.like.decimal_mark([self.columns[at] for at in numbers])

    def _frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        return map(self.spool.get, self.tickets)
