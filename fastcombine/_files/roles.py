"""Gives a role to the columns that are not predictions: the truth, the weights and the key."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .faults import FileError, Reading, UnclearError
from .keys import Keys
from .layout import Place
from .names import (
    is_counter_name,
    is_fold_name,
    is_id_name,
    is_prediction_name,
    is_spread_name,
    is_weight_name,
    shown,
)
from .options import Options, join_list
from .outputs import may_be_given
from .table import TEXT, WHOLE, FileTable

Free = dict[FileTable, list[int]]  # the columns that have no role yet


def find_all(table: FileTable, names: Sequence[str]) -> tuple[int, ...] | None:
    """A list that is also one column's name, commas and all, is that column."""
    for spelling in ([",".join(names)], [", ".join(names)], names):
        columns = [at for at in map(table.find, spelling) if at is not None]
        if names and len(columns) == len(spelling):
            return tuple(columns)
    return None


def declared_key(table: FileTable, options: Options) -> tuple[int, ...]:
    """The longest of the given keys that the table has."""
    if found := [key for names in options.id if (key := find_all(table, names))]:
        return max(found, key=len)
    if len(options.id) == 1:
        return tuple(map(table.require, options.id[0]))
    keys = " or ".join(repr(join_list(names)) for names in options.id)
    raise FileError(table.path, f"there is no column {keys}; it has {shown(table.names)}.")


def is_counter(table: FileTable, column: int) -> bool:
    """A saved row counter agrees in all the files, whatever the order of their rows."""
    if column in table.ids | table.opaque:
        return column not in table.ids
    is_named = table.has_header and is_counter_name(table.names[column])
    return bool(is_named) and TEXT not in table.head_contents(column)


def is_bookkeeping(table: FileTable, column: int) -> bool:
    name = table.names[column]
    return bool(is_counter_name(name) or is_fold_name(name)) or column in table.opaque


def find_truths(tables: list[FileTable], truth: FileTable | None, options: Options) -> list[Place]:
    if truth is None:
        found = [Place(x, columns) for x in tables if (columns := find_all(x, options.target))]
        for name in options.target if not found else ():
            tables[0].require(name)
        return found
    if options.target and truth.has_header:
        columns = find_all(truth, options.target) or tuple(map(truth.require, options.target))
        return [Place(truth, columns)]
    key = declared_key(truth, options) if options.id and truth.has_header else ()
    free = [at for at, name in enumerate(truth.names) if at not in key and not is_id_name(name)]
    free = [at for at in free if not is_bookkeeping(truth, at)]
    free = [
        at
        for at in free
        if truth.names[at] not in (*options.ignore, options.sample_weight, options.groups)
    ]
    if len(free) == 2 and free[0] == 0 and not truth.is_real(0):
        free = free[1:]  # the first column names the rows
    if len(free) != 1:
        titles = truth.titles(free)
        likely = [name for name in titles if may_be_given(name, options)] or titles[::-1]
        first = tables[0]
        predicted = tuple(
            x for x in titles if (at := first.find(x)) is not None and first.is_real(at)
        )
        choices = [predicted] if predicted else [*((name,) for name in likely[:3]), titles]
        readings = [{"target": names} for names in choices]
        raise UnclearError(truth.path, "cannot tell which columns hold the truth.", readings)
    return [Place(truth, (free[0],))]


def find_anywhere(tables: list[FileTable], name: str | None) -> Place | None:
    if name is None:
        return None
    table = next((table for table in tables if table.find(name) is not None), tables[0])
    return Place(table, (table.require(name),))


def find_everywhere(tables: list[FileTable], name: str) -> list[Place]:
    """A column in each table that has it."""
    found = [Place(table, (at,)) for table in tables if (at := table.find(name)) is not None]
    return found or [Place(tables[0], (tables[0].require(name),))]


def refuse_unused_weights(table: FileTable, candidates: list[int], options: Options) -> None:
    """A lone column named weight is the very thing that is predicted."""
    for name in table.titles(candidates) if len(candidates) > 1 else ():
        if is_weight_name(name) and name not in options.columns:
            readings: list[Reading] = [{"sample_weight": name}, {"ignore": (*options.ignore, name)}]
            raise UnclearError(table.path, f"column {name!r} may hold row weights.", readings)


class Matching(NamedTuple):
    keys: Keys
    is_joined: bool


def could_be_key(table: FileTable, column: int, options: Options) -> bool:
    name = table.names[column]
    if column in table.ids:
        return not is_fold_name(name)
    kinds: list[Callable[[str], object]] = [is_fold_name, is_prediction_name, is_spread_name]
    is_other = may_be_given(name, options) or any(is_kind(name) for is_kind in kinds)
    return not is_other and column not in table.shapes and bool(table.head_contents(column))


def shared_columns(free: Free) -> Keys:
    first = next(iter(free))
    places = [[table.find(name) for table in free] for name in first.titles(free[first])]
    shared = [x for x in places if all(at in own for at, own in zip(x, free.values(), strict=True))]
    return {table: tuple(x[at] or 0 for x in shared) for at, table in enumerate(free)}


def infer_keys(free: Free, members: list[FileTable], options: Options) -> Matching:
    """The columns that the files share, or else a counter that they share, or else none."""
    free = {x: [at for at in free[x] if could_be_key(x, at, options)] for x in free}
    telling = {x: [at for at in free[x] if not is_counter(x, at)] for x in free}
    keys = shared_columns(telling)
    if all(keys.values()):
        return Matching(keys, len(keys) > 1)
    if all(telling.values()):
        likely = (
            min(x.titles(at), key=lambda name: not is_id_name(name)) for x, at in telling.items()
        )
        names = tuple(dict.fromkeys(likely))
        others = dict.fromkeys(name for x in members for name in x.titles(telling[x]))
        raise UnclearError(
            list(free)[-1].path,
            f"the files share no column to match their rows by, and name them by {shown(names)}.",
            [{"id": tuple((name,) for name in names)}, {"ignore": (*options.ignore, *others)}],
        )
    # The files that do name their rows must then have them in one order.
    own = {table: telling[table] for table in free if telling[table]}
    keys = dict.fromkeys(free, ()) | (shared_columns(own) if own else {})
    if len(own) > 1 and not any(keys.values()):
        keys |= {table: (columns[0],) for table, columns in own.items()}
    counters = shared_columns(free)
    if all(counters.values()) and not any(keys[table] for table in members[1:]):
        return Matching({x: key[:1] for x, key in counters.items()}, len(free) > 1)
    for table in members:
        numbered = [at for at in keys[table] if table.head_contents(at) == {WHOLE}]
        own_counters = [at for at in free[table] if at not in telling[table]]
        refuse_shuffled(table, own_counters + numbered * (len(keys[table]) == 1), options)
    return Matching(keys, False)


def refuse_shuffled(table: FileTable, counters: list[int], options: Options) -> None:
    for at in counters:
        if at not in table.opaque and np.any(np.diff(table.head_numbers(at)[:, 0]) <= 0):
            raise UnclearError(
                table.path,
                f"its {table.names[at] or 'index'} is out of order, and another file has no "
                "id. Save one in every file, unless the rows are in one order all the same.",
                [{"ignore": (*options.ignore, table.names[at])}],
            )
