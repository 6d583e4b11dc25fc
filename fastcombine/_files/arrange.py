"""Arranges forecasts in memory: a row's levels side by side, its truth, and the order of time."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .context import context_of
from .faults import FileError
from .layout import Layout
from .names import shown
from .options import Options
from .reader import FileRows
from .table import leniently
from .truth_file import TruthFile


class Arranged(NamedTuple):
    rows: FileRows
    levels: tuple[float, ...] | None
    remarks: list[str]


def arrange(rows: FileRows, layout: Layout) -> Arranged:
    levels, remarks = layout.meaning.levels, list[str]()
    if layout.options.level is not None:
        rows, levels, remarks = gather_levels(rows, layout)
    if layout.options.is_online and layout.options.reads_truth and not layout.options.known_at:
        refuse_horizon(rows, layout)
    if layout.truth_file is not None:
        rows = with_truth(rows, layout.truth_file, layout.options)
        remarks += groups_without_truth(rows)
    if "time" in rows.context:
        rows = rows.take(np.argsort(rows.context["time"], kind="stable"))
    return Arranged(rows, levels, remarks)


def refuse_horizon(rows: FileRows, layout: Layout) -> None:
    if "horizon" in map(str.casefold, rows.lead):
        raise FileError(
            layout.members[0].table.path,
            "forecasts with a horizon need --known-at, or they would learn from the future. Name, "
            "or add, a column with the time that each is for, such as target_end_date.",
        )


def with_truth(rows: FileRows, truth: TruthFile, options: Options) -> FileRows:
    found, context, path = truth.look_up(rows.lead), dict(rows.context), truth.table.path
    y = found[str(truth.target)]
    if not y.count():
        raise FileError(path, f"no row matches a forecast in {shown(truth.key)}.")
    # Forecasts of different times may share a truth, but two of one time are of different things.
    apart = {name: rows.lead[name] for name in (*truth.key, options.time) if name in rows.lead}
    for row in (pl.DataFrame(apart).is_duplicated() & y.is_not_null()).arg_true().head(1):
        lacking = [x for x, cells in rows.lead.items() if x not in apart and cells.n_unique() > 1]
        raise FileError(
            path,
            f"one of its rows would be the truth of several forecasts of one time, such as "
            f"{rows.describe(row)}. Give it the columns that tell them apart: {shown(lacking)}.",
        )
    columns = rows.lead | {name: found[str(at)] for name, at in truth.context.items()}
    for name, titles in options.context.items():
        if name not in context and name != "level":
            context[name] = context_of(name, [columns[x] for x in titles], path)
    return rows._replace(y=y, context=context)


def groups_without_truth(rows: FileRows) -> list[str]:
    if (by := rows.context.get("by")) is None:
        return []
    bare = sorted(set(by.unique()) - set(by.filter(rows.y.is_not_null()).unique()))
    return [f"The truth file has nothing for the groups {shown(bare)}."] * bool(bare)


def gather_levels(rows: FileRows, layout: Layout) -> tuple[FileRows, tuple[float, ...], list[str]]:
    """One row for each forecast, in which a member has a value or NaN for each level."""
    path, title, remarks = layout.members[0].table.path, layout.options.level, []
    if "output_type" in rows.lead and not (kept := rows.lead["output_type"] == "quantile").all():
        rows = rows.take(kept.arg_true().to_numpy())
        remarks.append(f"{len(kept) - rows.n_rows:,} rows are not quantiles, and were passed over.")
    cells = rows.context["level"]
    own = leniently(cells.cast(pl.String)).to_numpy()  # as text, a float32 keeps its few digits
    for row in np.flatnonzero(~((own > 0) & (own < 1)))[:1].tolist():
        raise FileError(path, f"column {title!r} holds {cells[row]!r}, but a level lies in (0, 1).")
    values = {name: cells.to_numpy() for name, cells in rows.P.items()}
    levels = common_levels(own, list(values.values()), layout)
    if others := np.setdiff1d(own, levels).tolist():
        remarks.append(f"The levels {shown(others)} are not in use, and were passed over.")
    key = {name: cells for name, cells in rows.lead.items() if name != title}
    if not key or not len(levels):
        raise FileError(path, f"there are no forecasts: quantiles need a key beside {title!r}.")
    firsts, codes = first_of_each(pl.DataFrame(list(key.values())))
    used = np.flatnonzero(np.isin(own, levels))
    places = codes[used] * len(levels) + np.searchsorted(levels, own[used])
    for row in used[np.bincount(places)[places] > 1][:1].tolist():
        raise FileError(path, f"{rows.describe(row)} is repeated.")
    context = {name: column for name, column in rows.context.items() if name != "level"}
    gathered = rows._replace(lead=key, P={}, context=context).take(firsts)
    for name, column in values.items():
        grid = np.full(len(firsts) * len(levels), np.nan, column.dtype)
        grid[places] = column[used]
        gathered.P[name] = pl.Series(grid).reshape((len(firsts), len(levels)))
    if rows.y is not None:
        gathered = gathered._replace(y=one_truth_each(rows, codes, len(firsts), path))
    return gathered, tuple(levels.tolist()), remarks


def common_levels(own: NDArray[Any], members: list[NDArray[Any]], layout: Layout) -> NDArray[Any]:
    """The model's, or those that at least half of the members give.

    A level that few give would otherwise leave all the others absent from every row.
    """
    if layout.options.model is not None:
        return np.array(layout.options.model.schema.problem.levels or ())
    given = [levels for values in members if (levels := np.unique(own[~np.isnan(values)])).size]
    levels, counts = np.unique(np.concatenate([own[:0], *given]), return_counts=True)
    return np.asarray(levels[2 * counts >= len(given)])


def first_of_each(key: pl.DataFrame) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first row of each distinct key, and for each row, the number of its key."""
    numbered = key.rename({name: str(at) for at, name in enumerate(key.columns)}).with_row_index()
    firsts = numbered.select(pl.col("index").first().over(numbered.columns[1:])).to_series()
    return np.unique(firsts.to_numpy(), return_inverse=True)


def one_truth_each(rows: FileRows, codes: NDArray[np.intp], count: int, path: object) -> pl.Series:
    given, truth = rows.y.to_numpy(), np.full(count, np.nan)
    known = np.flatnonzero(~np.isnan(given))
    truth[codes[known]] = given[known]
    for row in known[truth[codes[known]] != given[known]][:1].tolist():
        raise FileError(path, f"at {rows.describe(row)}, the truth differs between the levels.")
    return pl.Series(truth)
