"""Lines several files' rows up with the first file's, by key or by position.

Files are read side by side for as long as their keys agree. One that departs is put in order on
disk: its rows are dealt into buckets by their place in the first file, which a hash index of
that file's keys gives. Every key is compared in full afterwards, so a hash can never mislead.
polars' own join would hold every file in memory.
"""

import functools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .._engine.config import get_n_threads
from .._inputs.index import RowIndex
from .faults import FileError, MissingKeyError, RepeatedKeyError
from .keys import all_hashes, describe_key, hashes_of, same_keys
from .spool import Spool, Ticket
from .table import FileTable

BATCH_CELLS = 2**23
SORT_CELLS = 2**24
PLACE = "place"


@dataclass(eq=False)
class Side:
    """What to read of one file."""

    table: FileTable
    key: tuple[int, ...] = ()
    texts: list[int] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    may_lack: bool = False  # rows that the first file has; they are then missing values
    may_exceed: bool = False  # by rows that the first file lacks; they are then dropped
    buckets: list[list[Ticket]] | None = None  # once it has had to be put in order

    @property
    def width(self) -> int:
        return 1 + 2 * self.table.width([*self.key, *self.texts]) + self.table.width(self.numbers)

    def frames(self, n_rows: int) -> Iterator[pl.DataFrame]:
        numbers = list(dict.fromkeys(self.numbers))
        texts = [at for at in dict.fromkeys([*self.key, *self.texts]) if at not in numbers]
        return self.table.frames(texts, numbers, n_rows)

    def keys(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.select(map(str, self.key))

    def describe_row(self, row: int) -> str:
        return describe_key(Cursor(self.table.scan(self.key), row).take(1))


class Cursor:
    """Hands out frames of exactly the length that is asked for, until the rows run out."""

    def __init__(self, frames: Iterator[pl.DataFrame], skip: int = 0) -> None:
        self.frames, self.rest = frames, next(frames)
        while skip > 0 and (skipped := self.take(min(skip, 2**16)).height):
            skip -= skipped

    def take(self, n_rows: int) -> pl.DataFrame:
        parts, height = [self.rest], self.rest.height
        while height < n_rows and (frame := next(self.frames, None)) is not None:
            parts.append(frame)
            height += frame.height
        joined = stacked(parts)
        self.rest = joined.slice(n_rows)
        return joined.head(n_rows).rechunk()


def stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """The files of a folder need not agree in their types."""
    is_alike = all(frame.dtypes == frames[0].dtypes for frame in frames)
    return pl.concat(frames, how="vertical" if is_alike else "vertical_relaxed", rechunk=False)


class Join:
    def __init__(self, sides: list[Side], keys_must_differ: bool) -> None:
        self.sides, self.first, self.keys_must_differ = sides, sides[0], keys_must_differ
        self.batch_rows = min(BATCH_CELLS // sum(side.width for side in sides) + 1, 2**18)
        self.sort_cells, self.spool = SORT_CELLS // get_n_threads(), Spool()

    def __iter__(self) -> Iterator[list[pl.DataFrame]]:
        """One frame from each file, with the same rows."""
        position, hashes = 0, []
        with ThreadPoolExecutor(get_n_threads()) as pool:
            cursors = list(pool.map(self.cursor, self.sides))
            while True:
                frames = list(pool.map(lambda cursor: cursor.take(self.batch_rows), cursors))
                pairs = zip(self.sides, frames, strict=True)
                strays = [x for x, frame in pairs if not self.agrees(x, frame, frames[0], position)]
                if strays:
                    list(pool.map(functools.partial(self.put_in_order, self.index), strays))
                for at in map(self.sides.index, strays):
                    cursors[at] = self.cursor(self.sides[at], position)
                    frames[at] = cursors[at].take(self.batch_rows)
                    self.agrees(self.sides[at], frames[at], frames[0], position)
                if not frames[0].height:
                    break
                if self.keys_must_differ:
                    hashes.append(hashes_of(self.first.keys(frames[0]), as_stored=True))
                position += frames[0].height
                yield frames
        if self.keys_must_differ:
            self.refuse_repeats(np.concatenate(hashes))

    def cursor(self, side: Side, skip: int = 0) -> Cursor:
        if side.buckets is None:
            return Cursor(side.frames(self.batch_rows), skip)
        n_rows = len(self.index.keys)
        buckets = (stacked(list(map(self.spool.get, tickets))) for tickets in side.buckets)
        sizes = (min(self.batch_rows, n_rows - x) for x in range(0, n_rows, self.batch_rows))
        return Cursor(map(in_place_order, buckets, sizes), skip)

    def agrees(self, side: Side, frame: pl.DataFrame, first: pl.DataFrame, position: int) -> bool:
        """False if the file needs to be put in order."""
        path, first_path = side.table.path, self.first.table.path
        if not side.key or len(self.sides) == 1:
            if frame.height != first.height:
                is_short = frame.height < first.height
                short, long = (path, first_path) if is_short else (first_path, path)
                n_rows = position + min(frame.height, first.height)
                raise FileError(
                    short, f"there are {n_rows} rows, but {long} has more, and no id joins them."
                )
            return True
        if side.buckets is None:
            refuse_blank_keys(side, frame, position)
            return same_keys(side.keys(frame), self.first.keys(first))
        if frame[PLACE].has_nulls():
            frame, first = (x.filter(frame[PLACE].is_not_null()) for x in (frame, first))
        if not same_keys(side.keys(frame), self.first.keys(first)):
            raise FileError(path, f"its ids are not those of {first_path}.")
        return True

    def refuse_repeats(self, hashes: NDArray[np.uint64]) -> None:
        hashes.sort()
        if (hashes[1:] == hashes[:-1]).any():
            _ = self.index  # which names the repeated key
        self.keys_must_differ = False

    @functools.cached_property
    def has_plain_keys(self) -> bool:
        """Whether equal keys are sure to be stored alike."""
        kinds = {tuple(side.keys(side.table.head).dtypes) for side in self.sides}
        is_one_file = all(side.table.is_one_file for side in self.sides)
        return is_one_file and len(kinds) == 1 and all(x.is_integer() for x in kinds.pop())

    @functools.cached_property
    def index(self) -> RowIndex:
        first = self.first
        index = RowIndex(all_hashes(first.table, first.key, self.has_plain_keys))
        for row in np.flatnonzero(index.firsts[1:] <= index.firsts[:-1])[:1] + 1:
            raise RepeatedKeyError(first.table.path, f"{first.describe_row(row)} is repeated.")
        del index.firsts
        return index

    def put_in_order(self, index: RowIndex, side: Side) -> None:
        path, first_path = side.table.path, self.first.table.path
        is_filled = np.zeros(len(index.keys), bool)
        buckets: list[list[Ticket]] = [[] for _ in range(0, len(is_filled), self.batch_rows)]
        cursor, n_read, n_placed = Cursor(side.frames(self.batch_rows)), 0, 0
        while (frame := cursor.take(self.sort_cells // side.width + 1)).height:
            refuse_blank_keys(side, frame, n_read)
            n_read += frame.height
            places = index.find(hashes_of(side.keys(frame), self.has_plain_keys))
            for row in np.flatnonzero(places < 0)[:1].tolist():
                if not side.may_exceed:
                    key = describe_key(side.keys(frame[row]))
                    raise MissingKeyError(path, f"{key} is missing from {first_path}.")
                frame, places = frame.filter(places >= 0), places[places >= 0]
            was_filled, n_placed = is_filled[places], n_placed + frame.height
            is_filled[places] = True
            if np.count_nonzero(is_filled) < n_placed:
                again = frame.filter(pl.Series(places).is_duplicated() | pl.Series(was_filled))
                raise RepeatedKeyError(path, f"{describe_key(side.keys(again))} is repeated.")
            self.deal(frame, places, buckets)
        if not is_filled.all() and not side.may_lack:
            key = self.first.describe_row(int(is_filled.argmin()))
            raise MissingKeyError(path, f"{key} of {first_path} is missing.")
        side.buckets = buckets

    def deal(
        self, frame: pl.DataFrame, places: NDArray[np.int64], buckets: list[list[Ticket]]
    ) -> None:
        numbers = (places // self.batch_rows).astype(np.min_scalar_type(len(buckets)))
        frame = frame.with_columns(pl.Series(PLACE, places % self.batch_rows, pl.UInt32))
        frame, start = frame[numbers.argsort(kind="stable")], 0
        sizes = np.bincount(numbers, minlength=len(buckets)).tolist()
        for tickets, size in zip(buckets, sizes, strict=True):
            if size or not tickets:
                tickets.append(self.spool.put(frame[start : start + size]))
            start += size


def refuse_blank_keys(side: Side, frame: pl.DataFrame, n_before: int) -> None:
    if frame[str(side.key[0])].has_nulls():
        is_blank = side.keys(frame).select(pl.all_horizontal(pl.all().is_null())).to_series()
        for row in is_blank.arg_true().head(1):
            raise MissingKeyError(side.table.path, f"data row {n_before + row + 1} has no id.")


def in_place_order(bucket: pl.DataFrame, size: int) -> pl.DataFrame:
    """A place that no row fills gets a row of nulls."""
    order = np.full(size, bucket.height, np.uint32)
    order[bucket[PLACE].to_numpy()] = np.arange(bucket.height)
    return (bucket.vstack(bucket.clear(1)) if bucket.height < size else bucket).rechunk()[order]
