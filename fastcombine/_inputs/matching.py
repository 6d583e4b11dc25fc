"""Finds the cell that each of a table's columns fills: by name if it has one, else by position."""

import re
import reprlib
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .faults import MemberMismatchError
from .schema import FORMS, SPARE_CELLS, Schema
from .table import EXPECTED, Table

Cells = NDArray[np.int64]
Optional = NDArray[np.bool_] | None  # the members that may be absent


def cells_of(schema: Schema, table: Table, optional: Optional = None) -> Cells:
    """A cell for each column, and then the spare ones."""
    if schema.form != "votes" and any(dtype.kind in "STU" for dtype in table.dtypes):
        raise ValueError(f"P holds text, but {expected_form(schema)} are expected.")
    cells: Any
    if schema.form in ("profiles", "flat") and not table.has_output_axis and schema.n_outputs > 1:
        cells = flat_cells(schema, table, optional)
    elif table.has_output_axis and schema.form not in ("profiles", "flat"):
        raise wrong_form(schema, table)
    else:
        cells = member_cells(schema, table, optional)
    if cells is None:
        return schema.plain_cells
    return np.append(cells, schema.plain_cells[-SPARE_CELLS:])


def expected_form(schema: Schema) -> str:
    if schema.form != "profiles":
        return FORMS[schema.form]
    return f"values shaped (rows, {schema.n_members}, {schema.n_outputs})"


def wrong_form(schema: Schema, table: Table) -> ValueError:
    return ValueError(f"P has {table.describe()}, but {expected_form(schema)} are expected.")


def member_cells(schema: Schema, table: Table, optional: Optional) -> Cells | None:
    """None if the columns are as unnamed ones would be."""
    places = match_names(table, schema.names, schema.n_members, optional, "members")
    if table.has_output_axis:
        is_plain = not table.output_names and set(table.widths) == {schema.n_outputs}
        if not is_plain:
            members = range(schema.n_members) if places is None else places
            orders = [member_outputs(schema, table, at) for at in range(len(table.widths))]
            pairs = zip(members, orders, strict=True)
            return np.concatenate([at * schema.n_outputs + np.array(order) for at, order in pairs])
    elif schema.form == "binary" and table.output_names:
        refuse_first_class(schema, table)
    if places is None:
        return None
    by_member = schema.plain_cells[:-SPARE_CELLS].reshape(schema.n_members, -1)
    return by_member[places].ravel()


def refuse_first_class(schema: Schema, table: Table) -> None:
    first, second = schema.problem.outputs
    for member, names in zip(table.names or (), table.output_names or (), strict=False):
        if isinstance(first, str) and names == [first]:
            raise ValueError(
                f"Member {member!r} has only the column {first!r}, but a lone column must be the "
                f"probability of the second class, {second!r}."
            )


def match_names(
    table: Table, names: tuple[str, ...] | None, count: int, optional: Optional, noun: str
) -> Cells | None:
    """Where each of the table's members stood at fit; None if they are all in order."""
    if table.names == names and len(table.widths) == count:
        return None
    # Numbering counts as names where the other side has the same names in another order.
    given, numbers = table.names, tuple(map(str, range(count)))
    if given is None and table.is_numbered and sorted(names or ()) == sorted(numbers):
        given = numbers[: len(table.widths)]
    if names is None and given and set(given) <= set(numbers):
        names = numbers
    if names is None or given is None or len(given) < len(table.widths):
        if len(table.widths) != count:
            lacking = range(len(table.widths), min(count, len(table.widths) + 5))
            titles = ", ".join(repr(names[at]) if names else str(at) for at in lacking)
            detail = f" (by position it lacks {titles})" if titles else ""
            raise ValueError(
                f"P has {len(table.widths)} {noun}, but {count} are expected{detail}. {EXPECTED}"
            )
        return None
    return places_of(given, names, optional)


def places_of(given: tuple[str, ...], names: tuple[str, ...], optional: Optional) -> Cells:
    place_of, present = {name: place for place, name in enumerate(names)}, set(given)
    missing = [
        name
        for place, name in enumerate(names)
        if name not in present and (optional is None or not optional[place])
    ]
    unknown = [name for name in given if name not in place_of]
    if missing or unknown:
        raise MemberMismatchError(missing, unknown)
    return np.array([place_of[name] for name in given])


def member_outputs(schema: Schema, table: Table, at: int) -> list[int]:
    """The output of each column of one of the table's members."""
    problem, width = schema.problem, table.widths[at]
    title = f"Member {table.names[at]!r}" if table.names else f"Member {at}"
    names = table.output_names[at] if table.output_names else None
    if (
        names is None
        and table.index is not None
        and table.is_numbered
        and not schema.column_outputs
    ):
        # pandas' numbering names the classes if they are those very numbers, in their own order.
        are_classes = problem.is_classification and set(problem.outputs) >= set(range(width))
        if are_classes and (width == problem.n_outputs or schema.has_declared_classes):
            names = list(range(width))
    if names is not None and (problem.is_classification or problem.output_names):
        return match_outputs(schema, names, title)
    if width != problem.n_outputs:
        raise ValueError(
            f"{title} has {width} {problem.output_noun} columns, but {expected_form(schema)} are "
            f"expected. {EXPECTED}"
        )
    if names is not None:  # the outputs had no names at fit, so the members must agree on an order
        first = next(filter(None, table.output_names or ()))
        if is_numbering(names):
            return match_outputs(schema, names, title)
        if names != first:
            raise ValueError(f"{title} has the columns {names}, where another has {first}.")
    return list(schema.column_outputs or range(width))


def match_outputs(schema: Schema, names: list[Any], title: str) -> list[int]:
    outputs, noun = schema.problem.outputs, schema.problem.output_noun
    index = {key: at for at, output in enumerate(outputs) for key in (str(output), output)}
    order = []
    for name in names:
        place = index.get(name, index.get(str(name)))
        if place is None:
            raise ValueError(
                f"{title} has a column {name!r}, which is not a known {noun}; those are "
                f"{reprlib.repr(outputs)}."
            )
        order.append(place)
    if len(order) == 1 and len(outputs) == 2 and schema.problem.is_classification:
        raise ValueError(
            f"{title} has no column for class {outputs[1 - order[0]]!r}. Give it both columns, or "
            "give every member only that of the second class."
        )
    counts = Counter(order)
    for place, output in enumerate(outputs):
        if counts[place] > 1:
            raise ValueError(f"{title} has more than one column for {noun} {output!r}.")
        if not counts[place] and not schema.has_declared_classes:
            cure = " If it never saw that class, give classes=." * schema.problem.is_classification
            raise ValueError(f"{title} has no column for {noun} {output!r}.{cure}")
    return order


def in_output_order(schema: Schema, y: Table, values: NDArray[Any]) -> NDArray[Any]:
    """Some of the truth's rows, with their columns matched to the outputs by name."""
    names = y.output_names[0] if y.output_names else None
    if names and (schema.problem.output_names or is_numbering(names)):
        order = match_outputs(schema, names, "y")
        return values if order == sorted(order) else values[:, np.argsort(order)]
    return values


def is_numbering(names: list[Any]) -> bool:
    return set(map(str, names)) == set(map(str, range(len(names))))


def flat_cells(schema: Schema, table: Table, optional: Optional) -> Cells | None:
    if schema.flat_columns is not None:
        names, cells = tuple(schema.flat_columns), np.array(list(schema.flat_columns.values()))
        may_lack = None if optional is None else optional[cells // schema.n_outputs]
        places = match_names(table, names, len(names), may_lack, "columns")
        return cells if places is None else cells[places]
    if table.names and (columns := split_names(table.names, schema.problem.outputs)):
        return named_cells(schema, columns, optional)
    if schema.form != "flat":
        raise wrong_form(schema, table)
    places = match_names(table, None, schema.n_cells, None, "columns")
    return None if places is None else schema.plain_cells[places]


def split_names(names: tuple[str, ...], classes: list[Any]) -> list[tuple[str, str]] | None:
    """Names such as "forest_cat" or "cat.forest" as (member, class), if all of them are such."""
    labels = "|".join(sorted((re.escape(str(label)) for label in classes), key=len, reverse=True))
    for pattern in (
        rf"(?P<member>.+?)[\W_]+?(?P<label>{labels})",
        rf"(?P<label>{labels})[\W_]+(?P<member>.+)",
    ):
        found = [re.fullmatch(pattern, name) for name in names]
        columns = [(parts["member"], parts["label"]) for parts in found if parts]
        if len(columns) == len(names) and len({member for member, _ in columns}) < len(names):
            return columns
    return None


def named_cells(schema: Schema, columns: list[tuple[str, str]], optional: Optional) -> Cells:
    members = tuple(dict.fromkeys(member for member, _ in columns))
    if schema.names is None and len(members) != schema.n_members:
        raise ValueError(f"P has {len(members)} members, but {schema.n_members} are expected.")
    cells = np.empty(len(columns), np.int64)
    owners, labels = np.array(columns, object).T
    for member, place in zip(
        members, places_of(members, schema.names or members, optional), strict=True
    ):
        outputs = match_outputs(schema, list(labels[owners == member]), f"Member {member!r}")
        cells[owners == member] = place * schema.n_outputs + np.array(outputs)
    return cells
