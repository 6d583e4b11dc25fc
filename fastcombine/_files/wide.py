"""Finds the members among the free columns of a table that holds several."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .faults import Reading, UnclearError
from .layout import Member, sums_to_one
from .names import (
    Matcher,
    by_affix,
    is_level_name,
    is_member_name,
    is_spread_name,
    shown,
)
from .options import Options
from .outputs import Wanted, find_group, may_be_given, no_predictions
from .roles import find_all
from .table import TEXT, WHOLE, FileTable

LIKELY_MEMBERS = 200
EXACT_FIT = 1e-5  # of the truth's spread


def find_members(
    name: str, table: FileTable, free: list[int], wanted: Wanted, options: Options
) -> list[Member]:
    target = find_all(table, options.target) or ()
    free = [at for at in free if at not in target] or free
    if not (options.id or options.columns):
        refuse_long(
            table,
            [x for x in table.names if is_member_name(x) and x not in options.ignore],
            options,
        )
    if options.columns:
        free = [at for at in map(table.find, options.columns) if at is not None]
    if not free:
        raise no_predictions(table)
    if arrays := [at for at in free if at in table.shapes]:
        members = [Member(table.names[at], table, (at,)) for at in arrays]
        if len(members) > 1 or (len(members[0].shape) == 1 and sums_to_one(members[0].head)):
            return members if len(members) > 1 else [Member(name, table, (arrays[0],))]
        return [Member(str(at), table, (arrays[0],), at) for at in range(members[0].shape[0])]
    if wanted.widths != (1,):
        if grouped := grouped_members(table, free, wanted, options):
            return grouped
        plain = [at for at in free if not may_be_given(table.names[at], options)]
        if group := find_group(table, free, plain, wanted):
            return [Member(name, table, tuple(group))]
    if not options.columns and options.model is None:
        free = member_columns(table, free, target, wanted, options)
    if len(free) == 1 and not options.columns and options.model is None and not options.are_wide:
        return [Member(name, table, (free[0],))]
    return [Member(table.names[at], table, (at,)) for at in free]


def grouped_members(
    table: FileTable, free: list[int], wanted: Wanted, options: Options
) -> list[Member]:
    """Under names such as "forest_cat", a member in each group of columns."""
    titles, by_start = table.titles(free), defaultdict(list)
    for at, title in zip(free, titles, strict=True):
        by_start[re.sub(r"[\W_]+[^\W_]+$", "", title)].append(at)
    by_name = {x: [free[at] for at in y] for x, y in by_affix(titles, wanted.names).items() if x}
    named, alike = (
        [Member(name, table, tuple(group)) for name, group in groups.items() if len(group) > 1]
        for groups in (by_name, by_start)
    )
    for members in (named, alike) if wanted.may_be_classes else ():
        if any(sums_to_one(member.head) for member in members):
            return members
    # Beside the classes 0 and 1, lgb_0 and lgb_1 are as likely to be two seeds of one model.
    if len(named) > 1 and not (wanted.may_be_classes and set(wanted.names) == {"0", "1"}):
        return named
    endings = {tuple(x[len(m.name) :].lstrip("_-. ") for x in m.titles or ()) for m in alike}
    if len(alike) > 1 and len(endings) == 1 and not wanted.names and not options.columns:
        reals = tuple(title for at, title in zip(free, titles, strict=True) if table.is_real(at))
        raise UnclearError(
            table.path,
            f"columns such as {shown(alike[0].titles or ())} could be members, or one's outputs.",
            [{"columns": reals}, {"target": endings.pop()}],
        )
    return []


def member_columns(
    table: FileTable, free: list[int], target: tuple[int, ...], wanted: Wanted, options: Options
) -> list[int]:
    """The columns that are members, given that none was named."""
    has_id = bool(options.id) or bool(table.ids)
    reals, matcher = [at for at in free if table.is_real(at)], Matcher(wanted.names)

    def is_vote(at: int) -> bool:
        labels = table.head[str(at)].drop_nulls().unique().cast(str).str.strip_chars()
        return not wanted.names or any(matcher.find(label) is not None for label in labels)

    may_lead = not has_id and free[0] == 0 and len(free) > 1 and 0 not in reals
    if may_lead and (reals or table.head[:, 0].is_unique().all()):
        free = free[1:]  # the first column is the key, and must then differ in every row
    numeric = [at for at in free if table.contents(at) != {TEXT}]
    votes = [at for at in free if at not in numeric and is_vote(at)]
    if not numeric or (votes and not reals and options.may_vote and wanted.names):
        return refuse_misnamed(table, votes or free, options)
    if votes and not reals and options.may_vote:
        choices = ({"columns": table.titles(columns)} for columns in (votes, numeric))
        raise UnclearError(table.path, "the votes could be the text, or the numbers.", choices)
    if len(target) == 1:
        refuse_leak(table, numeric, target[0], options)
    are_votes = not reals and options.may_vote and (wanted.names or options.is_blend)
    may_be_whole = (
        are_votes
        or (has_id and (options.target or options.truth))
        or len(numeric) == 1
        or options.are_wide
    )
    for at in numeric:
        contents = table.contents(at)
        if TEXT in contents:
            raise doubt(table, at, "holds both numbers and text, such as a dash for a gap", options)
        if contents == {WHOLE} and not may_be_whole and not may_be_given(table.names[at], options):
            cause = "holds whole numbers, so it may name the rows, or be a member"
            apart = [x for x in reals if not is_level_name(table.names[x])]
            raise doubt(table, at, cause, options, apart, numeric)
    return refuse_misnamed(table, numeric, options)


def refuse_misnamed(table: FileTable, members: list[int], options: Options) -> list[int]:
    for at in members if len(members) > 1 else ():
        name, others = table.names[at], [other for other in members if other != at]
        if may_be_given(name, options):
            refusal = doubt(table, at, "may be the truth or a row weight", options, members)
            refusal.readings[:0] = [{"target": (name,)}] * (not options.target)
            raise refusal
        if is_level_name(name):
            raise doubt(table, at, "is named like part of a key", options, others, members)
        if is_spread_name(name):
            refusal = doubt(table, at, "is named like an error or a bound", options, members)
            refusal.readings.reverse()
            raise refusal
    return members


def doubt(
    table: FileTable, column: int, cause: str, options: Options, *choices: list[int]
) -> UnclearError:
    """Once the members are named, what is left is the key."""
    name = table.names[column]
    readings: list[Reading] = [{"columns": table.titles(members)} for members in choices if members]
    readings.append({"ignore": (*options.ignore, name)})
    return UnclearError(table.path, f"column {name!r} {cause}.", readings)


def refuse_leak(table: FileTable, members: list[int], target: int, options: Options) -> None:
    """Refuse columns that add up to the truth, as a prediction and its residual do."""
    values = np.hstack([table.head_numbers(at) for at in (target, *members)])
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) < len(members) + 8 or not (spreads := values.std(axis=0))[0]:
        return
    values = (values - values.mean(axis=0)) / np.where(spreads > 0, spreads, 1)
    shares = np.linalg.lstsq(values[:, 1:], values[:, 0], rcond=1e-6)[0]
    if np.std(values[:, 0] - values[:, 1:] @ shares) < EXACT_FIT:
        names = table.titles(
            [x for x, share in zip(members, shares, strict=True) if abs(share) > 1e-3]
        )
        raise UnclearError(
            table.path,
            f"the columns {shown(names)} reproduce the truth, so one of them is no prediction.",
            [{"ignore": (*options.ignore, name)} for name in names[::-1]],
        )


def refuse_long(
    table: FileTable, suspects: Sequence[str], options: Options, *others: Reading
) -> None:
    """One of the suspects may name each row's member."""
    if suspects := [x for x in suspects if is_member_name(x)] or suspects:
        few = (x for x in suspects if table.head[:, table.require(x)].n_unique() <= LIKELY_MEMBERS)
        readings: list[Reading] = [{"member": name} for name in few]
        raise UnclearError(
            table.path,
            f"this may be a long table, in which {shown(suspects)} names each row's member.",
            [*readings, *(others or [{"ignore": (*options.ignore, *suspects)}])],
        )
