"""What the columns of the input mean. A schema is fixed at fit and checked ever after."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .problem import Problem

# "numbers" and "profiles" serve every task; the others are for classes.
FORMS = {
    "numbers": "numbers shaped (rows, members)",
    "profiles": "values shaped (rows, members, outputs)",
    "flat": "probabilities shaped (rows, members * classes)",
    "binary": "probabilities of the second class, shaped (rows, members)",
    "votes": "votes shaped (rows, members)",
}
SPARE_CELLS = 3  # the loader reads four columns at a time


def sum_tolerance(n_classes: int) -> float:
    """Allows for supports that were rounded, or stored as float16."""
    return max(0.03, 1e-4 * n_classes)


@dataclass(frozen=True, eq=False)
class ScoreMaps:
    """Each member's monotone map from its scores to logits."""

    ramps: NDArray[np.float64]  # (member, ramp, 3): where it starts and ends, and its slope
    biases: NDArray[np.float64]  # (member, column)


@dataclass(frozen=True, eq=False)
class Schema:
    """A row is a grid of cells, ``member * n_outputs + output``, which the input's columns fill."""

    problem: Problem
    form: str
    n_members: int
    names: tuple[str, ...] | None = None
    column_outputs: tuple[int, ...] | None = None  # of unnamed columns, if they are out of order
    flat_columns: dict[str, int] | None = None  # in the flat form, each named column's cell
    has_declared_classes: bool = False  # if so, a member need not have a column for each
    score_maps: ScoreMaps | None = None
    has_groups: bool = False  # whether the rows come with `by`

    def __post_init__(self) -> None:
        """Kernels index by these, and they may come from a file."""
        forms = (
            ("profiles", "flat", "binary", "votes")
            if self.problem.is_classification
            else ("profiles", "numbers")
        )
        outputs, maps = self.column_outputs, self.score_maps
        if not (
            self.form in forms
            and self.n_members > 0
            and self.n_outputs == {"numbers": 1, "binary": 2}.get(self.form, self.n_outputs)
            and (self.names is None or len(self.names) == self.n_members)
            and (outputs is None or sorted(outputs) == list(range(self.n_outputs)))
            and (maps is None or maps.biases.shape == (self.n_members, self.member_width))
            and (maps is None or maps.ramps.shape == (self.n_members, maps.ramps.shape[1], 3))
        ):
            raise ValueError("The description of the input contradicts itself.")

    @property
    def n_outputs(self) -> int:
        return self.problem.n_outputs

    @property
    def n_cells(self) -> int:
        return self.n_members * self.problem.n_outputs

    @property
    def member_width(self) -> int:
        """The columns that one member has in the input."""
        return self.problem.n_outputs if self.form in ("profiles", "flat") else 1

    @property
    def has_output_axis(self) -> bool:
        """Whether results are (rows, outputs), and not (rows,)."""
        return self.form != "numbers"

    @property
    def sum_tolerance(self) -> float:
        return sum_tolerance(self.problem.n_outputs)

    @property
    def member_titles(self) -> list[str]:
        return list(self.names or map(str, range(self.n_members)))

    def member_title(self, member: int) -> str:
        return repr(self.names[member]) if self.names else str(member)

    @property
    def n_features(self) -> int:
        """The length of the input's second axis."""
        if self.form != "flat":
            return self.n_members
        return len(self.flat_columns) if self.flat_columns else self.n_cells

    @property
    def feature_names(self) -> NDArray[Any] | None:
        names = self.flat_columns if self.form == "flat" else self.names
        return None if names is None else np.array(list(names), object)

    @property
    def column_classes(self) -> NDArray[Any] | None:
        """The classes in the order of unnamed columns."""
        classes, order = self.problem.classes, self.column_outputs
        return classes if classes is None or order is None else classes[list(order)]

    @cached_property
    def plain_cells(self) -> NDArray[np.int64]:
        """The cell of each unnamed column, and then the spare ones."""
        n_cells, step = self.n_cells, self.n_outputs // self.member_width
        cells = np.arange(0, n_cells + SPARE_CELLS * step, step)
        cells[-SPARE_CELLS:] = n_cells
        if self.column_outputs is not None and step == 1:
            by_member = cells[:n_cells].reshape(self.n_members, -1)
            by_member[:] = by_member[:, self.column_outputs]
        return cells

    @cached_property
    def loaded(self) -> "Schema":
        """The schema of a copy of the rows as kernels see them: a value in every cell."""
        problem = replace(self.problem, inputs="probabilities")
        form = "profiles" if self.has_output_axis else "numbers"
        return Schema(problem, form, self.n_members, has_groups=self.has_groups)

    def check_same(self, other: "Schema") -> None:
        """Raise unless statistics under the two schemas can be merged."""

        def facts(schema: Schema) -> dict[str, Any]:
            outputs = "classes" if schema.problem.is_classification else "outputs"
            return {
                "tasks": schema.problem.task,
                "input forms": schema.form,
                "inputs": schema.problem.inputs,
                "uses of by=": schema.has_groups,
                "members": schema.names or schema.n_members,
                outputs: schema.problem.outputs,
                "columns": None if schema.names else schema.flat_columns,
            }

        if self.names != other.names and sorted(self.names or ()) == sorted(other.names or ()):
            raise ValueError("Cannot merge: give both the members in the same order at fit.")
        for subject, theirs in facts(other).items():
            if (ours := facts(self)[subject]) != theirs:
                raise ValueError(f"Cannot merge: the {subject} differ ({ours} and {theirs}).")
        mine, yours = self.score_maps, other.score_maps
        if (
            mine
            and yours
            and not all(map(np.array_equal, vars(mine).values(), vars(yours).values()))
        ):
            raise ValueError(
                "Cannot merge: each has fitted its own maps from scores to probabilities. Fit one, "
                "and give it the other's rows with partial_fit."
            )
