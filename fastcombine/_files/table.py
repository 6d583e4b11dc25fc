"""One file as a table, with a sample to examine and frames to stream."""

import contextlib
import csv
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import polars as pl

from .._summaries.base import Floats
from .names import MISSING, FileError, Matcher

SAMPLE_ROWS = 1000
THOUSANDS = r"^[+-]?\d{1,3}((,\d{3})+\.|([.\s]\d{3})+,)\d+$"
NOT_TEXT = "this is not UTF-8 text. Save it as CSV in UTF-8, Parquet or .npy."


class FileTable(ABC):
    """Columns are known by position. In frames, each is named by its position as text."""

    n_rows: int | None = None
    index_column: int | None = None  # where pandas saved its index, if the file says
    class_axis: int | None = None  # the last extent of a three-dimensional array

    def __init__(self, path: Path, names: list[str] | None, sample: pl.DataFrame) -> None:
        self.path, self.has_header = path, names is not None
        self.names = names or [str(at) for at in range(sample.width)]
        repeated = [name for name, count in Counter(self.names).items() if name and count > 1]
        if repeated:
            raise FileError(path, f"two columns are named {repeated[0]!r}.")
        if not sample.height:
            raise FileError(path, "the file has no rows.")
        self.sample, self.matcher = sample, Matcher(self.names)
        self.texts, self.numbers = cache(self._texts), cache(self._numbers)

    def _texts(self, column: int) -> list[str]:
        """A column of the sample, without its empty cells."""
        series = self.sample.to_series(column)
        if series.dtype.is_nested() or series.dtype == pl.Binary:
            return []
        return [text for text in series.cast(pl.String).to_list() if text]

    def _numbers(self, column: int) -> Floats | None:
        """A column of the sample, with NaN where it is missing; None unless it is numbers."""
        series = self.sample.to_series(column)
        if series.dtype.is_numeric():
            return series.cast(pl.Float64).to_numpy()
        if series.dtype != pl.String:
            return None
        # A stand-in, so that 1,234.5 is refused when it is read, and not passed over as text.
        series = series.str.replace(THOUSANDS, "1000.5")
        values = series.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        n_given = (~series.fill_null("").is_in(MISSING)).sum()
        return values.to_numpy() if 2 * values.count() > n_given or not n_given else None

    def frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        """About `n_rows` at a time. `numbers` come as floats, and `texts` as they are stored."""
        with explained(self.path):
            yield from self._frames(texts, numbers, n_rows)

    @abstractmethod
    def _frames(
        self, texts: list[int], numbers: list[int], n_rows: int
    ) -> Iterator[pl.DataFrame]: ...

    def with_numbers(
        self, frame: pl.DataFrame, numbers: list[int], mark: str, n_before: int
    ) -> pl.DataFrame:
        """Convert columns to floats, naming the first cell that is no number."""
        for column in numbers:
            series = frame[str(column)]
            if series.dtype.is_float():
                continue
            if series.dtype != pl.String:
                frame = frame.with_columns(series.cast(pl.Float64))
                continue
            series = series.str.strip_chars()
            swapped = series.str.replace_many([",", "."], [".", ","]) if mark == "," else series
            values = swapped.cast(pl.Float64, strict=False)
            for row in (values.is_null() & ~series.fill_null("").is_in(MISSING)).arg_true().head(1):
                raise FileError(
                    self.path,
                    f"in data row {n_before + row + 1}, column {self.names[column]!r} holds "
                    f"{series[row]!r}, which is not a number with the decimal mark {mark!r}.",
                )
            frame = frame.with_columns(values)
        return frame


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    """Name the file in whatever its library raises."""
    try:
        yield
    except FileError:
        raise
    except UnicodeDecodeError:
        raise FileError(path, NOT_TEXT) from None
    except (
        OSError,
        EOFError,
        ValueError,
        zlib.error,
        csv.Error,
        pl.exceptions.PolarsError,
    ) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        raise FileError(path, f"cannot be read: {cause}") from None
