"""Rows under a header, wherever they are stored, and the facts about their columns."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np
import polars as pl

from .._inputs.labels import MAX_CLASSES
from .._summaries.base import Floats
from .faults import FileError, UnclearError, explained
from .names import MISSING, Matcher, is_id_name, named, shown

HEAD_ROWS = 1000
SCAN_CELLS = 2**20
TEXT, WHOLE, REAL = "text", "whole numbers", "fractions"
DRESSED_NUMBER = (
    r"^[+-]?(\d{1,3}((,\d{3})+(\.\d+)?|([.\s']\d{3})+(,\d+)?)|[$€£]\s?[\d.,]+|[\d.,]+\s?[%$€£])$"
)
TRUTH_VALUES = {"true": "1", "false": "0"}
is_total_name = named(r"(grand )?(totals?|sum|mean|average|all)\W?")


class FileTable(ABC):
    """Columns are known by position. In frames, each is named by its position as text."""

    n_rows: int | None = None
    is_one_file = True  # and so has one type for each column

    def __init__(self, path: object, names: list[str], has_header: bool = True) -> None:
        self.path, self.names, self.has_header = path, names, has_header
        for name, count in Counter(names).most_common(1):
            if count > 1:
                raise FileError(path, f"two columns are named {name!r}.")
        self.matcher = Matcher(names)
        self.ids = {at for at, name in enumerate(names) if is_id_name(name)}
        self.shapes: dict[int, tuple[int, ...]] = {}  # of the columns with an array in each row
        self.opaque: set[int] = set()  # columns of types that no prediction has
        self.head_numbers, self.labels = cache(self._head_numbers), cache(self._labels)
        self._totals = cache(self._sum_up)
        self.head_contents = cache(lambda column: contents_of(self.head[str(column)]))

    @abstractmethod
    def _frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        """Frames of about `n_rows`, with at least those columns."""

    def decimal_mark(self, numbers: list[int]) -> str:
        return "."

    def frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        """`numbers` come as floats, and `texts` as they are stored."""
        for frame in self._converted(texts, numbers, n_rows):
            if numbers:
                self._refuse_totals(frame[-1], numbers)
            yield frame

    def _converted(
        self, texts: list[int], numbers: list[int], n_rows: int
    ) -> Iterator[pl.DataFrame]:
        n_before, mark = 0, self.decimal_mark(numbers)
        with explained(self.path):
            for frame in self._frames(texts, numbers, n_rows):
                columns = [frame[str(at)] for at in texts]
                columns += [self._as_floats(frame[str(at)], mark, n_before) for at in numbers]
                n_before += frame.height
                if frame.height:
                    yield pl.DataFrame(columns)
        if not n_before:
            raise FileError(self.path, "the file has no rows.")

    def _as_floats(self, cells: pl.Series, mark: str, n_before: int) -> pl.Series:
        if isinstance(cells.dtype, pl.Array):
            is_float = cells.dtype.inner.is_float()
            return cells if is_float else cells.cast(pl.Array(pl.Float64, cells.dtype.size))
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return cells if cells.dtype.is_float() else cells.cast(pl.Float64)
        cells = cells.cast(pl.String).str.strip_chars()
        swapped = cells.str.replace_many([",", "."], [".", ","]) if mark == "," else cells
        values = swapped.cast(pl.Float64, strict=False)
        if values.null_count() > cells.null_count():
            values = swapped.str.to_lowercase().replace(TRUTH_VALUES).cast(pl.Float64, strict=False)
        for row in (values.is_null() & ~cells.fill_null("").is_in(MISSING)).arg_true().head(1):
            is_first_fraction = REAL not in self.head_contents(int(cells.name))
            raise UnclearError(
                self.path,
                f"in data row {n_before + row + 1}, column {self.names[int(cells.name)]!r} holds "
                f"{cells[row]!r}, which is not a number with the decimal mark {mark!r}. Numbers "
                "must be saved plainly, with no units or thousands separators.",
                [{"decimal": ","}] * (is_first_fraction and cells[row].count(",") == 1),
            )
        return values

    def _refuse_totals(self, last: pl.DataFrame, numbers: list[int]) -> None:
        texts = sorted((int(x.name), x.item()) for x in last if x.dtype == pl.String)
        name = texts[0][1] if texts else "no total"
        if self.shapes or (name and not is_total_name(name.strip())):
            return
        own = last.select(map(str, numbers)).to_numpy()[0]
        if any(np.isclose(own, total, 1e-3, 0).all() for total in self._totals(tuple(numbers))):
            title = repr(name) if name else "which has no id"
            raise FileError(
                self.path, f"the last row, {title}, sums up the rows above it. Delete that row."
            )

    def _sum_up(self, numbers: tuple[int, ...]) -> list[Floats]:
        """The sums and the means of all the rows but the last."""
        sums, n_rows = np.zeros(len(numbers)), -1
        for frame in self._converted([], list(numbers), self.batch_rows(numbers)):
            values = np.nan_to_num(frame.to_numpy())
            sums, n_rows = sums + values.sum(axis=0, dtype=float), n_rows + frame.height
        return [sums - values[-1], (sums - values[-1]) / n_rows] if n_rows > 1 else []

    def width(self, columns: Sequence[int]) -> int:
        return sum(math.prod(self.shapes.get(at, ())) for at in columns)

    def batch_rows(self, columns: Sequence[int]) -> int:
        return SCAN_CELLS // self.width(columns) + 1

    def scan(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        return self.frames(list(columns), [], self.batch_rows(columns) // 4 + 1)

    def find(self, name: str) -> int | None:
        return self.matcher.find(name)

    def require(self, name: str) -> int:
        if (column := self.find(name)) is None:
            there = f"it has {shown(self.names)}" if self.has_header else "it has no header"
            raise FileError(self.path, f"there is no column {name!r}; {there}.")
        return column

    def titles(self, columns: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.names[at] for at in columns)

    @cached_property
    def head(self) -> pl.DataFrame:
        """The first rows. They may propose a layout or rule one out, but cannot prove it."""
        everything = list(range(len(self.names)))
        n_rows = min(HEAD_ROWS, self.batch_rows(everything))
        return next(self.frames(everything, [], n_rows)).head(n_rows)

    def _head_numbers(self, column: int) -> Floats:
        """Shaped (rows, the column's width), with NaN for what is no number."""
        cells = self.head[str(column)]
        return leniently(flat(cells)).to_numpy().reshape(len(cells), -1)

    def contents(self, column: int) -> set[str]:
        """What a column holds in all its rows, as far as its first fraction."""
        seen = self.head_contents(column)
        return seen if REAL in seen else self._later_contents[column]

    def is_real(self, column: int) -> bool:
        return self.head_contents(column) != {TEXT} and REAL in self.contents(column)

    @cached_property
    def _later_contents(self) -> dict[int, set[str]]:
        columns = [at for at in range(len(self.names)) if REAL not in self.head_contents(at)]
        seen: dict[int, set[str]] = {at: set() for at in columns}
        for frame in self.scan(columns):
            for at in columns:
                seen[at] |= set() if REAL in seen[at] else contents_of(frame[str(at)])
        return seen

    def _labels(self, columns: tuple[int, ...]) -> set[str] | None:
        """The distinct texts in some columns; None if they are fractions, or too many."""
        if any(self.head_contents(at) - {WHOLE} == {REAL} for at in columns):
            return None
        found: set[str] = set()
        for frame in self.scan(columns):
            for cells in frame:
                found.update(flat(cells).unique().drop_nulls().cast(pl.String).str.strip_chars())
            if len(found) > MAX_CLASSES:
                return None
        contents = contents_of(pl.Series(list(found), dtype=pl.String))
        return None if contents - {WHOLE} == {REAL} else found


def flat(cells: pl.Series) -> pl.Series:
    return cells.reshape((-1,)) if isinstance(cells.dtype, pl.Array) else cells


def leniently(cells: pl.Series) -> pl.Series:
    """As floats, under either decimal mark, and null where a cell is no number."""
    if not cells.dtype.is_numeric() and cells.dtype != pl.Boolean:
        cells = cells.cast(pl.String).str.strip_chars().str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def contents_of(cells: pl.Series) -> set[str]:
    cells = flat(cells)
    values = leniently(cells)
    numbers = values.to_numpy()
    numbers = numbers[np.isfinite(numbers)]
    seen = set() if not numbers.size else {REAL} if (numbers % 1).any() else {WHOLE}
    if values.null_count() > cells.null_count():
        others = cells.filter(values.is_null()).drop_nulls().cast(pl.String).str.strip_chars()
        others = others.filter(~others.is_in(MISSING))
        # 1,234.5 and 45% cannot be read, but must not be passed over as text either.
        is_dressed = others.str.contains(DRESSED_NUMBER)
        seen |= ({REAL} if is_dressed.any() else set()) | (set() if is_dressed.all() else {TEXT})
    return seen
