"""Finds the columns to fill in a file whose header and rows are to be copied."""

from .faults import FileError, UnclearError
from .layout import Meaning, Place
from .names import Matcher, by_affix, is_counter_name, is_prediction_name, shown
from .options import Options
from .outputs import may_be_given
from .table import FileTable


def find_slots(
    table: FileTable, free: list[int], shared: list[str], meaning: Meaning, options: Options
) -> Place:
    """One column, or one for each output and in the outputs' order.

    `shared` names the members' columns that have no role yet, and so may be the key.
    """
    matcher, names = Matcher(shared), meaning.names
    free = [at for at in free if at not in table.ids and not is_counter_name(table.names[at])]
    free = [at for at in free if matcher.find(table.names[at]) is None] or free[-1:]
    if not free or table.shapes:
        raise FileError(table.path, "it has no column to put the predictions in.")
    titles, numbers = table.titles(free), [str(at) for at in range(len(names))]
    for group in *by_affix(titles, names).values(), *by_affix(titles, numbers).values():
        if len(names) > 1 and sorted(group.values()) == list(range(len(names))):
            return Place(table, tuple(free[at] for at in sorted(group, key=group.__getitem__)))
    if len(free) > 1 and free[0] == 0 and not table.ids and not options.id:
        free, titles = free[1:], titles[1:]  # the first column names the rows
    if meaning.form == "profiles" and not names:
        return Place(table, tuple(free))
    # Classes that are only numbered stand for sorted labels.
    if names == numbers and len(free) == len(names) > 1 and list(titles) == sorted(titles):
        return Place(table, tuple(free))
    named = [
        at for at in free if is_prediction_name(x := table.names[at]) or may_be_given(x, options)
    ]
    if len(named or free) > 1 or (meaning.form == "profiles" and meaning.classes is None):
        outputs = f"the outputs {shown(names)}" if names else "the one output"
        raise UnclearError(
            table.path,
            f"its columns {shown(titles)} do not match {outputs}.",
            [{"classes": titles}] * (names == numbers and len(free) == len(names)),
        )
    return Place(table, ((named or free)[0],))
