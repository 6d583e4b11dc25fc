"""Frames kept on disk, in a file that has no name and so cannot be left behind."""

import io
import tempfile
import threading
import weakref

import polars as pl

Ticket = tuple[int, int]


class Spool:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self.lock = threading.Lock()
        weakref.finalize(self, self.file.close)

    def put(self, frame: pl.DataFrame) -> Ticket:
        content = frame.write_ipc(None).getbuffer()
        with self.lock:
            return self.file.seek(0, io.SEEK_END), self.file.write(content)

    def get(self, ticket: Ticket) -> pl.DataFrame:
        with self.lock:
            self.file.seek(ticket[0])
            content = self.file.read(ticket[1])
        return pl.read_ipc(content)
