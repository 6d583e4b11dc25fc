"""What is being predicted, and the one set of rules that infers it, for arrays and files alike."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

REGRESSION, CLASSIFICATION, MULTILABEL = TASKS = ("regression", "classification", "multilabel")
INPUTS = ("probabilities", "logits", "scores")


@dataclass(frozen=True, eq=False)
class Problem:
    """The outputs are numbers, classes of which a row has one, or labels of which it has any."""

    task: str
    n_outputs: int = 1
    classes: NDArray[Any] | None = None  # sorted; for classification only
    output_names: tuple[str, ...] | None = None  # for the other tasks, where they have names
    inputs: str = "probabilities"  # what classifiers give
    levels: tuple[float, ...] | None = None  # if the numbers are quantiles of one truth

    def __post_init__(self) -> None:
        if not (
            self.task in TASKS
            and self.inputs in INPUTS
            and self.is_classification == (self.classes is not None)
            and 0 < self.n_outputs == len(self.outputs)
            and (self.levels is None or len(self.levels) == self.n_outputs)
        ):
            raise ValueError("The description of the problem contradicts itself.")
        if self.classes is not None:
            self.classes.flags.writeable = False

    @property
    def is_classification(self) -> bool:
        """Whether the outputs compete, and a row's sum to 1. Otherwise each is on its own."""
        return self.task == CLASSIFICATION

    @property
    def is_regression(self) -> bool:
        return self.task == REGRESSION

    @property
    def is_multilabel(self) -> bool:
        return self.task == MULTILABEL

    @property
    def are_outputs_apart(self) -> bool:
        """Whether each output has its own truth, and a member may give some of them only."""
        return not self.is_classification and self.levels is None

    @property
    def n_truth_columns(self) -> int:
        return self.n_outputs if self.are_outputs_apart else 1

    @property
    def n_strata(self) -> int:
        """How many stretches of like rows a file has if it is sorted by its truth."""
        return self.n_outputs if self.is_classification else 1

    @property
    def output_noun(self) -> str:
        return {REGRESSION: "output", CLASSIFICATION: "class", MULTILABEL: "label"}[self.task]

    @property
    def outputs(self) -> list[Any]:
        """The classes, the outputs' names, or their positions."""
        if self.classes is not None:
            return list(self.classes.tolist())
        return list(self.output_names or range(self.n_outputs))

    @property
    def column_labels(self) -> NDArray[Any] | None:
        """What each column of a classifier's probabilities stands for."""
        return np.array(self.outputs) if self.is_multilabel else self.classes


Kind = Literal["labels", "binary", "whole", "real"]


@dataclass(frozen=True)
class Clues:
    """What an input shows of its task. "binary" is whole numbers of at most two kinds."""

    has_output_axis: bool | None  # whether each member has several columns; None if it may
    members: Kind
    truth: Kind | None
    truth_has_columns: bool = False


def infer_task(clues: Clues) -> str | None:
    """None where more than one task fits."""
    if clues.truth_has_columns:
        return MULTILABEL if clues.truth == "binary" else REGRESSION
    if clues.has_output_axis or "labels" in (clues.members, clues.truth):
        return CLASSIFICATION
    if clues.truth == "real":
        return REGRESSION
    if clues.truth is None or clues.members != "real" or clues.has_output_axis is None:
        return None
    return CLASSIFICATION if clues.truth == "binary" else REGRESSION
