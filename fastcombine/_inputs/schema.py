"""What the columns of the input mean. A schema is fixed at fit and checked ever after."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .table import EXPECTED, Table

FORMS = {
    "numbers": "numbers shaped (rows, members)",
    "profiles": "probabilities shaped (rows, members, classes)",
    "flat": "probabilities shaped (rows, members * classes)",
    "binary": "probabilities of the second class, shaped (rows, members)",
    "votes": "votes shaped (rows, members)",
}
SPARE_CELLS = 3  # the loader reads four columns at a time


@dataclass(frozen=True, eq=False)
class Schema:
    form: str
    n_members: int
    names: tuple[str, ...] | None = None  # of the members, or in the flat form of the columns
    classes: NDArray[Any] | None = None  # sorted
    column_classes: tuple[int, ...] = (0,)  # the class index of each unnamed class column

    @property
    def n_classes(self) -> int:
        return len(self.column_classes)

    @property
    def n_cells(self) -> int:
        return self.n_members * self.n_classes

    @property
    def sum_tolerance(self) -> float:
        """Allows for supports that were rounded, or stored as float16."""
        return max(0.03, 1e-4 * self.n_classes)

    @property
    def member_names(self) -> tuple[str, ...] | None:
        return None if self.form == "flat" else self.names

    @property
    def member_titles(self) -> list[str]:
        return list(self.member_names or map(str, range(self.n_members)))

    def member_title(self, member: int) -> str:
        return repr(self.member_names[member]) if self.member_names else str(member)

    @cached_property
    def plain_cells(self) -> NDArray[np.int64]:
        firsts = np.arange(self.n_members) * self.n_classes
        if self.form in ("profiles", "flat"):
            firsts = np.add.outer(firsts, self.column_classes).ravel()
        return np.append(firsts, [self.n_cells] * SPARE_CELLS)

    def cells_of(self, table: Table, unused: NDArray[np.bool_] | None = None) -> NDArray[np.int64]:
        """The tile cell of each of a table's columns. `unused` members need not be there."""
        form = "profiles" if self.form == "flat" and table.has_class_axis else self.form
        if table.has_class_axis != (form == "profiles"):
            raise ValueError(f"P has {table.describe()}, but {FORMS[form]} are expected.")
        if form != "votes" and any(dtype.kind in "STU" for dtype in table.dtypes):
            raise ValueError(f"P holds text, but {FORMS[form]} are expected.")

        cells = self.plain_cells
        places = self._match_members(table, form, unused)
        if form == "profiles" and (table.class_names or set(table.widths) != {self.n_classes}):
            orders = [self._match_classes(table, at) for at in range(len(table.widths))]
            members = np.arange(self.n_members) if places is None else places
            cells = (members[:, None] * self.n_classes + orders).ravel()
            cells = np.append(cells, self.plain_cells[-SPARE_CELLS:])
        elif places is not None:
            by_place = cells[:-SPARE_CELLS].reshape(-1, table.widths[0])
            cells = np.append(by_place[places], cells[-SPARE_CELLS:])
        if unused is not None:
            cells = np.where(np.append(unused, True)[cells // self.n_classes], self.n_cells, cells)
        return cells

    def _match_members(
        self, table: Table, form: str, unused: NDArray[np.bool_] | None
    ) -> NDArray[np.int64] | None:
        """Where each of the table's members stood at fit; None if they are all in order."""
        names, expected = self.member_names, self.n_members
        if form == "flat":
            names, expected = self.names, self.n_cells
            unused = None if unused is None else unused.repeat(self.n_classes)
        if table.names == names and len(table.widths) == expected:
            return None
        # Numbering counts as names where the other side has the same names in another order.
        given, numbers = table.names, tuple(map(str, range(expected)))
        if given is None and table.is_numbered and sorted(names or ()) == sorted(numbers):
            given = numbers[: len(table.widths)]
        if names is None and sorted(given or ()) == sorted(numbers):
            names = numbers
        if names is None or given is None or len(given) < len(table.widths):
            if len(table.widths) != expected:
                lacking = range(len(table.widths), min(expected, len(table.widths) + 5))
                titles = ", ".join(repr(names[at]) if names else str(at) for at in lacking)
                detail = f" (by position it lacks {titles})" if titles else ""
                noun = "columns" if form == "flat" else "members"
                raise ValueError(
                    f"P has {len(table.widths)} {noun}, but {expected} are expected{detail}. "
                    + EXPECTED
                )
            return None
        place_of = {name: place for place, name in enumerate(names)}
        needed = [name for at, name in enumerate(names) if unused is None or not unused[at]]
        missing = sorted(set(needed) - set(given), key=place_of.__getitem__)
        unknown = [name for name in given if name not in place_of]
        if missing or unknown:
            raise MemberMismatchError(missing, unknown)
        return np.array([place_of[name] for name in given])

    def _match_classes(self, table: Table, at: int) -> list[int]:
        """The class index of each column of one of the table's members."""
        assert self.classes is not None
        title = repr(table.names[at]) if table.names else str(at)
        names = table.class_names[at] if table.class_names else None
        if names is None and table.widths[at] == self.n_classes:
            return list(self.column_classes)
        if names is None and not table.class_names:
            raise ValueError(
                f"Member {title} has {table.widths[at]} class columns, but there are "
                f"{self.n_classes} classes. {EXPECTED}"
            )
        labels = self.classes.tolist()
        index = {key: code for code, label in enumerate(labels) for key in (str(label), label)}
        order = []
        for name in names or range(table.widths[at]):
            code = index.get(name, index.get(str(name)))
            if code is None:
                raise ValueError(f"Member {title} has a column {name!r}, which is not a class.")
            order.append(code)
        counts = Counter(order)
        for code, label in enumerate(labels):
            if counts[code] != 1:
                amount = "more than one" if counts[code] else "no"
                raise ValueError(f"Member {title} has {amount} column for class {label!r}.")
        return order

    def check_same(self, other: "Schema") -> None:
        """Raise unless statistics under the two schemas can be merged."""

        def facts(schema: Schema) -> dict[str, Any]:
            classes = None if schema.classes is None else schema.classes.tolist()
            members = schema.names or schema.n_members
            return {"input forms": schema.form, "members": members, "classes": classes}

        if self.names != other.names and sorted(self.names or ()) == sorted(other.names or ()):
            raise ValueError("Cannot merge: give both the members in the same order at fit.")
        for subject, theirs in facts(other).items():
            if (ours := facts(self)[subject]) != theirs:
                raise ValueError(f"Cannot merge: the {subject} differ ({ours} and {theirs}).")


class MemberMismatchError(ValueError):
    """The members at scoring are not those at fit."""

    def __init__(self, missing: list[str], unknown: list[str]) -> None:
        super().__init__(missing, unknown)
        self.missing, self.unknown = missing, unknown

    def __str__(self) -> str:
        parts = {"Missing member": self.missing, "Unknown member": self.unknown}
        return " ".join(
            f"{kind}{'s' * (len(names) > 1)}: {', '.join(map(repr, names))}."
            for kind, names in parts.items()
            if names
        )
