"""Finds the columns to fill in a file whose header and rows are to be copied."""

from .faults import FileError
from .layout import Meaning, Place
from .names import by_affix, is_counter_name, is_id_name, is_prediction_name, shown
from .options import Options
from .outputs import may_be_given
from .table import FileTable


def find_slots(table: FileTable, free: list[int], meaning: Meaning, options: Options) -> Place:
    """One column, or one for each output and in the outputs' order."""
    free = [at for at in free if not (is_id_name(x := table.names[at]) or is_counter_name(x))]
    titles, names = table.titles(free), meaning.names
    if not free or table.shapes:
        raise FileError(table.path, "it has no column to put the predictions in.")
    numbers = [str(at) for at in range(len(names))]
    for group in *by_affix(titles, names).values(), *by_affix(titles, numbers).values():
        if len(names) > 1 and sorted(group.values()) == list(range(len(names))):
            return Place(table, tuple(free[at] for at in sorted(group, key=group.__getitem__)))
    if meaning.form == "profiles" and meaning.classes is None:
        if names:
            raise FileError(table.path, f"it lacks a column for one of {shown(names)}.")
        return Place(table, tuple(at for at in free if at or options.id))
    named = [
        at
        for at, name in zip(free, titles, strict=True)
        if is_prediction_name(name) or may_be_given(name, options)
    ]
    if (
        len(named) != 1
        and len(free) > 1
        and any(len(x) > 1 for x in by_affix(titles, names).values())
    ):
        raise FileError(table.path, f"it lacks a column for one of the classes {shown(names)}.")
    return Place(table, (named[0] if len(named) == 1 else free[-1],))
