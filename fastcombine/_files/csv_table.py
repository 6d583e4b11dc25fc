"""A CSV file, perhaps gzipped, as a table."""

import csv
import gzip
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import polars as pl

from .dialect import decimal_mark, sniff
from .names import FileError
from .table import NOT_TEXT, SAMPLE_ROWS, FileTable

SAMPLE_BYTES = 2**18


class CsvTable(FileTable):
    def __init__(
        self, path: Path, header: bool | None, decimal: str | None, wanted: list[str]
    ) -> None:
        self.path, self.decimal = path, decimal
        with io.TextIOWrapper(self.open(), "utf-8", newline="") as text:
            lines = text.readlines(SAMPLE_BYTES)
            lines += itertools.islice(text, max(0, 64 - len(lines)))  # for very wide tables
        if any("\0" in line for line in lines[:2]):
            raise FileError(path, NOT_TEXT)
        self.line_end = "\r" if lines and lines[0].endswith("\r") else "\n"
        self.row_bytes = sum(map(len, lines)) // max(len(lines), 1) + 1
        unmarked = [line.lstrip("\ufeff") for line in lines[: SAMPLE_ROWS + 50]]
        self.dialect = sniff(path, unmarked, header, wanted)
        self.start = len("".join(lines[: self.dialect.n_lines_before]).encode())
        columns = enumerate(zip(*self.dialect.rows, strict=True))
        super().__init__(path, self.dialect.names, pl.DataFrame({str(at): x for at, x in columns}))

    def open(self) -> IO[bytes]:
        opener: Any = gzip.open if self.path.suffix.lower() == ".gz" else open
        file: IO[bytes] = opener(self.path, "rb")
        return file

    def chunks(self, size: int) -> Iterator[bytes]:
        """Whole rows at a time: a chunk does not end inside quotes."""
        with self.open() as file:
            file.seek(self.start)
            while chunk := file.read(size):
                chunk += file.readline()
                n_quotes, rest = chunk.count(b'"') if b'"' in chunk else 0, [chunk]
                while n_quotes % 2 and (line := file.readline()):
                    rest.append(line)
                    n_quotes += line.count(b'"')
                yield b"".join(rest)

    def _frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        cells = (cell for at in numbers[:20] for cell in self.texts(at))
        mark = self.decimal or decimal_mark(self.path, self.dialect.separator, list(cells))
        n_before = 0
        for chunk in self.chunks(n_rows * self.row_bytes):
            frame = self.parse_plain(chunk, numbers, mark)
            if frame is None:
                frame = self.with_numbers(
                    self.parse_carefully(chunk, n_before), numbers, mark, n_before
                )
            frame = frame.select(map(str, texts + numbers))
            n_before += frame.height
            yield frame

    def parse_plain(self, chunk: bytes, numbers: list[int], mark: str) -> pl.DataFrame | None:
        """The quick way, for a chunk that has nothing unusual in it."""
        if self.dialect.is_padded:
            return None
        kinds = dict.fromkeys(range(len(self.names)), pl.String()) | dict.fromkeys(
            numbers, pl.Float64()
        )
        try:
            frame = pl.read_csv(
                chunk,
                has_header=False,
                separator=self.dialect.separator,
                eol_char=self.line_end,
                decimal_comma=mark == ",",
                schema={str(at): kind for at, kind in kinds.items()},
            )
        except pl.exceptions.PolarsError:
            return None
        # A blank or short row lacks its last cell.
        last = max(at for at in range(len(self.names)) if self.texts(at) or at == 0)
        return None if frame.to_series(last).has_nulls() else frame

    def parse_carefully(self, chunk: bytes, n_before: int) -> pl.DataFrame:
        """Every cell as trimmed text, without the blank rows."""
        lines, width = io.StringIO(chunk.decode("utf-8-sig"), newline=""), len(self.names)
        rows: list[list[str]] = []
        for record in csv.reader(lines, delimiter=self.dialect.separator, skipinitialspace=True):
            row = [cell.strip() for cell in record]
            # pandas writes a lone missing value as "", and to skip it would shift the rows.
            if not any(row) and not len(row) == width == 1:
                continue
            if any(row[width:]) or any(self.names[len(row) :]):
                place = n_before + len(rows) + 1
                raise FileError(
                    self.path, f"data row {place} has {len(row)} fields, but the table has {width}."
                )
            rows.append((row + [""] * width)[:width])
        frame = pl.DataFrame(rows, dict.fromkeys(map(str, range(width)), pl.String), orient="row")
        return frame.select(pl.all().replace("", None))
