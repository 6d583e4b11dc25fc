"""Turns a doubt into a refusal that gives only options which have been tried and work."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

from .faults import FileError, Reading, RepeatedKeyError, UnclearError
from .keys import is_key
from .layout import Layout
from .names import as_given_classes, is_id_name
from .options import Options, as_arguments
from .roles import is_counter, shared_columns

MAX_OFFERS = 3
MAX_TRIALS = 30
MAX_KEYS_TRIED = 8

Trial = Callable[[Options], None]


def advised(doubt: UnclearError, options: Options, trial: Trial) -> FileError:
    obstacles: list[FileError] = []

    def noting_obstacles(tried: Options) -> None:
        try:
            trial(tried)
        except FileError as error:
            if type(error) is FileError:
                obstacles.append(error)
            raise

    tried = itertools.islice(completions(doubt.readings, options, {}, noting_obstacles), MAX_TRIALS)
    offers: list[Reading] = []
    for reading in filter(None, tried):
        is_roundabout = offers and {"ignore", "columns"} <= reading.keys()
        if not is_roundabout and not any(offer.items() <= reading.items() for offer in offers):
            offers.append(reading)
        if len(offers) == MAX_OFFERS:
            break
    if offers:
        return FileError(
            doubt.path, f"{doubt.cause} Pass {'; or '.join(map(as_arguments, offers))}"
        )
    why = f" No option helps, because of {obstacles[0]}" if obstacles else ""
    return FileError(doubt.path, doubt.cause + why)


def completions(
    readings: list[Reading], options: Options, base: Reading, trial: Trial
) -> Iterator[Reading]:
    """For each trial, the reading with whatever else it needs, or nothing if it has failed.

    Every reading gets its first completion before any gets its second.
    """
    later = []
    for reading in readings:
        tried = base | reading
        if "classes" in reading:
            tried["classes"] = as_given_classes(reading["classes"])
        contradicts = any(base.get(name, x) != x for name, x in reading.items() if name != "ignore")
        is_settled = options.model and reading.keys() & {"task", "inputs", "classes"}
        if tried == base or contradicts or is_settled:
            continue
        try:
            trial(replace(options, **tried))
        except UnclearError as doubt:
            yield {}
            later.append(completions(doubt.readings, options, tried, trial))
            for found in later[-1]:
                yield found
                if found:
                    break
        except ValueError:
            yield {}
        else:
            yield tried
    yield from itertools.chain(*later)


def other_joins(fault: FileError, layout: Layout) -> list[Reading]:
    """The readings under which files that failed to join would do so."""
    options = layout.options
    first, key = next(iter(layout.keys.items()))
    used = {(m.table, at) for m in layout.members for at in m.columns}
    used |= {(table, at) for table, columns in layout.truths for at in columns}
    free = {x: [at for at in range(len(x.names)) if (x, at) not in used] for x in layout.keys}
    shared, own = shared_columns(free), first.titles(key)
    tables = [table for table in layout.keys if not layout.like or table is not layout.like.table]

    def works(names: tuple[str, ...], may_lack: bool = False) -> bool:
        keys = {x: layout.keys[x] if names == own else tuple(map(x.require, names)) for x in tables}
        return is_key(keys, may_lack)

    if isinstance(fault, RepeatedKeyError):
        others = sorted(set(shared[first]) - set(key), key=lambda at: (is_counter(first, at), at))
        tried = [(*own, name) for name in first.titles(others)]
        tried.append(own + first.titles([at for at in others if not is_counter(first, at)]))
    else:
        named = tuple(filter(is_id_name, own))
        tried = [named, *((x,) for x in own), *(tuple(x for x in own if x != y) for y in own[::-1])]
        tried = [] if options.id else tried
    tried = [
        x
        for x in dict.fromkeys(tried)
        if x and x != own and set(x) <= set(first.titles(shared[first]))
    ]
    readings: list[Reading] = []
    if names := next(filter(works, tried[:MAX_KEYS_TRIED]), None):
        readings = [{"id": (names,)}]
    elif isinstance(fault, RepeatedKeyError):
        if len(tables) == 1 and options.is_online:
            whole = [m.name for m in layout.members if not first.is_real(m.columns[0])]
            return [{"by": (*options.by, *whole)}] if whole else []
        if len(tables) == 1:
            outputs = first.titles([at for member in layout.members for at in member.columns])
            return [] if options.id else [{"columns": outputs}]
        if not options.id and not any(map(is_id_name, own)):
            return [{"ignore": (*options.ignore, *own)}]
    elif not layout.may_lack_rows:
        truth_is_apart = any(x not in {m.table for m in layout.members} for x, _ in layout.truths)
        if not truth_is_apart and not layout.like and works(own, may_lack=True):
            is_sure = options.id or all(map(is_id_name, own))
            return [{"nan_policy": "omit"} | ({} if is_sure else {"id": (own,)})]
    rivals = [x for x in layout.rivals if not set(x["columns"]) & set(names or ())]
    return [reading | rival for reading in readings for rival in rivals or [{}]]
