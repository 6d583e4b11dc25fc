"""What can be wrong with a file."""

import contextlib
import csv
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from tokenize import TokenError
from typing import Any

import polars as pl

NOT_TEXT = "this is not UTF-8 text. Save it as CSV in UTF-8, Parquet, .npy or .npz."
LIBRARY_ERRORS = (
    *(OSError, EOFError, ValueError, NotImplementedError, TokenError),
    *(zlib.error, zipfile.BadZipFile, csv.Error, pl.exceptions.PolarsError),
)

Reading = dict[str, Any]  # the options that select one way to read the files


class FileError(ValueError):
    def __init__(self, path: object, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class UnclearError(FileError):
    """Options would settle it. The readings are tried before any is offered."""

    def __init__(self, path: object, cause: str, readings: Iterable[Reading]) -> None:
        super().__init__(path, cause)
        self.readings = list(readings)


class RepeatedKeyError(FileError):
    """Two rows of a file have one key."""


class MissingKeyError(FileError):
    """A file lacks a row that another has."""


@contextlib.contextmanager
def explained(path: object) -> Iterator[None]:
    """Name the file in whatever its library raises."""
    try:
        yield
    except FileError:
        raise
    except UnicodeDecodeError:
        raise FileError(path, NOT_TEXT) from None
    except LIBRARY_ERRORS as error:
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        raise FileError(path, f"cannot be read: {cause}") from None
