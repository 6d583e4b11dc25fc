"""Finds the predictions among the free columns of a file that holds one member."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .faults import FileError, Reading, UnclearError
from .layout import is_unit, sums_to_one
from .names import (
    by_affix,
    is_level_name,
    is_prediction_name,
    is_truth_name,
    is_weight_name,
    shown,
)
from .options import Options
from .table import TEXT, FileTable


class Wanted(NamedTuple):
    """What the truth, the model or the options say of each member's outputs."""

    names: Sequence[str] = ()  # of the classes, labels or targets
    widths: tuple[int, ...] = ()  # how many columns a member may have, if that is known
    may_be_classes: bool = True


class Found(NamedTuple):
    columns: list[int]
    rivals: Sequence[int] | None = None  # the other candidates, if these were found by elimination


def may_be_given(name: str, options: Options) -> bool:
    """Whether a name suggests something that was given with the rows, and was not predicted."""
    is_target = name.casefold() in map(str.casefold, options.target)
    return bool(is_target or is_truth_name(name) or is_weight_name(name))


def find_outputs(
    table: FileTable, free: list[int], reals: "RealColumns", wanted: Wanted, options: Options
) -> Found:
    if options.columns:
        chosen = [at for at in map(table.find, options.columns) if at is not None]
        return Found(chosen or [table.require(options.columns[0])])
    free = [at for at in free if table.head_contents(at) or table.contents(at)] or free
    if not free:
        raise no_predictions(table)
    plain = [at for at in free if not may_be_given(table.names[at], options)]
    likely = [at for at in plain if not is_level_name(table.names[at])]
    named = [at for at in plain if is_prediction_name(table.names[at])]
    if arrays := [at for at in plain or free if at in table.shapes]:
        return Found(only(table, [at for at in arrays if at in named] or arrays))
    if wanted.widths != (1,) and (group := find_group(table, free, plain, wanted)):
        return Found(group)
    if len(free) == 1:
        return Found(free)
    if len(named) == 1 and (reals.has(table, named[0]) or not reals.among(table, likely)):
        return Found(named)
    return by_elimination(table, free, likely, reals, wanted, options)


def by_elimination(
    table: FileTable,
    free: list[int],
    likely: list[int],
    reals: "RealColumns",
    wanted: Wanted,
    options: Options,
) -> Found:
    """Whatever is passed over here must later prove to be the same in every file."""
    named = [at for at in likely if is_prediction_name(table.names[at])]
    given = [at for at in free if may_be_given(table.names[at], options)]
    found = reals.among(table, named) or reals.among(table, likely) or reals.among(table, given)
    are_several = len(found) > 1 and len(found) in (wanted.widths or [len(found)]) and not named
    if not found:
        # As in every submission file, the first column names the rows if no other does.
        has_id = options.id or bool(table.ids)
        tiers = (
            [
                x
                for x in tier
                if (x or has_id or x in given)
                and (options.may_vote or table.head_contents(x) != {TEXT})
            ]
            for tier in (likely, given, free)
        )
        found = next(filter(None, tiers), free)
    return Found(found if are_several else only(table, found), [x for x in free if x not in found])


class RealColumns:
    """A column holds real numbers if it has a fraction in any row of any member's file."""

    def __init__(self, tables: list[FileTable]) -> None:
        self.tables, self.known = tables, dict[str, bool]()

    def has(self, table: FileTable, column: int) -> bool:
        name = table.names[column]
        if name not in self.known:
            places = ((x, x.find(name)) for x in (table, *self.tables))
            self.known[name] = any(at is not None and x.is_real(at) for x, at in places)
        return self.known[name]

    def among(self, table: FileTable, columns: list[int]) -> list[int]:
        return [at for at in columns if self.has(table, at)]


def find_group(table: FileTable, free: list[int], plain: list[int], wanted: Wanted) -> list[int]:
    """Columns that are named for the outputs, or that sum to 1."""
    by_name = by_affix(table.titles(free), wanted.names)
    groups = [[free[at] for at in group] for group in by_name.values() if len(group) > 1]
    # Beside pred_a and pred_b, the columns a and b are the truth.
    if len(groups) > 1 and not wanted.may_be_classes:
        groups = [[free[at] for at in x] for affix, x in by_name.items() if affix and len(x) > 1]
    groups.sort(key=len, reverse=True)
    if wanted.may_be_classes:
        bounded = [at for at in plain if is_unit(table.head_numbers(at))]
        by_start = defaultdict(list)
        for at in bounded:
            by_start[table.names[at].rstrip("0123456789").partition("_")[0]].append(at)
        fractional = [at for at in bounded if np.any(table.head_numbers(at) % 1 > 0)]
        unnamed = [at for at in bounded if not is_prediction_name(table.names[at])]
        for tried in groups, [bounded], [unnamed], [fractional], list(by_start.values()):
            whole = [
                x for x in tried if x and sums_to_one(np.hstack([*map(table.head_numbers, x)]))
            ]
            if whole:
                groups = whole
                break
    if len(groups) > 1:
        readings = ({"columns": table.titles(group)} for group in groups)
        raise UnclearError(
            table.path, "several sets of columns could be the predictions.", readings
        )
    return groups[0] if groups else []


def only(table: FileTable, candidates: list[int]) -> list[int]:
    if len(candidates) != 1:
        raise unclear_outputs(table, candidates)
    return candidates


def unclear_outputs(table: FileTable, candidates: Sequence[int]) -> UnclearError:
    titles = table.titles(candidates)
    cause = f"cannot tell which of {shown(titles)} hold the predictions."
    return UnclearError(table.path, cause, choices_among(titles))


def choices_among(titles: Sequence[str]) -> list[Reading]:
    each: list[Reading] = [{"columns": (title,)} for title in titles[:3]]
    return each + [{"columns": tuple(titles)}] * (len(titles) > 1)


def no_predictions(table: FileTable) -> FileError:
    return FileError(
        table.path,
        "there is no column of predictions beside the id and the truth. If they stand under the "
        "target's name, give the truth in a file of its own, with --truth.",
    )
