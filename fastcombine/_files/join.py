"""Lines several files' rows up with the first file's, by id or by position.

Files are read side by side for as long as their ids agree. One that departs is put in order on
disk: its rows are dealt into buckets by their place in the first file, which a hash index of
that file's ids gives. Every id is compared in full afterwards, so a hash can never mislead.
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
from .names import FileError
from .spool import Spool, Ticket
from .table import FileTable

BATCH_CELLS = 2**23
SORT_CELLS = 2**24
PLACE = "place"


@dataclass(eq=False)
class Reading:
    """What to read of one file."""

    table: FileTable
    id: int | None
    texts: list[int] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    buckets: list[list[Ticket]] | None = None  # once it has had to be put in order

    @property
    def width(self) -> int:
        return 2 + 2 * len(self.texts) + len(self.numbers)

    def frames(self, n_rows: int) -> Iterator[pl.DataFrame]:
        ids = [] if self.id is None else [self.id]
        return self.table.frames(ids + self.texts, self.numbers, n_rows)

    def ids(self, frame: pl.DataFrame) -> pl.Series:
        return frame[str(self.id)]

    def all_ids(self) -> Iterator[pl.Series]:
        return map(self.ids, Reading(self.table, self.id).frames(2**18))

    def id_at(self, row: int) -> str:
        return str(Cursor(Reading(self.table, self.id).frames(2**18), row).take(1).item())


class Cursor:
    """Hands out frames of exactly the length that is asked for, until the rows run out."""

    def __init__(self, frames: Iterator[pl.DataFrame], skip: int = 0) -> None:
        self.frames, self.rest = frames, next(frames)
        while skip > 0 and (skipped := self.take(min(skip, 2**18)).height):
            skip -= skipped

    def take(self, n_rows: int) -> pl.DataFrame:
        parts, height = [self.rest], self.rest.height
        while height < n_rows and (frame := next(self.frames, None)) is not None:
            parts.append(frame)
            height += frame.height
        joined = pl.concat(parts, rechunk=False)
        self.rest = joined.slice(n_rows)
        return joined.head(n_rows).rechunk()


def same_ids(ours: pl.Series, theirs: pl.Series) -> bool:
    if ours.dtype != theirs.dtype:
        ours, theirs = ours.cast(pl.String), theirs.cast(pl.String)
    return ours.equals(theirs)


class Join:
    def __init__(self, readings: list[Reading], ids_must_differ: bool) -> None:
        self.readings, self.first, self.ids_must_differ = readings, readings[0], ids_must_differ
        self.batch_rows = min(max(BATCH_CELLS // sum(x.width for x in readings), 256), 2**18)
        self.sort_cells, self.spool = SORT_CELLS // get_n_threads(), Spool()
        id_types = {x.table.sample.dtypes[x.id] for x in readings if x.id is not None}
        self.has_one_id_type = len(id_types) == 1 and id_types.pop().is_integer()

    def __iter__(self) -> Iterator[list[pl.DataFrame]]:
        """One frame from each file, with the same rows."""
        position, hashes = 0, []
        with ThreadPoolExecutor(get_n_threads()) as pool:
            cursors = list(pool.map(self.cursor, self.readings))
            while True:
                frames = list(pool.map(lambda cursor: cursor.take(self.batch_rows), cursors))
                pairs = zip(self.readings, frames, strict=True)
                strays = [x for x, frame in pairs if not self.agrees(x, frame, frames[0], position)]
                if strays:
                    list(pool.map(functools.partial(self.put_in_order, self.index), strays))
                for at in map(self.readings.index, strays):
                    cursors[at] = self.cursor(self.readings[at], position)
                    frames[at] = cursors[at].take(self.batch_rows)
                    self.agrees(self.readings[at], frames[at], frames[0], position)
                if not frames[0].height:
                    break
                if self.ids_must_differ:
                    hashes.append(self.first.ids(frames[0]).hash().to_numpy())
                position += frames[0].height
                yield frames
        if self.ids_must_differ:
            self.refuse_repeats(np.concatenate(hashes))

    def cursor(self, reading: Reading, skip: int = 0) -> Cursor:
        if reading.buckets is None:
            return Cursor(reading.frames(self.batch_rows), skip)
        buckets = (pl.concat(map(self.spool.get, tickets)) for tickets in reading.buckets)
        return Cursor((in_place_order(bucket) for bucket in buckets), skip)

    def agrees(
        self, reading: Reading, frame: pl.DataFrame, first: pl.DataFrame, position: int
    ) -> bool:
        """False if the file needs to be put in order."""
        path, first_path = reading.table.path, self.first.table.path
        if reading.id is None:
            if frame.height != first.height:
                short, long = (
                    (path, first_path) if frame.height < first.height else (first_path, path)
                )
                n_rows = position + min(frame.height, first.height)
                raise FileError(
                    short, f"there are {n_rows} rows, but {long} has more, and no id joins them."
                )
            return True
        ids = reading.ids(frame)
        if ids.has_nulls():
            raise FileError(
                path, f"data row {position + ids.is_null().arg_true()[0] + 1} has no id."
            )
        if same_ids(ids, self.first.ids(first)):
            return True
        if reading.buckets is not None:
            raise FileError(path, f"its ids are not those of {first_path}.")
        return False

    def refuse_repeats(self, hashes: NDArray[np.uint64]) -> None:
        hashes.sort()
        suspects = pl.Series(hashes[1:][hashes[1:] == hashes[:-1]][:1000]).implode()
        if suspects.list.len().item():
            ids = pl.concat([x.filter(x.hash().is_in(suspects)) for x in self.first.all_ids()])
            for repeated in ids.filter(ids.is_duplicated()).cast(pl.String).head(1):
                raise FileError(self.first.table.path, f"the id {repeated!r} is repeated.")
        self.ids_must_differ = False

    def hashes_of(self, ids: pl.Series) -> NDArray[np.uint64]:
        return (ids if self.has_one_id_type else ids.cast(pl.String)).hash().to_numpy()

    @functools.cached_property
    def index(self) -> RowIndex:
        index = RowIndex(np.concatenate([self.hashes_of(ids) for ids in self.first.all_ids()]))
        for row in np.flatnonzero(index.firsts[1:] <= index.firsts[:-1])[:1] + 1:
            raise FileError(self.first.table.path, f"the id {self.first.id_at(row)!r} is repeated.")
        del index.firsts
        return index

    def put_in_order(self, index: RowIndex, reading: Reading) -> None:
        path, first_path = reading.table.path, self.first.table.path
        is_filled = np.zeros(len(index.keys), bool)
        buckets: list[list[Ticket]] = [[] for _ in range(0, len(is_filled), self.batch_rows)]
        cursor, n_rows = Cursor(reading.frames(self.batch_rows)), 0
        while (frame := cursor.take(max(self.sort_cells // reading.width, 256))).height:
            ids = reading.ids(frame)
            places = index.find(self.hashes_of(ids))
            for row in np.flatnonzero(places < 0)[:1]:
                if ids[int(row)] is None:
                    raise FileError(path, f"data row {n_rows + row + 1} has no id.")
                raise FileError(
                    path, f"the id {str(ids[int(row)])!r} is missing from {first_path}."
                )
            was_filled, n_rows = is_filled[places], n_rows + frame.height
            is_filled[places] = True
            if np.count_nonzero(is_filled) < n_rows:
                repeated = ids.filter(ids.is_duplicated() | pl.Series(was_filled)).cast(pl.String)[
                    0
                ]
                raise FileError(path, f"the id {repeated!r} is repeated.")
            numbers = (places // self.batch_rows).astype(np.min_scalar_type(len(buckets)))
            frame = frame.with_columns(pl.Series(PLACE, places % self.batch_rows, pl.UInt32))
            frame, start = frame[numbers.argsort(kind="stable")], 0
            for tickets, size in zip(buckets, np.bincount(numbers).tolist(), strict=False):
                if size:
                    tickets.append(self.spool.put(frame[start : start + size]))
                start += size
        if not is_filled.all():
            raise FileError(
                path,
                f"the id {self.first.id_at(int(is_filled.argmin()))!r} of {first_path} is missing.",
            )
        reading.buckets = buckets


def in_place_order(bucket: pl.DataFrame) -> pl.DataFrame:
    order = np.empty(bucket.height, np.uint32)
    order[bucket[PLACE].to_numpy()] = np.arange(bucket.height)
    return bucket.drop(PLACE).rechunk()[order]
