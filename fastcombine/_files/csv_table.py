"""A CSV file, perhaps gzipped, as a table. polars parses it, a chunk at a time."""

import codecs
import csv
import gzip
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import polars as pl

from .dialect import NUMBER, decimal_mark, sniff
from .faults import NOT_TEXT, FileError
from .names import INTEGER
from .table import FileTable

HEAD_BYTES = 2**16
SNIFFED_LINES = 200


class CsvTable(FileTable):
    def __init__(
        self, path: Path, header: bool | None, decimal: str | None, wanted: list[str]
    ) -> None:
        self.file, self.decimal = path, decimal
        with io.TextIOWrapper(self.open(), "utf-8", newline="") as text:
            lines = text.readlines(HEAD_BYTES)
            lines += itertools.islice(text, max(0, 64 - len(lines)))  # for very wide tables
        if any("\0" in line for line in lines[:2]):
            raise FileError(path, NOT_TEXT)
        self.line_end = "\r" if lines and lines[0].endswith("\r") else "\n"
        self.row_bytes = sum(map(len, lines)) // max(len(lines), 1) + 1
        unmarked = [line.lstrip("\ufeff") for line in lines[:SNIFFED_LINES]]
        self.dialect = dialect = sniff(path, unmarked, header, wanted)
        self.start = len("".join(lines[: dialect.n_lines_before]).encode())
        if not self.start and lines[0].startswith("\ufeff"):
            self.start = len(codecs.BOM_UTF8)

        columns = list(zip(*dialect.rows, strict=True))
        self.n_fields, names = len(columns), dialect.names or [""] * len(columns)
        while len(columns) > 1 and not names[len(columns) - 1] and not any(columns[-1]):
            columns.pop()  # the rows end in a separator
        if dialect.names is None:
            names = [str(at) for at in range(len(columns))]
        names = [x or f"Unnamed: {at}" * (at > 0) for at, x in enumerate(names[: len(columns)])]
        super().__init__(path, names, has_header=dialect.names is not None)
        # Where no column can be an id, an empty row is a row of missing values.
        self.keeps_empty_rows = len(columns) == 1 or all(
            any(NUMBER.fullmatch(x) and not INTEGER.fullmatch(x) for x in cells)
            for cells in columns
        )

    def open(self) -> IO[bytes]:
        opener: Any = gzip.open if self.file.suffix.lower() == ".gz" else open
        file: IO[bytes] = opener(self.file, "rb")
        return file

    def decimal_mark(self, numbers: list[int]) -> str:
        cells = [row[at] for row in self.dialect.rows for at in numbers[:8]]
        return self.decimal or decimal_mark(self.path, self.dialect.separator, cells)

    def chunks(self, size: int) -> Iterator[bytes]:
        """Whole rows under a header of positions, without the empty rows that end the file."""
        separator = self.dialect.separator
        header = (separator.join(map(str, range(self.n_fields))) + self.line_end).encode()
        padding = f"{separator} \r\n".encode()
        with self.open() as file:
            file.seek(self.start)
            while block := file.read(size):
                parts, n_quotes = [header, block], block.count(b'"') if b'"' in block else 0
                while line := file.readline():
                    parts.append(line)
                    n_quotes += line.count(b'"')
                    if not n_quotes % 2 and line.strip(padding):
                        break
                chunk = b"".join(parts)
                if not line:
                    end = chunk.find(self.line_end.encode(), len(chunk.rstrip(padding)))
                    chunk = chunk if end < 0 else chunk[: end + 1]
                yield chunk

    def _frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        # Under a decimal comma polars accepts points too, so such numbers are converted later.
        is_plain = self.decimal_mark(numbers) == "." and not self.dialect.is_padded
        n_before = 0
        for chunk in self.chunks(n_rows * self.row_bytes):
            try:
                frame = self.parse(chunk, numbers if is_plain else [])
                # polars fills up blank and short rows with nulls.
                is_regular = is_plain and not frame.to_series(len(self.names) - 1).has_nulls()
            except pl.exceptions.PolarsError:
                is_regular = False
            if not is_regular:
                frame = self.parse_as_text(chunk, n_before)
            if b'"' in chunk:
                self.refuse_swallowed_rows(frame, n_before)
            n_before += frame.height
            yield frame

    def parse(self, chunk: bytes, numbers: list[int], is_ragged: bool = False) -> pl.DataFrame:
        kinds = dict.fromkeys(range(self.n_fields), pl.String()) | dict.fromkeys(
            numbers, pl.Float64()
        )
        return pl.read_csv(
            chunk,
            separator=self.dialect.separator,
            eol_char=self.line_end,
            schema={str(at): kind for at, kind in kinds.items()},
            truncate_ragged_lines=is_ragged,
        )

    def parse_as_text(self, chunk: bytes, n_before: int) -> pl.DataFrame:
        """Every cell trimmed, without the blank rows."""
        separator, line_end = self.dialect.separator.encode(), self.line_end.encode()
        n_lines = chunk.count(line_end) + (not chunk.endswith(line_end))
        is_ragged = chunk.count(separator) != n_lines * (self.n_fields - 1)
        if is_ragged:
            self.refuse_ragged_rows(chunk, n_before)
        if is_ragged and len(self.names) > 1:
            chunk = re.sub(rb"(?<=%b)[ \r\n]*%b" % (line_end, line_end), b"", chunk)
        try:
            frame = self.parse(chunk, [], is_ragged)
        except pl.exceptions.PolarsError:
            self.refuse_ragged_rows(chunk, n_before)
            raise FileError(
                self.path, f"a quotation mark after data row {n_before} is unpaired or misplaced."
            ) from None
        if any(cells.count() for cells in frame.get_columns()[len(self.names) :]):
            self.refuse_ragged_rows(chunk, n_before)
        frame = frame.select(pl.all().str.strip_chars().replace("", None))
        is_filled = pl.any_horizontal(pl.all().is_not_null())
        return frame if self.keeps_empty_rows else frame.filter(is_filled)

    def refuse_ragged_rows(self, chunk: bytes, n_before: int) -> None:
        lines, width = io.StringIO(chunk.decode(), newline=""), len(self.names)
        rows = csv.reader(lines, delimiter=self.dialect.separator)
        next(rows)
        for at, row in enumerate((x for x in rows if "".join(x).strip()), n_before + 1):
            if len(row) < width or "".join(row[width:]).strip():
                has_run_on = any(self.line_end in cell for cell in row)
                raise FileError(
                    self.path,
                    f"data row {at} has {len(row)} fields, but the table has {width}."
                    + " A quotation mark in it is unpaired." * has_run_on,
                )

    def refuse_swallowed_rows(self, frame: pl.DataFrame, n_before: int) -> None:
        """A stray quotation mark joins whole rows into one cell, as far as the next one."""
        for cells in frame.select(pl.col(pl.String)):
            n_breaks = cells.str.count_matches(self.line_end, literal=True)
            n_separators = cells.str.count_matches(self.dialect.separator, literal=True)
            holds_rows = (n_breaks > 0) & (n_separators == n_breaks * (self.n_fields - 1))
            for row in (holds_rows & ~cells.str.contains(", ", literal=True)).arg_true().head(1):
                raise FileError(
                    self.path,
                    f"a quotation mark in data row {n_before + row + 1} is unpaired, and would "
                    "swallow the rows below it.",
                )
