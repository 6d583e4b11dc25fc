"""What a method is: frozen parameters that turn rows into an immutable fit, and score by it."""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._inputs.dataset import Dataset, Scorer
from .._inputs.faults import require_rows
from .._inputs.problem import TASKS
from .._inputs.reader import MAX_BLOCK_ROWS
from .._inputs.schema import Schema
from .._metrics.decision import Decision
from .._summaries.base import Summariser
from .._summaries.counted import Counted, count
from .._summaries.limits import refuse_oversized


@dataclass(frozen=True, eq=False)
class Fit:
    """What a method has learnt. An estimator shows each field with an underscore after its name."""

    # The shapes that each array may have: L is the members, K the outputs, D the cells, L·K,
    # and G the groups.
    SHAPES: ClassVar[dict[str, tuple[str, ...]]] = {}

    def __post_init__(self) -> None:
        for name in self.SHAPES:
            if (value := getattr(self, name)) is not None:
                array = np.asarray(value, np.float64)
                array.flags.writeable = False
                object.__setattr__(self, name, array if array.ndim else float(array))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy goes through the constructor, and so is read-only too."""
        return type(self), tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    def check(self, schema: Schema) -> None:
        """Kernels trust these shapes, and the values may come from a user or a file."""
        sizes = {"1": 1, "L": schema.n_members, "K": schema.n_outputs, "D": schema.n_cells}
        sizes["G"] = getattr(vars(self).get("groups"), "size", 0)
        for name, patterns in self.SHAPES.items():
            if (value := getattr(self, name)) is None:
                continue
            shapes, array = [tuple(map(sizes.get, axes)) for axes in patterns], np.asarray(value)
            if array.shape not in shapes or not np.isfinite(array).all():
                wanted = " or ".join(map(str, shapes))
                raise ValueError(f"{name}_ must hold finite numbers, shaped {wanted}.")


FitType = TypeVar("FitType", bound=Fit)


@dataclass(frozen=True, eq=False)
class Method(Generic[FitType]):
    """A subclass's fields are its parameters, which it checks when it is made."""

    name: ClassVar[str]  # that of its estimators, without "Classifier" or "Regressor"
    tasks: ClassVar[tuple[str, ...]] = TASKS
    takes_groups: ClassVar[bool] = False

    @property
    def memory(self) -> float | None:
        """The half-life of a row in the summary, unless nothing is forgotten."""
        return None

    def learn(self, data: Dataset) -> FitType:
        raise NotImplementedError

    def scorer(self, fit: FitType, schema: Schema) -> Scorer:
        """Gives predictions, or probabilities."""
        raise NotImplementedError

    def supports(self, fit: FitType, schema: Schema) -> Scorer:
        """Gives what the probabilities are made from, if that has a meaning of its own."""
        raise NotImplementedError

    def decision(self, fit: FitType) -> Decision | None:
        """The rule that chooses labels, unless the likeliest will do."""
        return None

    def unused(self, fit: FitType) -> NDArray[np.bool_] | None:
        """The members that scoring does not need."""
        return None

    def why_no_gaps(self, fit: FitType) -> str | None:
        """Why rows with missing members cannot be scored, if they cannot."""
        return None

    def block_rows(self, schema: Schema) -> int:
        """The most rows to score at once."""
        return MAX_BLOCK_ROWS

    def summariser(self, schema: Schema) -> Summariser | None:
        """What one pass must gather, if the fit needs no more. `solve` then takes that."""
        return None

    def solve(self, summary: Any, schema: Schema) -> FitType:
        raise NotImplementedError

    def solve_cost(self, schema: Schema) -> float:
        """Roughly, in operations."""
        return 0

    def shareable(self, fit: FitType, summary: Any, schema: Schema) -> tuple[FitType, Any]:
        """The fit and its summary as they may be saved: with no training row in them."""
        return fit, summary and summary.without_rows()

    def check_problem(self, schema: Schema) -> None:
        if schema.problem.task not in self.tasks:
            kind = "Regressor" if schema.problem.is_regression else "Classifier"
            raise ValueError(
                f"{self.name}Classifier chooses one class a row, and has no meaning for a "
                f"{schema.problem.task} problem. Use MinVariance{kind} or Auto{kind}."
            )

    def summarise(self, data: Dataset, n_before: int = 0) -> Counted[Any]:
        summariser = self.summariser(data.schema)
        assert summariser is not None
        refuse_oversized(summariser.size(data.schema), self.solve_cost(data.schema))
        data = data.numbered(n_before) if summariser.goes_by_position else data
        return count(data, summariser, self.memory)

    def solve_counted(self, counted: Counted[Any], schema: Schema) -> FitType:
        require_rows(counted.n_rows)
        return self.solve(counted.in_rows(), schema)


def members_without_weight(weights: NDArray[np.float64]) -> NDArray[np.bool_] | None:
    unused = np.asarray(~np.atleast_2d(weights).any(axis=0))
    return unused if unused.any() and not unused.all() else None
