"""Quantiles in a wide table, under Nixtla's names: `ETS-lo-90`, `ETS` and `ETS-hi-90`."""

import re
from dataclasses import replace

from .faults import FileError
from .layout import Meaning, Member
from .options import Options


def suffix_of(level: float) -> str:
    if level == 0.5:
        return ""
    return f"-{'lo' if level < 0.5 else 'hi'}-{abs(200 * level - 100):.8g}"


def columns_by_level(member: Member) -> dict[float, int]:
    """The median is the member's own column, unless it has one for that too."""
    name, columns = member.table.names[member.columns[0]], {0.5: member.columns[0]}
    for at, title in enumerate(member.table.names):
        if title == f"{name}-median":
            columns[0.5] = at
        elif found := re.fullmatch(rf"{re.escape(name)}-(lo|hi)-(\d\d?(\.\d+)?)", title):
            width = float(found[2]) if found[1] == "hi" else -float(found[2])
            columns[round(0.5 + width / 200, 10)] = at
    return columns


def with_intervals(
    meaning: Meaning, members: list[Member], options: Options
) -> tuple[Meaning, list[Member]]:
    """The levels are the model's, or those that all the members have."""
    own = [columns_by_level(member) for member in members]
    levels = tuple(sorted(set(own[0]).intersection(*own)))
    if options.model is not None:
        levels = options.model.schema.problem.levels or (0.5,)
    elif len(levels) == 1 and any(len(columns) > 1 for columns in own):
        bare = [m.name for m, columns in zip(members, own, strict=True) if len(columns) == 1]
        raise FileError(
            members[0].table.path,
            f"the members share no interval{f': {bare[0]!r} has none' if bare else ''}. Leave out "
            "those that lack one, with --ignore, or save the table without the bounds.",
        )
    if levels == (0.5,):
        return meaning, members
    for member, columns in zip(members, own, strict=True):
        for level in set(levels) - set(columns):
            title = member.table.names[member.columns[0]] + suffix_of(level)
            raise FileError(member.table.path, f"the model needs a column {title!r}.")
    widened = [
        replace(member, columns=tuple(columns[level] for level in levels))
        for member, columns in zip(members, own, strict=True)
    ]
    return replace(meaning, form="profiles", levels=levels), widened
